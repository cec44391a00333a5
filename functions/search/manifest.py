"""The manifest, which names the index's segments, and the table items that hold them.

Updates follow the protocol in shared/storage/jobs/commits.py; segments are the immutable parts.
"""

import secrets
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shared.core.errors import DamagedError, StorageError
from shared.core.records import Record
from shared.core.times import CLOCK_SKEW, HOUR, MINUTE, sortable
from shared.storage.backends.codec import Codec, data_of
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Update
from shared.storage.holdings import Backup, Holding, LeftOut, Origin
from shared.storage.jobs.commits import commit, swap_write, sweep

# Replaced segments outlive any request, so that a query can finish on the manifest it began with.
KEEP_REPLACED = 5 * MINUTE
# Uncommitted segments outlive any Lambda run, so that a sweep spares a commit in progress.
KEEP_UNCOMMITTED = HOUR

# Raise this when articles are indexed differently, and the job rebuilds the index by itself.
# 2: rows have pages, with embeddings, and more scripts are split into words.
SCHEMA = 2

# The block that lists a segment's articles. Postings count up from it, and pages count down.
CATALOGUE = -1
# A larger block is split into items, each with its own partition key and under 100 write units.
MAX_PART_BYTES = 90 * 1024

MANIFEST_KEY = Key("job#search", "manifest")
_GARBAGE = "litter#search"
_SUSPECT = "suspect"  # an attribute of the manifest's item, which the next commit clears
# Sorts after every position on the timeline.
_NEWEST = "~"


class Segment(Struct, frozen=True, array_like=True):
    """A set of immutable blocks: a segment proper, or a part of the archive."""

    name: str
    articles: int
    words: int
    blocks: int
    # The numbers of the blocks that span several items, repeated once per extra item.
    overflow: tuple[int, ...] = ()
    pages: int = 0

    @property
    def block_numbers(self) -> range:
        return range(CATALOGUE - self.pages, self.blocks)


class Digest(Struct, frozen=True, array_like=True):
    part: Segment  # in place of a catalogue, it has its rows' times
    level: int  # how often it has been merged


class Archive(Struct, frozen=True):
    """The digests of the oldest segments, whose rows they number in the same way."""

    digests: tuple[Digest, ...] = ()
    segments: int = 0
    words: int = 0  # in its current articles
    # In place of a catalogue, it has the rows of articles that were since edited or removed.
    retired: Segment | None = None
    newest: int = 0  # the latest time in lists of any row

    @property
    def parts(self) -> list[Segment]:
        return [digest.part for digest in self.digests]

    @property
    def first_rows(self) -> list[int]:
        return [0, *accumulate(part.articles for part in self.parts)][:-1]

    @property
    def rows(self) -> int:
        return sum(part.articles for part in self.parts)

    @property
    def size(self) -> int:
        return self.rows - (self.retired.articles if self.retired else 0)


class Built(NamedTuple):
    """A segment that is yet to be written."""

    segment: Segment
    blocks: Mapping[int, bytes]
    languages: frozenset[str] = frozenset()

    @classmethod
    def of(cls, blocks: Mapping[int, bytes], articles: int, words: int = 0) -> "Built":
        overflow = tuple(number for number, block in blocks.items() for _ in _split(block)[1:])
        postings, pages = max(blocks) - CATALOGUE, CATALOGUE - min(blocks)
        return cls(Segment(new_name(), articles, words, postings, overflow, pages), blocks)


class Manifest(Record, frozen=True):
    generation: int = 0
    # The oldest first. An article's last appearance overrides the others.
    segments: tuple[Segment, ...] = ()
    languages: frozenset[str] = frozenset()
    # During a rebuild: its next position on the timeline, and how many segments it will replace.
    rebuild_from: str | None = None
    outdated: int = 0
    rebuilt: int = 0  # the generation at which the last rebuild ended
    schema: int = 1  # of all but the outdated segments
    archive: Archive = Archive()
    suspect: bool = False  # a reader has met damage, so the job must check the index

    @property
    def parts(self) -> list[Segment]:
        """Everything that is stored for this manifest."""
        retired = self.archive.retired
        return [*self.archive.parts, *self.segments, *([retired] if retired else [])]

    def locate(self, rows: Iterable[int]) -> list[tuple[Segment, int]]:
        """For each row of the whole index, the segment that has it and its number there."""
        firsts = [0, *accumulate(segment.articles for segment in self.segments)]
        return [(self.segments[at := bisect(firsts, row) - 1], row - firsts[at]) for row in rows]

    def rebuilding(self) -> "Manifest":
        """This manifest with a rebuild begun. Its segments answer queries until that ends."""
        return replace(
            self,
            rebuild_from=_NEWEST,
            outdated=len(self.segments),
            schema=SCHEMA,
            archive=Archive(),
        )


