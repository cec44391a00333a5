"""Lists, single articles and votes."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import BaseModel, BeforeValidator, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import FilterQuery, ListQuery, ReasonOut
from shared.core.errors import InvalidInputError, NotFoundError, NotSignedInError
from shared.core.records import Body, Listing, Tally, is_stable_id
from shared.models.lists.filters import Filter
from shared.services.categories import present_name
from shared.services.personal.events import Recorder
from shared.services.predictions import draft_of
from shared.services.schemas import ArticleOut, EnclosureOut
from shared.storage.content.votes import VoteValue

routes = Routes()

_NO_SUCH_ARTICLE = "There is no article with this id."


class ArticleDetail(ArticleOut):
    text: str
    html: str = Field(description="Sanitised. Empty if the article came as plain text.")
    reasons: list[ReasonOut] = Field(description="What raised or lowered its prediction most.")


class ArticlePage(BaseModel):
    items: list[ArticleOut]
    next_cursor: str | None = Field(description="Null on the last page.")
    learned: bool = Field(description="False while no votes are learned and lists go by recency.")


def _no_boolean(value: object) -> object:
    """Makes `true` invalid: pydantic would accept it as the literal 1."""
    return str(value) if isinstance(value, bool) else value


class VoteIn(BaseModel):
    value: Annotated[Literal[1, -1], BeforeValidator(_no_boolean)]


@routes.add("GET", "/articles", Access.VISITOR)
def list_articles(call: Call, query: ListQuery) -> ArticlePage:
    """A page of one category's articles, or of all."""
    wanted = filter_of(call, query)
    page = call.site.lists.page(
        wanted.category,
        query.sort,
        query.limit,
        query.cursor,
        call.now,
        call.view,
        only=wanted,
        period=query.period,
    )
    return ArticlePage(
        items=with_own_votes(call, page.listings),
        next_cursor=page.next_cursor,
        learned=page.learned,
    )


@routes.add("GET", "/articles/{id}", Access.VISITOR)
def get_article(call: Call, id: str) -> ArticleDetail:
    """One article, with its text and the reasons for its prediction."""
    store, predictor = call.site.store, call.site.predictor
    reader = call.reader.id if call.reader else None
    bodies = call.start(store.articles.bodies, [_checked(id)])
    call.start(predictor.read_ahead, id)
    listing = call.view.mutes.without_muted_coverage(find_article(call, id))
    own_votes = call.start(_own_votes, call, [listing])
    if listing.copy:
        body, reasons = store.copies.bodies(call.signed_in.id, [id]).get(id, Body()), []
    else:
        body = bodies().get(id, Body())
        reasons = list(map(ReasonOut.of, predictor.reasons(listing.article, body, reader)))
    files = list(map(EnclosureOut.of, listing.article.enclosures + body.enclosures))
    feeds = call.site.lists.known_feeds()
    return ArticleDetail.of(
        listing,
        feeds,
        own_votes().get(id, 0),
        call.view,
        text=body.text,
        html=body.html,
        enclosures=files,
        reasons=reasons,
    )


@routes.add("PUT", "/articles/{id}/vote", Access.READER)
def vote(call: Call, id: str, body: VoteIn) -> ArticleOut:
    """Sets the caller's one vote on an article. Safe to retry."""
    return _cast(call, id, body.value)


@routes.add("DELETE", "/articles/{id}/vote", Access.READER)
def retract_vote(call: Call, id: str) -> ArticleOut:
    """Takes the caller's vote back. Safe to retry."""
    return _cast(call, id, 0)


def filter_of(call: Call, query: FilterQuery) -> Filter:
    if query.unread is not None and call.reader is None:
        raise NotSignedInError("Only a reader has unread articles. Sign in, or send a token.")
    if not query.category:
        return query.filter()
    store, lists = call.site.store, call.site.lists
    _ = call.view  # first, as it reads the board's head alongside
    return replace(query.filter(), category=present_name(store, lists, query.category))


def find_article(call: Call, article_id: str) -> Listing:
    owner = call.reader.id if call.reader else None
    found = call.site.lists.listings([_checked(article_id)], owner=owner)
    if not found:
        raise NotFoundError(_NO_SUCH_ARTICLE)
    return found[0] if found[0].story else _provisional(call, found[0])


def with_own_votes(call: Call, listings: Sequence[Listing]) -> list[ArticleOut]:
    call.start_bodies(listings)
    own, feeds = _own_votes(call, listings), call.site.lists.known_feeds()
    return [
        ArticleOut.of(listing, feeds, own.get(listing.article.id, 0), call.view)
        for listing in listings
    ]


def _checked(article_id: str) -> str:
    if not is_stable_id(article_id):
        raise NotFoundError(_NO_SUCH_ARTICLE)
    return article_id


def _provisional(call: Call, listing: Listing) -> Listing:
    """Stands in for what score will give an article, such as a link that was just submitted."""
    article = listing.article
    body = call.site.store.articles.bodies([article.id]).get(article.id, Body())
    predicted, _ = call.site.predictor.predict(draft_of(article, body))
    return replace(listing, story=article.id, predicted=predicted)


def _own_votes(call: Call, listings: Sequence[Listing]) -> dict[str, int]:
    # Skip articles with no votes at all: the caller has none there, and it saves most reads.
    voted = [listing.article.id for listing in listings if listing.tally != Tally()]
    return call.site.store.votes.of_reader(call.reader.id, voted) if call.reader else {}


def _cast(call: Call, article_id: str, value: VoteValue) -> ArticleOut:
    recorder = Recorder(call.site.store, call.signed_in.id, call.now, [_checked(article_id)])
    view, listing = call.view, find_article(call, article_id)
    if listing.copy:
        raise InvalidInputError("Only you have this article, so it takes no votes.")
    tally = recorder.vote(listing.article, value, listing.number)
    cast = ArticleOut.of(replace(listing, tally=tally), call.site.lists.known_feeds(), value, view)
    cast.read |= bool(value and listing.number)  # the view is from before the vote
    return cast
