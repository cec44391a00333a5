"""A reader's private copies as a whole, for their own search and apps."""

from functools import cached_property, lru_cache

from pyroaring import FrozenBitMap

from shared.core.records import Article, Body, Listing
from shared.models.reader.marks import ReaderView
from shared.storage.store import Store

# Readers whose copies a process keeps.
CACHED_READERS = 8
# Apps need a number for each article. Copies take theirs from a range that arrivals never reach.
_FIRST_NUMBER = 2**31


class OwnCopies:
    """Those that still stand in for an article which the site lacks."""

    def __init__(self, store: Store, reader: str) -> None:
        self._store, self._reader = store, reader
        copies = store.copies.all(reader) if reader else []
        on_site = store.articles.shown([listing.article.id for listing in copies]) if copies else {}
        self._listings = [listing for listing in copies if listing.article.id not in on_site]

    @cached_property
    def by_number(self) -> dict[int, Listing]:
        """A number follows from the id. If two collide, the one imported first keeps it."""
        numbered: dict[int, Listing] = {}
        for listing in sorted(self._listings, key=lambda it: it.article.arrival_order):
            number = _FIRST_NUMBER + int(listing.article.id[:8], 16) // 4
            while number in numbered:
                number += 1
            numbered[number] = listing
        return numbered

    @cached_property
    def saved(self) -> FrozenBitMap:
        """The numbers of all but those that wait to be deleted."""
        return FrozenBitMap([n for n, it in self.by_number.items() if it.copy and it.copy.is_saved])

    def article(self, number: int) -> Article:
        return self.by_number[number].article

    def bodies(self, ids: list[str]) -> dict[str, Body]:
        return self._store.copies.bodies(self._reader, ids) if ids else {}


def own_copies(store: Store, view: ReaderView) -> OwnCopies:
    """The same object until they change. For a reader who has none, nothing is read."""
    reader = view.reader.id if view.reader and view.copies_stamp else ""
    return _as_of(store, reader, view.copies_stamp)


@lru_cache(CACHED_READERS)
def _as_of(store: Store, reader: str, stamp: str) -> OwnCopies:
    return OwnCopies(store, reader)