# A block's address: its segment's name and its number.
Address = tuple[str, int]

_MANIFEST = Codec(Manifest, version=1)
_SEGMENTS = Codec(list[Segment], version=1)


def new_name() -> str:
    return secrets.token_urlsafe(6)


def page_block(number: int) -> int:
    return CATALOGUE - 1 - number


class IndexStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def holdings(self) -> Iterator[Holding]:
        yield Holding("job/manifest", Origin.DERIVED, Backup.WITH_HEADS, live=True)
        yield Holding("segment", Origin.DERIVED, Backup.CHECKPOINT)
        yield Holding("litter", Origin.TRANSIENT, LeftOut("it lists unused segments"), live=True)

    def manifest(self) -> Manifest:
        return _manifest(self._table.get(MANIFEST_KEY))

    def glance(self) -> Manifest:
        """The manifest at half the price. It may be a second out of date."""
        return _manifest(self._table.glance(MANIFEST_KEY.partition).get(MANIFEST_KEY))

    def mark_suspect(self, manifest: Manifest) -> None:
        """Asks the job to check the index, unless the manifest has been replaced meanwhile."""
        unchanged = {"generation": manifest.generation}
        with suppress(StorageError):  # the next reader that meets the damage tries again
            self._table.write(Update(MANIFEST_KEY, set={_SUSPECT: 1}, expect=unchanged))

    def read(self, segments: Sequence[Segment], wanted: Sequence[Address]) -> dict[Address, bytes]:
        """Blocks of these segments, in one round trip."""
        by_name = {segment.name: segment for segment in segments}
        keys = {(name, block): keys_of_block(by_name[name], block) for name, block in wanted}
        items = self._table.get_fixed(key for parts in keys.values() for key in parts)
        try:
            return {block: b"".join(data_of(items[key]) for key in keys[block]) for block in keys}
        except KeyError:
            raise DamagedError("Part of the search index is missing.") from None

    def read_blocks(self, segment: Segment, numbers: Iterable[int]) -> list[bytes]:
        return [*self.read([segment], [(segment.name, number) for number in numbers]).values()]

    def commit(
        self, current: Manifest, changed: Manifest, now: int, built: Sequence[Built] = ()
    ) -> None:
        """Swaps in a changed copy of the current manifest. Raises ConflictError."""
        generation = changed.generation + 1
        item = _MANIFEST.to_item(replace(changed, generation=generation, suspect=False))
        swap = [swap_write(MANIFEST_KEY, item, generation, expected=changed.generation)]
        if dropped := [*set(current.parts).difference(changed.parts)]:
            swap.append(_garbage_write(dropped, now + KEEP_REPLACED))
        if not (added := [new.segment for new in built]):
            self._table.transact(swap)
            return
        commit(
            self._table,
            swap,
            _garbage_write(added, now + KEEP_UNCOMMITTED),
            lambda: self._table.write_many([put for new in built for put in _part_writes(new)]),
            lambda: _garbage_write(added, now + KEEP_REPLACED),
        )

    def sweep(self, now: int) -> None:
        """Deletes the segments that have been out of use long enough."""
        # An entry due later than any that is made now was dated by a wrong clock.
        soonest, latest = f"{sortable(now)}#~", sortable(now + KEEP_REPLACED + CLOCK_SKEW)
        entries = self._table.query(_GARBAGE)
        due = {key: item for key, item in entries if not soonest < key.sort < latest}

        def delete_segments(claimed: set[Key]) -> None:
            listed = {segment for key in claimed for segment in _SEGMENTS.from_item(due[key])}
            # Skip live segments: a resent swap conflicts with itself and lists them as garbage.
            for segment in listed.difference(self.manifest().parts):
                blocks = segment.block_numbers
                keys = (key for block in blocks for key in keys_of_block(segment, block))
                self._table.write_many([Delete(key) for key in keys])

        sweep(self._table, due, delete_segments)


def _manifest(item: Item | None) -> Manifest:
    return replace(_MANIFEST.from_item(item), suspect=_SUSPECT in item) if item else Manifest()


def _garbage_write(segments: Sequence[Segment], due: int) -> Put:
    return Put(Key(_GARBAGE, f"{sortable(due)}#{new_name()}"), _SEGMENTS.to_item([*segments]))


def keys_of_block(segment: Segment, block: int) -> list[Key]:
    parts = range(1 + segment.overflow.count(block))
    return [Key(f"segment#{segment.name}#{block}#{part}", "0") for part in parts]


def _split(content: bytes) -> list[bytes]:
    return [content[at : at + MAX_PART_BYTES] for at in range(0, len(content), MAX_PART_BYTES)]


def _part_writes(built: Built) -> Iterator[Put]:
    for block, content in built.blocks.items():
        for key, part in zip(keys_of_block(built.segment, block), _split(content), strict=True):
            yield Put(key, {"data": part})
