"""Subscriptions. Their addresses can hold secrets, so all of this is for administrators."""

from http import HTTPStatus
from typing import Literal, Self

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Response, Routes
from functions.api.models import CategoryName, Change, Label
from shared.core.records import DEFAULT_CATEGORY, MAX_URL_LENGTH
from shared.services.polls import poll_soon
from shared.services.schemas import Timestamp
from shared.services.subscriptions import edit, export_list, health, rests, subscribe
from shared.storage.content.feeds import Feed

routes = Routes()

_OPML = "text/x-opml"


class FeedOut(BaseModel):
    id: str
    url: str
    category: str
    title: str | None
    name: str | None = Field(description="The title that an administrator gave it, if any.")
    status: Literal["new", "ok", "failing", "paused", "retired"]
    error: str | None
    failures: int = Field(description="In a row.")
    last_polled: Timestamp | None
    last_success: Timestamp | None
    next_poll: Timestamp | None
    resting_until: Timestamp | None = Field(
        description="While its whole site has asked for a rest."
    )
    interval: int = Field(description="Seconds between polls.")
    full_text: bool = Field(description="Whether its teasers' pages may be fetched.")

    @classmethod
    def of(cls, call: Call, feed: Feed) -> Self:
        return cls(**health(feed, rests(call.site.store.feeds, call.now)))


class FeedList(BaseModel):
    items: list[FeedOut]


class FeedIn(Change):
    url: str = Field(
        max_length=MAX_URL_LENGTH,
        description="Of a feed, or of a site that has one.",
        examples=["https://example.org/feed.xml"],
    )
    category: CategoryName = Field(
        DEFAULT_CATEGORY, description="`auto` sorts by topic.", examples=["Science"]
    )


class AddedFeed(BaseModel):
    feed: FeedOut
    is_new: bool
    trouble: str | None = Field(description="Why it could not be read just now.")


class FeedChange(Change):
    url: str | None = Field(None, max_length=MAX_URL_LENGTH)
    name: Label | None = Field(None, description="What readers see. Empty for its own title.")
    category: CategoryName | None = Field(None, description="Its articles follow it there.")
    paused: bool | None = Field(None, examples=[True])
    full_text: bool | None = None


class OpmlIn(BaseModel):
    opml: str = Field(
        description="The text of an OPML file.",
        examples=['<opml><outline xmlUrl="https://example.org/feed.xml"/></opml>'],
    )


class Imported(BaseModel):
    added: int
    already_there: int
    left_out: list[str] = Field(description="Why, for each entry that could not be used.")


@routes.add("GET", "/admin/feeds", Access.ADMIN)
def list_feeds(call: Call) -> FeedList:
    """Every feed and its health."""
    resting = rests(call.site.store.feeds, call.now)
    feeds = (FeedOut(**health(feed, resting)) for feed in call.site.store.feeds.all())
    return FeedList(items=sorted(feeds, key=lambda feed: (feed.category.casefold(), feed.url)))


@routes.add("POST", "/admin/feeds", Access.ADMIN, HTTPStatus.CREATED)
def add_feed(call: Call, body: FeedIn) -> AddedFeed:
    """Subscribes to a feed. Adding it again changes nothing."""
    category = body.category or DEFAULT_CATEGORY
    feed, is_new, trouble = subscribe(
        call.site.store.feeds, body.url, category, clock=lambda: call.now
    )
    poll_soon(call.site.store.queue, [feed])
    return AddedFeed(feed=FeedOut.of(call, feed), is_new=is_new, trouble=trouble)


@routes.add("PATCH", "/admin/feeds/{id}", Access.ADMIN)
def change_feed(call: Call, id: str, body: FeedChange) -> FeedOut:
    """Renames, pauses, resumes or moves a feed, or turns its full text on or off."""
    feeds = call.site.store.feeds
    feed = edit(
        feeds, id, name=body.name, category=body.category, url=body.url, clock=lambda: call.now
    ).feed
    if body.paused is not None:
        feed = feeds.pause(id) if body.paused else feeds.resume(id)
    if body.full_text is not None:
        feed = feeds.set_full_text(id, is_on=body.full_text)
    poll_soon(call.site.store.queue, [feed])
    return FeedOut.of(call, feed)


@routes.add("POST", "/admin/feeds/{id}/retry", Access.ADMIN)
def retry_feed(call: Call, id: str) -> FeedOut:
    """Makes a feed due now, even if it is backing off or has retired.

    If its whole site has asked for a rest, `resting_until` says how long it must still wait.
    """
    feed = call.site.store.feeds.retry(id)
    poll_soon(call.site.store.queue, [feed])
    return FeedOut.of(call, feed)


@routes.add("DELETE", "/admin/feeds/{id}", Access.ADMIN)
def remove_feed(call: Call, id: str) -> None:
    """Unsubscribes. The feed's articles and their votes stay."""
    call.site.store.feeds.remove(id)


@routes.add("POST", "/admin/opml", Access.ADMIN)
def import_opml(call: Call, body: OpmlIn) -> Imported:
    """Subscribes to the feeds of an OPML list. Folders become categories; nothing is fetched."""
    return import_list(call, body.opml.encode())


@routes.add("GET", "/admin/opml", Access.ADMIN, media_types=[_OPML])
def export_opml(call: Call) -> Response:
    """The subscriptions as OPML."""
    headers: dict[str, str | list[str]] = {
        "Content-Type": f"{_OPML}; charset=utf-8",
        "Content-Disposition": 'attachment; filename="newsvane.opml"',
    }
    return Response(export_list(call.site.store.feeds), headers)


def import_list(call: Call, content: bytes) -> Imported:
    # Imported late, to keep the XML parser off the cold start of a plain list.
    from shared.feeds.opml import read_opml

    offered, faults = read_opml(content)
    store = call.site.store
    if added := len(store.feeds.add(offered)):
        poll_soon(store.queue, store.feeds.all())
    return Imported(added=added, already_there=len(offered) - added, left_out=faults)
