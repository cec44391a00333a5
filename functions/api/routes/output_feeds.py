"""Lists and searches as feeds, so that any feed reader is a client."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from html import escape
from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from functions.api.http import Access, Call, Response, Routes
from functions.api.models import MAX_LIMIT, FilterQuery, ListQuery, PageQuery
from functions.api.routes.articles import list_articles
from functions.api.routes.me_reading import ForYouQuery, OwnArticle, list_bookmarks, list_for_you
from functions.api.routes.search import SearchQuery, search_articles
from functions.api.syndication import (
    ATOM,
    JSON_FEED,
    Entry,
    OutputFeed,
    as_atom,
    as_json_feed,
    paragraphs,
)
from shared.core.records import Body
from shared.services.schemas import ArticleOut, EnclosureOut

# Feed readers poll about hourly, and miss whatever has left the feed in between.
_DEFAULT_ENTRIES = 50
# Characters of full text per feed. Even escaped, that stays under Lambda's 6 MB response limit.
_FULL_TEXT_ALLOWANCE = 500_000
_FEEDS = ATOM, JSON_FEED

routes = Routes()


class FeedFormat(StrEnum):
    """Atom, or JSON Feed 1.1."""

    ATOM = "atom"
    JSON = "json"


class FeedQuery(PageQuery):
    """A feed is its list's first page. A link to the next would change with every vote."""

    limit: int = Field(
        _DEFAULT_ENTRIES, ge=1, le=MAX_LIMIT, description="The most entries to give."
    )
    cursor: SkipJsonSchema[Annotated[None, BeforeValidator(lambda _: None)]] = None


class ListFeedQuery(FeedQuery, ListQuery):
    pass


class SearchFeedQuery(FeedQuery, SearchQuery):
    sort: Literal["relevance", "new"] = "new"


class BookmarksFeedQuery(FeedQuery, FilterQuery):
    pass


class ForYouFeedQuery(FeedQuery, ForYouQuery):
    pass


@routes.add("GET", "/feeds/articles.{format}", Access.FEED, media_types=_FEEDS)
def get_articles_feed(call: Call, format: FeedFormat, query: ListFeedQuery) -> Response:
    """One category's articles, or all, as a feed."""
    title = f"{query.category}, {query.sort}" if query.category else query.sort.capitalize()
    return _feed_response(
        call, format, query, title, list_articles(_with_bodies(call), query).items
    )


@routes.add("GET", "/feeds/search.{format}", Access.FEED, media_types=_FEEDS)
def get_search_feed(call: Call, format: FeedFormat, query: SearchFeedQuery) -> Response:
    """The articles that match a query, as a feed."""
    title = f"Search for {query.q}"
    return _feed_response(
        call, format, query, title, search_articles(_with_bodies(call), query).items
    )


@routes.add("GET", "/feeds/for-you.{format}", Access.OWN_FEED, media_types=_FEEDS)
def get_for_you_feed(call: Call, format: FeedFormat, query: ForYouFeedQuery) -> Response:
    """The top of the caller's personal list, as a feed. The latest come first."""
    title = f"{query.category}, for you" if query.category else "For you"
    # Sorted by date, so that the ETag stays the same when picks only change rank.
    picks = sorted(
        list_for_you(_with_bodies(call), query).items, key=lambda pick: (_listed_at(pick), pick.id)
    )
    return _feed_response(call, format, query, title, picks[::-1])


@routes.add("GET", "/feeds/bookmarks.{format}", Access.OWN_FEED, media_types=_FEEDS)
def get_bookmarks_feed(call: Call, format: FeedFormat, query: BookmarksFeedQuery) -> Response:
    """The caller's bookmarks, as a feed."""
    return _feed_response(
        call, format, query, "Bookmarks", list_bookmarks(_with_bodies(call), query).items
    )


def _with_bodies(call: Call) -> Call:
    return replace(call, shows_bodies=True)


def _feed_response(
    call: Call, format: FeedFormat, query: FeedQuery, title: str, articles: Sequence[ArticleOut]
) -> Response:
    parameters = urlencode(query.model_dump(mode="json", exclude_defaults=True))
    address = f"{call.base_url}{call.request.context['path']}?{parameters}".removesuffix("?")
    feed = OutputFeed(
        name=f"{address} {call.reader.id if call.reader else ''}",
        title=f"{title} · {call.site.settings.site_name}",
        home=f"{call.base_url}/",
        # No self link in a private feed: it would lack the token, and feed readers may follow it.
        address=None if call.reader else address,
        entries=_entries(call, articles),
    )
    if format is FeedFormat.ATOM:
        return Response(as_atom(feed), {"Content-Type": f"{ATOM}; charset=utf-8"})
    return Response(as_json_feed(feed), {"Content-Type": JSON_FEED})


def _entries(call: Call, articles: Sequence[ArticleOut]) -> list[Entry]:
    """Feed entries. Votes and scores are omitted, or each change would show as an update."""
    store = call.site.store
    bodies = store.articles.bodies([article.id for article in articles if not article.private])
    if copies := [article.id for article in articles if article.private]:
        bodies |= store.copies.bodies(call.signed_in.id, copies)
    entries, allowance = [], _FULL_TEXT_ALLOWANCE
    name = escape(call.site.settings.site_name)
    for article in articles:
        body = bodies.get(article.id, Body())
        html = body.html or paragraphs(body.text)
        if not 0 < len(html) <= allowance:
            html = paragraphs(article.summary)
        allowance -= len(html)
        page = f"{call.base_url}/articles/{article.id}"
        listed = _listed_at(article)
        entries.append(
            Entry(
                id=article.id,
                title=article.title,
                url=article.url or page,
                source=article.source,
                category=article.category,
                published=listed,
                updated=article.time if isinstance(article, OwnArticle) else listed,
                summary=article.summary,
                html=f'{html}<p><a href="{escape(page)}">Vote on {name}</a></p>',
                author=article.author,
                image=article.image,
                enclosures=[*article.enclosures, *map(EnclosureOut.of, body.enclosures)],
                comments_url=article.comments_url,
            )
        )
    return entries


def _listed_at(article: ArticleOut) -> str:
    return min(article.published or article.first_seen, article.first_seen)
