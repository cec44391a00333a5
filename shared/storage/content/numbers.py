"""The register of arrival numbers: which article has each number.

Score numbers articles from 1, without gaps, in the order in which it commits them. A number is
never changed or reused, and stays here after retention has deleted its article. The register is
split into pages of fixed size, so the key of any number's page is known without a search.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shared.core.records import Article
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository

_REGISTER = "arrivals"
# One entry: the id's 20 hex digits as bytes, and when the article arrived.
_ENTRY = struct.Struct("<10sI")
_LATEST_TIME = 2**32 - 1
# Entries on a page. A full page is under 1 KB, so appending to one is billed as the smallest write.
PAGE_SIZE = 64
_PAGE = Codec(bytes, version=1)


class Numbered(NamedTuple):
    number: int
    id: str
    arrived_at: int  # it rises with the number, except for history that was imported later


class ArrivalNumbers(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding(_REGISTER, Origin.PRECIOUS, Backup.CHECKPOINT)

    def last(self) -> int:
        """The highest number given so far, or 0."""
        return self._end()[0]

    def get_many(self, numbers: Iterable[int]) -> dict[int, Numbered]:
        """Any numbers, in one batch of reads. Those not given yet are left out."""
        wanted = {number for number in numbers if number > 0}
        pages = self._table.get_many(sorted({_page_key(number) for number in wanted}))
        entries = (entry for key, item in pages.items() for entry in _entries(key, item))
        return {entry.number: entry for entry in entries if entry.number in wanted}

    def between(self, first: int, last: int, *, descending: bool = False) -> Iterator[Numbered]:
        """The numbers from `first` to `last`, both included, fetched as needed."""
        for key, item in self._pages(first, last, descending=descending):
            entries = [entry for entry in _entries(key, item) if first <= entry.number <= last]
            yield from reversed(entries) if descending else entries

    def append_writes(self, articles: Sequence[Article]) -> tuple[dict[str, int], list[Put]]:
        """The next numbers by article id, and the writes that give them, for one transaction."""
        if not articles:
            return {}, []
        last, open_page = self._end()
        numbers = {article.id: number for number, article in enumerate(articles, last + 1)}
        pages = {key: _PAGE.from_item(item) for key, item in open_page.items()}
        for article in articles:
            key, time = _page_key(numbers[article.id]), min(article.arrived_at, _LATEST_TIME)
            pages[key] = pages.get(key, b"") + _ENTRY.pack(bytes.fromhex(article.id), max(time, 0))
        return numbers, [
            Put(key, _PAGE.to_item(page), expect=open_page.get(key, {"data": None}))
            for key, page in pages.items()
        ]

    def items(self, last: int) -> Iterator[tuple[Key, Item]]:
        """The register as it was stored when `last` was the highest number."""
        for key, item in self._pages(1, last):
            size = (last - _numbers_before(key)) * _ENTRY.size
            yield key, _PAGE.to_item(_PAGE.from_item(item)[:size])

    def _pages(
        self, first: int, last: int, *, descending: bool = False
    ) -> Iterator[tuple[Key, Item]]:
        if last >= (first := max(first, 1)):
            low, high = _page_key(first).sort, _page_key(last).sort
            yield from self._table.query(_REGISTER, first=low, last=high, descending=descending)

    def _end(self) -> tuple[int, dict[Key, Item]]:
        """The highest number, and its page if that has room for more."""
        for key, item in self._table.query(_REGISTER, descending=True, limit=1):
            count = len(_PAGE.from_item(item)) // _ENTRY.size
            return _numbers_before(key) + count, {key: item} if count < PAGE_SIZE else {}
        return 0, {}


def _page_key(number: int) -> Key:
    # 18 digits hold the page of any 64-bit number, such as an app may send.
    return Key(_REGISTER, f"{(number - 1) // PAGE_SIZE:018d}")


def _numbers_before(page: Key) -> int:
    return int(page.sort) * PAGE_SIZE


def _entries(page: Key, item: Item) -> Iterator[Numbered]:
    unpacked = _ENTRY.iter_unpack(_PAGE.from_item(item))
    for number, (article_id, time) in enumerate(unpacked, _numbers_before(page) + 1):
        yield Numbered(number, article_id.hex(), time)
