"""Personalises search results: drops muted articles and, on request, reranks by interest."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from shared.core.records import Listing
from shared.models.reader.mutes import Mutes
from shared.models.recommend.reordering import by_interest
from shared.services.personal.preferences import reader_profile_of
from shared.storage.store import Store

# Searches made to fill one page when hits are muted. After that, the page is returned short.
_MAX_SEARCHES = 10


class Hit(Protocol):
    @property
    def listing(self) -> Listing: ...


H = TypeVar("H", bound=Hit)
# Takes a limit and a cursor; returns the hits, their total and the next cursor.
Search = Callable[[int, str | None], tuple[Sequence[H], int, str | None]]


def unmuted(
    search: Search[H], mutes: Mutes, limit: int, cursor: str | None
) -> tuple[list[H], int, str | None]:
    """A page of unmuted hits, the total (which includes muted hits) and the next cursor."""
    kept: list[H] = []
    for _ in range(_MAX_SEARCHES if mutes else 1):
        hits, total, cursor = search(limit - len(kept), cursor)
        kept += (hit for hit in hits if not mutes.matches(hit.listing.article))
        if cursor is None or len(kept) == limit:
            break
    return kept, total, cursor


def reordered(store: Store, reader: str, hits: Sequence[H]) -> list[H]:
    """Reranks one page of hits by the reader's interests. No hit moves to another page."""
    texts = [(hit.listing.article.title, hit.listing.article.summary) for hit in hits]
    return [hits[at] for at in by_interest(reader_profile_of(store, reader), texts)]
