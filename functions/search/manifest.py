"""The one item that names the index's segments, and how it changes without losing anything.

A segment is listed as litter before its items are written. One transaction then swaps the
manifest, takes the new segments off that list and puts the replaced ones on it.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shared.core.errors import ConflictError, StorageError
from shared.core.records import Record
from shared.core.times import HOUR, MINUTE, sortable
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table

# Longer than any request lasts, so that a query can finish on the manifest it began with.
KEEP_REPLACED = 5 * MINUTE
# Longer than any Lambda lives.
KEEP_UNCOMMITTED = HOUR

# The block that lists a segment's articles. Those of its postings are numbered from zero.
CATALOGUE = -1
# Each part has a partition key of its own, and none takes 100 write units at once.
MAX_PART_BYTES = 90 * 1024

_MANIFEST_KEY = Key("job#search", "manifest")
_LITTER = "litter#search"


class Segment(Struct, frozen=True, array_like=True):
    name: str
    articles: int
    words: int
    blocks: int
    # A block's number for each further item that it needs, as the commonest terms' do.
    overflow: tuple[int, ...] = ()


class Built(NamedTuple):
    """A segment that is yet to be written."""

    segment: Segment
    blocks: Mapping[int, bytes]
    languages: frozenset[str] = frozenset()


class Manifest(Record, frozen=True):
    generation: int = 0
    # The oldest first. An article's last appearance overrides the others.
    segments: tuple[Segment, ...] = ()
    languages: frozenset[str] = frozenset()
    # While a rebuild lasts: its place on the timeline, and how many segments it will replace.
    rebuild_from: str | None = None
    outdated: int = 0
    rebuilt: int = 0  # the generation at which the last rebuild ended


# A block's address: its segment's name and its number.
Address = tuple[str, int]

_MANIFEST = Codec(Manifest, version=1)
_LITTER_CODEC = Codec(list[Segment], version=1)


def new_name() -> str:
    return secrets.token_urlsafe(6)


def overflow_of(blocks: Mapping[int, bytes]) -> tuple[int, ...]:
    return tuple(number for number, content in blocks.items() for _ in _cut(content)[1:])


class IndexStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def manifest(self) -> Manifest:
        item = self._table.get(_MANIFEST_KEY)
        return _MANIFEST.from_item(item) if item else Manifest()

    def read(self, segments: Sequence[Segment], wanted: Sequence[Address]) -> dict[Address, bytes]:
        """Blocks of these segments, in one round trip."""
        by_name = {segment.name: segment for segment in segments}
        keys = {(name, block): keys_of_block(by_name[name], block) for name, block in wanted}
        items = self._table.get_fixed(key for parts in keys.values() for key in parts)
        try:
            return {one: b"".join([_data(items[key]) for key in keys[one]]) for one in keys}
        except KeyError:
            raise StorageError(
                "Part of the search index is missing. If this lasts, run `newsvane reindex`."
            ) from None

    def commit(
        self,
        changed: Manifest,
        now: int,
        built: Sequence[Built] = (),
        dropped: Sequence[Segment] = (),
    ) -> None:
        """Swaps in a changed copy of the current manifest. Raises ConflictError."""
        added = [one.segment for one in built]
        following = replace(changed, generation=changed.generation + 1)
        item = {**_MANIFEST.to_item(following), "generation": following.generation}
        swap: list[Put | Delete] = [
            Put(_MANIFEST_KEY, item, expect={"generation": changed.generation or None})
        ]
        if dropped:
            swap.append(_litter(dropped, now + KEEP_REPLACED))
        if added:
            draft = _litter(added, now + KEEP_UNCOMMITTED)
            swap.append(Delete(draft.key, expect={**draft.item, "claimed": None}))
            self._table.write(draft)
            self._table.write_many([put for one in built for put in _puts(one)])
        try:
            self._table.transact(swap)
        except ConflictError:
            # Listed again, in case the sweep came before the items were written.
            if added:
                self._table.write(_litter(added, now + KEEP_REPLACED))
            raise

    def sweep(self, now: int) -> None:
        """Deletes the segments that have been out of use long enough."""
        for key, item in list(self._table.query(_LITTER, last=f"{sortable(now)}#~")):
            # A run may have slept between its items and its swap. The claim makes that swap fail.
            if self._table.write_many([Put(key, {**item, "claimed": 1}, expect=item)]):
                continue
            # A swap that was sent twice conflicts with itself, and lists segments that are in use.
            unused = set(_LITTER_CODEC.from_item(item)).difference(self.manifest().segments)
            blocks = [(one, block) for one in unused for block in range(CATALOGUE, one.blocks)]
            self._table.write_many(
                [Delete(part) for block in blocks for part in keys_of_block(*block)]
            )
            self._table.write(Delete(key))


def _litter(segments: Sequence[Segment], due: int) -> Put:
    return Put(Key(_LITTER, f"{sortable(due)}#{new_name()}"), _LITTER_CODEC.to_item([*segments]))


def keys_of_block(segment: Segment, block: int) -> list[Key]:
    parts = range(1 + segment.overflow.count(block))
    return [Key(f"segment#{segment.name}#{block}#{part}", "0") for part in parts]


def _cut(content: bytes) -> list[bytes]:
    return [content[at : at + MAX_PART_BYTES] for at in range(0, len(content), MAX_PART_BYTES)]


def _puts(built: Built) -> Iterator[Put]:
    for block, content in built.blocks.items():
        for key, part in zip(keys_of_block(built.segment, block), _cut(content), strict=True):
            yield Put(key, {"data": part})


def _data(item: Item) -> bytes:
    content = item["data"]
    assert isinstance(content, bytes)
    return content
