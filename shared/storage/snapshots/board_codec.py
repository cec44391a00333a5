"""The board as bytes, in pages, so that a warm process encodes and decodes only what changed.

A tick adds a few articles at one end of thousands, and drops a few near the other.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from shared.core.records import Listing, Record
from shared.models.lists.board import Board
from shared.models.popularity.track_record import ASSUMED_SKILL
from shared.storage.backends.codec import Codec

# Listings on a page, on average: enough to compress nearly as well as the whole board.
_PAGE_SIZE = 256


class _StoredBoard(Record, frozen=True):
    written_at: int
    learned: bool = False
    skill: float = ASSUMED_SKILL
    pages: Sequence[bytes] = ()
    listings: Sequence[Listing] = ()  # version 1 has these in place of pages


class _Page(NamedTuple):
    stored: bytes
    listings: list[Listing]


_BOARD = Codec(_StoredBoard, version=2)
_LISTINGS = Codec(list[Listing], version=1)


class BoardCodec:
    """Remembers the pages of the last board that it saw. Thread-safe."""

    def __init__(self) -> None:
        self._pages: list[_Page] = []

    def encode(self, board: Board) -> bytes:
        by_first = {page.listings[0].article.id: page for page in self._pages}

        def page_of(listings: list[Listing]) -> _Page:
            known = by_first.get(listings[0].article.id)
            if known and known.listings == listings:
                return known
            return _Page(_LISTINGS.encode(listings), listings)

        self._pages = pages = list(map(page_of, _split(board.listings)))
        stored = [page.stored for page in pages]
        return _BOARD.encode(_StoredBoard(board.written_at, board.learned, board.skill, stored))

    def decode(self, content: bytes) -> Board:
        board, known = _BOARD.decode(content), {page.stored: page for page in self._pages}
        self._pages = pages = [
            known.get(stored) or _Page(stored, _LISTINGS.decode(stored)) for stored in board.pages
        ]
        listings = chain(board.listings, *(page.listings for page in pages))
        return Board(list(listings), board.written_at, board.learned, board.skill)


def _split(listings: list[Listing]) -> Iterator[list[Listing]]:
    """A page starts at a chosen article and not at a count, so a change moves no other page."""
    starts = [at for at, listing in enumerate(listings) if listing.number % _PAGE_SIZE == 1]
    for start, end in pairwise(sorted({0, *starts, len(listings)})):
        yield listings[start:end]
