"""Packs: blobs of the bodies that arrived together. A byte costs far less in S3 than in the table.

A pack is a line of article ids, followed by their bodies as the table would store them. It never
changes. A card's item names its pack and its body's span in it, so both appear in one write.

Two lists say which packs may be out of use. Adapt works through them: see compaction.py.
"""

import logging
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeVar

from shared.core.batches import batched, grouped
from shared.core.errors import DamagedError
from shared.core.times import DAY, sortable
from shared.storage.backends.protocols import Blobs, Item, Key, Put, Table, Write
from shared.storage.holdings import Backup, Holding, LeftOut, Origin, Repository
from shared.storage.jobs.commits import commit

logger = logging.getLogger(__name__)

K = TypeVar("K")

_FOLDER = "bodies"
# Attributes of a card's item. An edit puts the body in the table and drops the span, but the card
# goes on naming the pack that has the earlier text, so that retention removes that too.
PACK, SPAN = "pack", "span"
_PACKS_AN_ENTRY = 50


class PackList(StrEnum):
    REVIEW = "packs#review"  # it has a deleted article's text, or its commit may have failed
    RETIRED = "packs#retired"  # no card points into it any more


# A review waits for the rest of the night's deletions. A retired pack outlives the table's 35 days
# of point-in-time recovery by a week, in which a recovered table can be backed up.
_WAITS = {PackList.REVIEW: DAY, PackList.RETIRED: 42 * DAY}


class StoredBody(NamedTuple):
    data: bytes
    characters: int  # of its text


class Span(NamedTuple):
    pack: str
    start: int
    stop: int
    characters: int

    @classmethod
    def of(cls, card: Item) -> "Span | None":
        """None if the article's body is in the table, or it has none."""
        return cls(str(card[PACK]), *map(int, str(card[SPAN]).split())) if SPAN in card else None

    @property
    def attributes(self) -> Item:
        return {PACK: self.pack, SPAN: f"{self.start} {self.stop} {self.characters}"}


class Packs(Repository):
    def __init__(self, table: Table, blobs: Blobs) -> None:
        super().__init__(table)
        self._blobs = blobs

    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"blobs/{_FOLDER}", Origin.PRECIOUS, Backup.UNPACKED)
        yield Holding("packs", Origin.DERIVED, LeftOut("a backup has no packs"))

    def are_worthwhile(self, bodies: Iterable[StoredBody]) -> bool:
        smallest = self._table.smallest_pack
        return smallest is not None and sum(len(body.data) for body in bodies) >= smallest

    def commit(
        self,
        bodies: Mapping[str, StoredBody],
        writes: Callable[[Mapping[str, Span]], Sequence[Write]],
        now: int,
    ) -> None:
        """Stores a pack, then the writes that point into it, at once. Raises ConflictError."""
        header = f"{' '.join(bodies)}\n".encode()
        content = b"".join([header, *(body.data for body in bodies.values())])
        name = f"{_FOLDER}/{secrets.token_hex(6)}{_checksum(content)}"
        spans, start = {}, len(header)
        for article_id, (data, characters) in bodies.items():
            spans[article_id] = Span(name, start, start + len(data), characters)
            start += len(data)

        def review_write() -> Put:
            return _entry_write(PackList.REVIEW, [name], now)

        commit(
            self._table,
            writes(spans),
            review_write(),
            lambda: self._blobs.put(name, content),
            review_write,
        )

    def read(self, spans: Mapping[K, Span]) -> dict[K, bytes]:
        """One request for each pack. A lost body is left out, so that it stops no job or page."""
        ranges = {
            pack: range(min(span.start for span in within), max(span.stop for span in within))
            for pack, within in grouped((span.pack, span) for span in spans.values()).items()
        }
        parts = self._blobs.get_ranges(ranges) if ranges else {}
        lost = {pack for pack in ranges if len(parts.get(pack, b"")) < len(ranges[pack])}
        for pack in lost:
            logger.error("The pack %s is missing or cut short. See `newsvane repair`.", pack)
        return {
            key: parts[pack][start - ranges[pack].start : stop - ranges[pack].start]
            for key, (pack, start, stop, _) in spans.items()
            if pack not in lost
        }

    def open(self, name: str) -> tuple[list[str], bytes]:
        """The ids of the articles that it was written for, and its bytes. Raises DamagedError."""
        content = self._blobs.get(name)
        if not name.endswith(_checksum(content)):
            raise DamagedError(f"The pack {name} is damaged: it does not match its checksum.")
        return content.partition(b"\n")[0].decode().split(), content

    def entries(
        self, listed: PackList, *, until: int | None = None, limit: int | None = None
    ) -> dict[Key, Item]:
        """Those that are due by `until`, or all of them, earliest first."""
        last = None if until is None else f"{sortable(until)}#~"
        return dict(self._table.query(listed, last=last, limit=limit))


def list_writes(listed: PackList, names: Iterable[str], now: int) -> list[Put]:
    return [_entry_write(listed, part, now) for part in batched(sorted(names), _PACKS_AN_ENTRY)]


def names_in(entry: Item) -> list[str]:
    return str(entry["names"]).split()


def is_pack(blob: str) -> bool:
    return blob.startswith(f"{_FOLDER}/")


def _entry_write(listed: PackList, names: Sequence[str], now: int) -> Put:
    key = Key(listed.value, f"{sortable(now + _WAITS[listed])}#{secrets.token_hex(8)}")
    return Put(key, {"names": " ".join(names)})


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"
