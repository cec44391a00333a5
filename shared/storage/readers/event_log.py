"""Each reader's log of what they did, their trail as of some point in it, and their bookmarks.

The log is only ever added to. The stored trail saves replaying all of it: the trail as of now is
that one plus the batches after it.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shared.models.reader.events import Batch
from shared.models.reader.state import ReaderState
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Write
from shared.storage.jobs.pending import Entry, Work
from shared.storage.readers.keys import reader_key

_TRAIL = Codec(ReaderState, version=1)
_BATCH = Codec(Batch, version=1)


class StoredState(NamedTuple):
    reader: str
    state: ReaderState
    through: int = 0  # the number of the last batch that it includes
    stamp: str | None = None  # new with every write; None if nothing is stored


class EventLogs:
    def __init__(self, table: Table) -> None:
        self._table = table

    def get(self, reader: str) -> StoredState:
        return self.from_item(reader, self._table.get(self.key(reader)))

    def get_many(self, readers: Sequence[str]) -> list[StoredState]:
        items = self._table.get_many(map(self.key, readers))
        return [self.from_item(reader, items.get(self.key(reader))) for reader in readers]

    @staticmethod
    def key(reader: str) -> Key:
        return reader_key(reader, "trail")

    @staticmethod
    def from_item(reader: str, item: Item | None) -> StoredState:
        if item is None:
            return StoredState(reader, ReaderState())
        return StoredState(reader, _TRAIL.from_item(item), int(item["through"]), str(item["stamp"]))

    def replacing(self, stored: StoredState, state: ReaderState, through: int) -> Put:
        """Conditional, so that a late write can neither undo a newer one nor outlive an erasure."""
        item = {**_TRAIL.to_item(state), "through": through, "stamp": secrets.token_hex(4)}
        return Put(self.key(stored.reader), item, expect={"stamp": stored.stamp})

    def tail(self, stored: StoredState) -> list[Batch]:
        """The batches that the stored trail does not include."""
        return [batch for _, batch in self.log(stored.reader, first=stored.through + 1)]

    def log(
        self, reader: str, *, first: int = 1, last: int | None = None, descending: bool = False
    ) -> Iterator[tuple[int, Batch]]:
        start = _log_key(reader, first)
        end = "log#~" if last is None else _log_key(reader, last).sort
        for key, item in self._table.query(
            start.partition, first=start.sort, last=end, descending=descending
        ):
            yield int(key.sort.removeprefix("log#")), _BATCH.from_item(item)

    def append(
        self, stored: StoredState, number: int, batch: Batch, *, shared: bool = True
    ) -> None:
        """Score counts a shared batch. Raises ConflictError if another took the number first."""
        writes: list[Write] = [
            Put(_log_key(stored.reader, number), _BATCH.to_item(batch), expect={"data": None}),
        ]
        if shared:
            name = f"{stored.reader}:{number}"
            writes.append(Entry.of(Work.EVENTS, [name], batch.received).added())
        if stored.stamp is None:
            writes.append(self.replacing(stored, ReaderState(), through=0))
        self._table.transact(writes)

    @staticmethod
    def erased(reader: str, now: int) -> Put:
        """Asks score to take the reader out of the community's activity."""
        return Entry.of(Work.EVENTS, [f"{reader}:0"], now).added()

    def to_count(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Batch | None]]:
        """The reader and batch of each pending entry, in order. None stands for an erasure."""
        named = [name.split(":") for entry in entries for name in entry.ids]
        items = self._table.get_many(_log_key(reader, int(number)) for reader, number in named)
        for reader, number in named:
            if number == "0":
                yield reader, None
            elif item := items.get(_log_key(reader, int(number))):
                yield reader, _BATCH.from_item(item)


class Bookmarks:
    """Items of their own, as a trail keeps only the latest readings."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def change(self, reader: str, times: Mapping[str, int | None]) -> None:
        """Bookmarks each article as of its time, unless it is already. None removes one."""
        keys = {reader_key(reader, f"bookmark#{article}"): time for article, time in times.items()}
        self._table.write_many(
            [
                Delete(key) if time is None else Put(key, {"time": time}, expect={"time": None})
                for key, time in keys.items()
            ]
        )

    def of(self, reader: str) -> list[tuple[int, str]]:
        """The time and article of each, the latest first."""
        start = reader_key(reader, "bookmark#")
        items = self._table.query(start.partition, first=start.sort, last=f"{start.sort}~")
        found = ((int(item["time"]), key.sort.removeprefix(start.sort)) for key, item in items)
        return sorted(found, reverse=True)


def _log_key(reader: str, number: int) -> Key:
    return reader_key(reader, f"log#{number:012d}")
