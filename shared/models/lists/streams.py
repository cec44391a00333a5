"""The whole archive as bitmaps of arrival numbers: of each feed, each category and each source.

It is kept in chunks of consecutive numbers, so that an arrival rewrites only the last of them.
"""

import heapq
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter

from msgspec import Struct
from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from shared.core.batches import grouped
from shared.core.records import Article, Listing, category_key
from shared.core.times import sortable
from shared.models.lists.filters import Filter, shown_prediction

# Numbers in a chunk: a blob of about 400 KB, and some 60 blobs for a million articles.
CHUNK_SIZE = 16_384
# Up to this many numbers of a chunk are sorted. More are picked out of the chunk's whole order.
_SORTED_DIRECTLY = 500
_CACHED_TIMES = 256

_LISTED, _FEED, _CATEGORY, _SOURCE = "listed", "feed", "category", "source"


class Entry(Struct, frozen=True, order=True, gc=False):
    position: str  # as on the timeline: the time in lists, "#", and the id
    number: int

    @classmethod
    def of(cls, article: Article, number: int) -> "Entry":
        return cls(f"{sortable(article.listed_at)}#{article.id}", number)

    @property
    def id(self) -> str:
        return self.position.partition("#")[2]


class Columns(Struct):
    """Facts about a chunk's articles, in order of number. Those of unlisted ones mean nothing."""

    positions: list[str] = []
    arrived_at: list[int] = []
    predicted: list[float] = []  # the first score
    wording: list[int] = []  # a checksum of the title and summary
    reworded: dict[int, int] = {}  # by number, the revision in which its wording last changed


class Chunk:
    def __init__(self, index: int, columns: Columns, streams: dict[tuple[str, str], BitMap]):
        self.first = index * CHUNK_SIZE
        self.columns = columns
        self.streams = streams  # by kind and name

    def update(self, listings: Mapping[int, Listing | None], revision: int) -> bool:
        """Sets these numbers' articles, None for unlisted. Returns whether anything changed."""
        numbers = BitMap(listings)
        before = {key: old for key, stream in self.streams.items() if (old := stream & numbers)}
        listed = {number: listing for number, listing in listings.items() if listing}
        members = grouped((key, number) for number in listed for key in _keys(listed[number]))
        after = {key: BitMap(found) for key, found in members.items()}
        for key in before.keys() | after.keys():
            others = self.streams.pop(key, BitMap()) - numbers
            if stream := others | after.get(key, BitMap()):
                self.streams[key] = stream
        changed_rows = [self._set_row(number, item, revision) for number, item in listed.items()]
        return before != after or any(changed_rows)

    @property
    def listed(self) -> BitMap:
        return self.streams.get((_LISTED, ""), BitMap())

    def position(self, number: int) -> str:
        return self.columns.positions[number - self.first]

    def arrived_before(self, time: int) -> BitMap:
        order, arrived_at = self._by_arrival, self.columns.arrived_at
        return BitMap(order[: bisect_left(order, time, key=lambda n: arrived_at[n - self.first])])

    def listed_before(self, time: int) -> BitMap:
        order = self._by_position
        return BitMap(order[: bisect_left(order, sortable(time), key=self.position)])

    def ordered(self, wanted: AbstractBitMap, start: str | None, newest: bool) -> Iterator[Entry]:
        """Begins with a bound, numbered 0, so that a merge can put off the work until it is due."""
        earliest, latest = self._span
        yield Entry(latest if newest else earliest, 0)
        members = self.listed & wanted
        is_few = len(members) <= _SORTED_DIRECTLY
        order = sorted(members, key=self.position) if is_few else self._by_position
        if start is not None and newest:
            order = order[: bisect_right(order, start, key=self.position)]
        elif start is not None:
            order = order[bisect_left(order, start, key=self.position) :]
        positions, first = self.columns.positions, self.first
        for number in filter(members.__contains__, reversed(order) if newest else order):
            yield Entry(positions[number - first], number)

    @cached_property
    def _span(self) -> tuple[str, str]:
        positions = [*filter(None, self.columns.positions)]
        return min(positions, default=""), max(positions, default="")

    @cached_property
    def _by_position(self) -> list[int]:
        return sorted(self.listed, key=self.position)

    @cached_property
    def _by_arrival(self) -> list[int]:
        return sorted(self.listed, key=lambda number: self.columns.arrived_at[number - self.first])

    def _set_row(self, number: int, listing: Listing, revision: int) -> bool:
        article, columns, at = listing.article, self.columns, number - self.first
        if (missing := at + 1 - len(columns.positions)) > 0:
            columns.positions += [""] * missing
            columns.arrived_at += [0] * missing
            columns.predicted += [0.0] * missing
            columns.wording += [0] * missing
        old = columns.positions[at], columns.arrived_at[at], columns.predicted[at]
        new = Entry.of(article, number).position, article.arrived_at
        wording = zlib.crc32(f"{article.title}\n{article.summary}".encode())
        is_reworded = bool(columns.positions[at]) and wording != columns.wording[at]
        if is_reworded:
            columns.reworded[number] = revision
        columns.positions[at], columns.arrived_at[at] = new
        columns.predicted[at], columns.wording[at] = shown_prediction(listing), wording
        return is_reworded or old != (*new, columns.predicted[at])


