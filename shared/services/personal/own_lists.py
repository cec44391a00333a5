"""Pages of a reader's bookmarks, their history, and what they hid."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from shared.core.cursors import Cursors
from shared.core.records import Listing
from shared.models.lists.filters import Filter
from shared.models.reader.events import Kind
from shared.models.reader.marks import ReaderView
from shared.services.lists import Lists
from shared.storage.store import Store

OwnList = Literal["bookmarks", "history"]

# Entries read to fill a filtered page.
_FILTERED = 200

_Number = Annotated[int, Meta(ge=0, lt=10**12)]


class OwnPage(NamedTuple):
    entries: list[tuple[int, Listing]]  # each with when it was bookmarked or last read
    next_cursor: str | None


class _Position(NamedTuple):
    """Where one entry is in its list. Positions sort in the order of their entries."""

    number: _Number  # a bookmark's time, or a batch's number in the event log
    within: _Number  # the action's index in that batch
    article: str
    time: _Number


class _Start(NamedTuple):
    position: str


class Stretch(NamedTuple):
    """Enough consecutive entries of a list for one page, and the entry after them."""

    name: OwnList
    found: list[_Position]
    following: _Position | None


def own_stretch(
    store: Store, reader: str, name: OwnList, wanted: Filter, limit: int, cursor: str | None
) -> Stretch:
    start = Cursors(_Position, name).decode(cursor)
    positions = _history(store, reader) if name == "history" else _bookmarks(store, reader)
    rest = (position for position in positions if start is None or position <= start)
    found = list(islice(rest, _FILTERED if wanted else limit))
    return Stretch(name, found, next(rest, None))


def own_page(
    lists: Lists, view: ReaderView, stretch: Stretch, wanted: Filter, limit: int
) -> OwnPage:
    """A page of bookmarks or history, latest first. Mutes apply only to their other coverage."""
    assert view.reader is not None
    reader, (name, found, following) = view.reader.id, stretch
    places = {position.article: position for position in found}
    listed = lists.listings(places, owner=reader)
    listings = [listing for listing in listed if view.matches(listing, wanted)]
    if len(listings) > limit:
        following = places[listings[limit].article.id]
    shown = map(view.mutes.without_muted_coverage, listings[:limit])
    entries = [(places[listing.article.id].time, listing) for listing in shown]
    return OwnPage(entries, following and Cursors(_Position, name).encode(following))


def hidden_page(
    lists: Lists, view: ReaderView, limit: int, cursor: str | None
) -> tuple[list[Listing], str | None]:
    """A page of what the reader said is not for them, the newest first, and the next cursor."""
    cursors = Cursors(_Start, "hidden")
    start = cursors.decode(cursor)
    streams = lists.selection(view).streams
    entries = streams.ordered(view.marks.hidden, start=start.position if start else None)
    listings = lists.listings(entry.id for entry in islice(entries, limit))
    following = next((cursors.encode(_Start(entry.position)) for entry in entries), None)
    return list(map(view.mutes.without_muted_coverage, listings)), following


def _bookmarks(store: Store, reader: str) -> Iterator[_Position]:
    for time, article in store.bookmarks.of(reader):
        yield _Position(time, 0, article, time)


def _history(store: Store, reader: str) -> Iterator[_Position]:
    """Each article at its last reading. Every page starts from the top, to know which that is."""
    listed = set[str]()
    for number, batch in store.event_logs.log(reader, descending=True):
        for index, action in reversed(list(enumerate(batch.actions))):
            event = action.event
            if event.kind in (Kind.OPEN, Kind.READ) and event.article not in listed:
                listed.add(event.article)
                yield _Position(number, index, event.article, event.time)
