"""A reader's events, and their own lists: for you, bookmarks and history."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import FilterQuery
from functions.api.routes.articles import filter_of, with_own_votes
from shared.core.times import DAY, to_iso
from shared.models.reader.events import Event, Kind
from shared.models.recommend.methods import Method, ReasonKind
from shared.services.personal.events import record
from shared.services.personal.own_lists import OwnList, own_page, own_stretch
from shared.services.schemas import ArticleOut, Timestamp

# Events per request: five times the longest page, and well within one stored item.
MAX_EVENTS = 500

routes = Routes()


class EventIn(BaseModel, coerce_numbers_to_str=True):
    id: str = Field(
        min_length=1, max_length=128, description="Yours, to make a retry safe.", examples=["e1"]
    )
    article: str = Field(max_length=128, description="Its id.", examples=["ARTICLE_ID"])
    kind: Kind = Field(examples=[Kind.OPEN])
    time: datetime | None = Field(None, description="Now, by default. Without an offset, UTC.")
    seconds: float | None = Field(
        None, ge=0, le=DAY, strict=True, description="Read since the last report."
    )

    def as_of(self, now: int) -> Event:
        """The event, with its time capped at now in case the client's clock is ahead."""
        given = self.time and self.time.replace(tzinfo=self.time.tzinfo or UTC)
        time = now if given is None else min(max(int(given.timestamp()), 0), now)
        return Event(self.article, self.kind, time, self.seconds or 0, self.id)


class EventsIn(BaseModel):
    events: list[EventIn] = Field(max_length=MAX_EVENTS)


class EventsOut(BaseModel):
    accepted: int = Field(description="How many events are now on record, repeats included.")
    unknown: list[str] = Field(description="Ids that name no article. Their events are left out.")


class ForYouQuery(FilterQuery):
    method: Method = Method.BLEND


class PersonalReason(BaseModel):
    kind: ReasonKind
    label: str
    article: str | None = Field(description="The id of the article that the label names, if any.")


class PickOut(ArticleOut):
    reasons: list[PersonalReason] = Field(description="Why it is here: one to three.")


class ForYouPage(BaseModel):
    items: list[PickOut]
    next_cursor: str | None
    personal: bool = Field(description="False while a new reader is given `hot`.")


class Starters(BaseModel):
    items: list[ArticleOut]


class OwnArticle(ArticleOut):
    time: Timestamp = Field(description="When it was bookmarked, or last read.")


class OwnArticlePage(BaseModel):
    items: list[OwnArticle]
    next_cursor: str | None


@routes.add("POST", "/events", Access.READER)
def report_events(call: Call, body: EventsIn) -> EventsOut:
    """Records what the caller has seen and done. Safe to retry."""
    events = [event.as_of(call.now) for event in body.events]
    unknown = record(call.site.store, call.site.lists, call.signed_in.id, events, call.now)
    return EventsOut(
        accepted=sum(event.article not in unknown for event in events), unknown=unknown
    )


@routes.add("GET", "/me/for-you", Access.READER)
def list_for_you(call: Call, query: ForYouQuery) -> ForYouPage:
    """A page of the articles that the caller has not read, in an order of their own."""
    # Imported late, to keep numpy off the path of a plain list.
    from shared.services.personal.for_you import for_you

    page = for_you(
        call.site.store,
        call.site.lists,
        call.signed_in,
        call.now,
        viewing=lambda: call.view,
        read_ahead=call.start_bodies,
        method=query.method,
        wanted=filter_of(call, query),
        limit=query.limit,
        cursor=query.cursor,
    )
    picks = {pick.listing.article.id: pick for pick in page.picks}
    listings = [pick.listing for pick in page.picks]
    items, feeds = [], call.site.lists.known_feeds()
    for listing in call.site.lists.still_listed(listings) if query.cursor else listings:
        _, my_vote, reasons = picks[listing.article.id]
        items.append(
            PickOut.of(
                listing, feeds, my_vote, page.view, reasons=[why._asdict() for why in reasons]
            )
        )
    return ForYouPage(items=items, next_cursor=page.next_cursor, personal=page.personal)


@routes.add("GET", "/me/starters", Access.READER)
def list_starters(call: Call) -> Starters:
    """A dozen recent articles on different subjects. A few upvotes among them start a list."""
    # Imported late, to keep numpy off the path of a plain list.
    from shared.services.personal.start import starters

    listings = starters(call.site.store, call.site.lists, call.view.mutes)
    return Starters(items=with_own_votes(call, listings))


@routes.add("GET", "/me/bookmarks", Access.READER)
def list_bookmarks(call: Call, query: FilterQuery) -> OwnArticlePage:
    """A page of the caller's bookmarks, the latest first."""
    return _own_page(call, "bookmarks", query)


@routes.add("GET", "/me/history", Access.READER)
def list_history(call: Call, query: FilterQuery) -> OwnArticlePage:
    """A page of the articles that the caller has opened, the last read first."""
    return _own_page(call, "history", query)


def _own_page(call: Call, name: OwnList, query: FilterQuery) -> OwnArticlePage:
    store, reader, wanted = call.site.store, call.signed_in.id, filter_of(call, query)
    stretch = call.start(own_stretch, store, reader, name, wanted, query.limit, query.cursor)
    view = call.view
    page = own_page(call.site.lists, view, stretch(), wanted, query.limit)
    articles = with_own_votes(call, [listing for _, listing in page.entries])
    items = [
        OwnArticle(**vars(article), time=to_iso(time))
        for article, (time, _) in zip(articles, page.entries, strict=True)
    ]
    return OwnArticlePage(items=items, next_cursor=page.next_cursor)
