"""A segment's rows, a few to an item, so that a query reads only those of its best matches."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from functions.search.manifest import Address, Segment, page_block
from shared.core.batches import batched
from shared.storage.backends.codec import Codec

# Rows of about 80 bytes: a page costs the least that a read can.
PAGE_ROWS = 48


class Row(Struct, frozen=True, array_like=True, gc=False):
    id: bytes
    language: str
    embedding: bytes  # as the article's analysis has it


_PAGE = Codec(list[Row], version=1)


def pack(rows: Iterable[Row]) -> dict[int, bytes]:
    """The pages, by block number."""
    pages = enumerate(batched(rows, PAGE_ROWS))
    return {page_block(number): _PAGE.encode(list(page)) for number, page in pages}


def unpack(packed: bytes) -> Sequence[Row]:
    return _PAGE.decode(packed)


def locate(segment: Segment, row: int) -> tuple[Address, int]:
    """The page that has a row of the segment, and the row's index in it."""
    number, at = divmod(row, PAGE_ROWS)
    return (segment.name, page_block(number)), at
