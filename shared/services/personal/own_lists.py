"""Pages of a reader's bookmarks and of their history."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from shared.core.cursors import NOT_THIS_LIST, from_cursor, to_cursor
from shared.core.errors import InvalidInputError
from shared.core.records import Listing
from shared.models.reader.events import Mark
from shared.services.lists import Lists
from shared.storage.store import Store

OwnList = Literal["bookmarks", "history"]

_Number = Annotated[int, Meta(ge=0, lt=10**12)]


class OwnPage(NamedTuple):
    entries: list[tuple[int, Listing]]  # each with when it was bookmarked or opened
    next_cursor: str | None


class _Place(NamedTuple):
    """Of one entry. Places sort as the entries do."""

    name: OwnList
    number: _Number  # a bookmark's time, or a batch of the log
    within: _Number  # that batch
    article: str
    time: _Number


def own_page(
    store: Store, lists: Lists, reader: str, name: OwnList, limit: int, cursor: str | None
) -> OwnPage:
    """The latest first. The reader put these articles here, so mutes leave them be."""
    start = from_cursor(cursor, _Place) if cursor else None
    if start and start.name != name:
        raise InvalidInputError(NOT_THIS_LIST)
    places = _history(store, reader, start) if name == "history" else _bookmarks(store, reader)
    rest = (place for place in places if start is None or place <= start)
    found = list(islice(rest, limit + 1))
    times = {place.article: place.time for place in found[:limit]}
    entries = [(times[listing.article.id], listing) for listing in lists.listings(times)]
    return OwnPage(entries, to_cursor(found[limit]) if len(found) > limit else None)


def _bookmarks(store: Store, reader: str) -> Iterator[_Place]:
    for time, article in store.bookmarks.of(reader):
        yield _Place("bookmarks", time, 0, article, time)


def _history(store: Store, reader: str, start: _Place | None) -> Iterator[_Place]:
    last = max(start.number, 1) if start else None
    for number, batch in store.event_logs.log(reader, last=last, descending=True):
        for index, action in reversed(list(enumerate(batch.actions))):
            if Mark.OPENED in action.changes:
                yield _Place("history", number, index, action.event.article, action.event.time)