class Streams:
    """Every chunk, joined. It is shared between requests, so its bitmaps are frozen."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = {chunk.first // CHUNK_SIZE: chunk for chunk in chunks}
        self.listed = _union(chunk.listed for chunk in chunks)
        self.arrived_before = lru_cache(_CACHED_TIMES)(self._arrived_before)
        self.listed_before = lru_cache(_CACHED_TIMES)(self._listed_before)

    @cached_property
    def feeds(self) -> dict[str, FrozenBitMap]:
        return self._joined(_FEED)

    @cached_property
    def from_no_feed(self) -> FrozenBitMap:
        return self.listed - _union(self.feeds.values())

    @cached_property
    def categories(self) -> dict[str, FrozenBitMap]:
        """By category key."""
        return self._joined(_CATEGORY, category_key)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """From each category's key to its name, in alphabetical order."""
        return dict(sorted((category_key(name), name) for name in self._joined(_CATEGORY)))

    def of_sites(self, sites: Sequence[str]) -> FrozenBitMap:
        """The articles of these sources and of their subdomains."""
        return _union(stream for site in sites for stream in self._by_site.get(site.casefold(), ()))

    def select(self, wanted: Filter, on_board: Iterable[Listing] = ()) -> FrozenBitMap:
        """The listed articles that match. Predictions on the board replace first scores."""
        found, nothing = self.listed, FrozenBitMap()
        if wanted.category is not None:
            found = found & self.categories.get(category_key(wanted.category), nothing)
        if wanted.feed is not None:
            found = found & self.feeds.get(wanted.feed, nothing)
        if wanted.source is not None:
            found = found & self.of_sites([wanted.source])
        if wanted.after is not None:
            found = found - self.listed_before(wanted.after + 1)
        if wanted.before is not None:
            found = found & self.listed_before(wanted.before)
        if (least := wanted.min_predicted) is not None:
            latest = {listing.number: shown_prediction(listing) for listing in on_board}
            found = FrozenBitMap([n for n in found if latest.get(n, self._first_score(n)) >= least])
        return found

    def ordered(
        self, numbers: AbstractBitMap, *, start: str | None = None, newest_first: bool = True
    ) -> Iterator[Entry]:
        """The listed ones of these by their time in lists, from the position `start` on."""
        runs = (chunk.ordered(numbers, start, newest_first) for chunk in self._chunks.values())
        return filter(attrgetter("number"), heapq.merge(*runs, reverse=newest_first))

    def entry(self, number: int) -> Entry:
        """The entry of a number that is listed."""
        return Entry(self._chunks[number // CHUNK_SIZE].position(number), number)

    def arrived_at(self, number: int) -> int:
        return self._chunks[number // CHUNK_SIZE].columns.arrived_at[number % CHUNK_SIZE]

    def reworded_since(self, revision: int) -> BitMap:
        changes = (chunk.columns.reworded.items() for chunk in self._chunks.values())
        return BitMap(number for some in changes for number, when in some if when > revision)

    def _arrived_before(self, time: int) -> FrozenBitMap:
        return _union(chunk.arrived_before(time) for chunk in self._chunks.values())

    def _listed_before(self, time: int) -> FrozenBitMap:
        return _union(chunk.listed_before(time) for chunk in self._chunks.values())

    def _first_score(self, number: int) -> float:
        return self._chunks[number // CHUNK_SIZE].columns.predicted[number % CHUNK_SIZE]

    @cached_property
    def _by_site(self) -> dict[str, list[FrozenBitMap]]:
        """Each source's stream, under its own name and those of the domains above it."""
        sources = self._joined(_SOURCE, str.casefold)
        return grouped(
            (name.split(".", labels)[-1], stream)
            for name, stream in sources.items()
            for labels in range(name.count(".") + 1)
        )

    def _joined(self, kind: str, key: Callable[[str], str] = str) -> dict[str, FrozenBitMap]:
        parts = grouped(
            (key(name), stream)
            for chunk in self._chunks.values()
            for (its_kind, name), stream in chunk.streams.items()
            if its_kind == kind
        )
        return {name: _union(streams) for name, streams in parts.items()}


def _keys(listing: Listing) -> Iterator[tuple[str, str]]:
    article = listing.article
    yield from ((_LISTED, ""), (_CATEGORY, article.category), (_SOURCE, article.source or ""))
    yield from ((_FEED, feed) for feed in article.feeds)


def _union(bitmaps: Iterable[AbstractBitMap]) -> FrozenBitMap:
    return FrozenBitMap(BitMap.union(BitMap(), *bitmaps))
