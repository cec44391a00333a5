"""Each reader's append-only event log, a snapshot of their state, and their bookmarks.

The snapshot saves replaying the whole log: the current state is the snapshot plus later batches.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from msgspec import to_builtins

from shared.core.errors import DamagedError
from shared.core.times import to_iso
from shared.models.reader.events import Batch
from shared.models.reader.state import ReaderState
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Write
from shared.storage.holdings import (
    Backup,
    Holding,
    LeftOut,
    Origin,
    Repository,
    Sections,
    reader_holding,
)
from shared.storage.jobs.pending import Entry, Pending, Work, distinct_ids
from shared.storage.readers.keys import ACCOUNTS, reader_items, reader_key

_STATE = Codec(ReaderState, version=1)
_BATCH = Codec(Batch, version=1)


class StoredState(NamedTuple):
    reader: str
    state: ReaderState
    through: int = 0  # the number of the last batch that it includes
    stamp: str | None = None  # new with every write; None if nothing is stored


class EventLogs(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield reader_holding("log", export=self._export)
        as_model = LeftOut('the export has it, brought up to date, as "model"')
        yield Holding("reader/trail", Origin.DERIVED, Backup.WITH_READER, export=as_model)

    def get(self, reader: str) -> StoredState:
        return self.from_item(reader, self._table.get(self.key(reader)))

    def glance(self, reader: str) -> StoredState:
        """Like get() at half the price. It may give the snapshot before, with its longer tail."""
        key = self.key(reader)
        return self.from_item(reader, self._table.glance(key.partition, sort=key.sort).get(key))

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
        try:
            state, through = _STATE.from_item(item), int(item["through"])
        except DamagedError:
            state, through = ReaderState(), 0  # so the whole log is replayed
        return StoredState(reader, state, through, str(item["stamp"]))

    def state_write(self, stored: StoredState, state: ReaderState, through: int) -> Put:
        """The write that saves a snapshot. Conditional, so it undoes no newer write or erasure."""
        item = {**_STATE.to_item(state), "through": through, "stamp": secrets.token_hex(4)}
        return Put(self.key(stored.reader), item, expect={"stamp": stored.stamp})

    def tail(self, stored: StoredState) -> list[Batch]:
        """The batches that the stored state does not include."""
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
        self._table.transact(self.append_writes(stored, number, batch, shared))

    def append_writes(
        self, stored: StoredState, number: int, batch: Batch, shared: bool
    ) -> list[Write]:
        """A transaction that logs a batch, for score too if `shared`, unless `number` is used."""
        writes: list[Write] = [
            Put(_log_key(stored.reader, number), _BATCH.to_item(batch), expect={"data": None}),
        ]
        if shared:
            name = f"{stored.reader}:{number}"
            writes.append(Entry.of(Work.EVENTS, [name], batch.received, can_wait=True).put())
        if stored.stamp is None:
            writes.append(self.state_write(stored, ReaderState(), through=0))
        return writes

    @staticmethod
    def erasure_write(reader: str, now: int) -> Put:
        """The write that asks score to take the reader out of the interaction log."""
        return Entry.of(Work.EVENTS, [f"{reader}:0"], now).put()

    def to_count(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Batch | None]]:
        """The reader and batch of each pending entry, in order. None stands for an erasure."""
        named = [name.split(":") for entry in entries for name in entry.ids]
        items = self._table.get_many(_log_key(reader, int(number)) for reader, number in named)
        for reader, number in named:
            if number == "0":
                yield reader, None
            elif item := items.get(_log_key(reader, int(number))):
                yield reader, _BATCH.from_item(item)

    def counted(self, readers: Iterable[str], each: int) -> list[tuple[str, Batch]]:
        """Each reader's last batches, in the order received, less those that wait for score."""
        logged = {
            f"{reader}:{number}": (reader, batch)
            for reader in readers
            for number, batch in reversed([*islice(self.log(reader, descending=True), each)])
            if not batch.is_import
        }
        # Read second, so that it covers any batch that was logged meanwhile.
        waiting = set(distinct_ids([*Pending(self._table).entries(Work.EVENTS)]))
        done = (pair for name, pair in logged.items() if name not in waiting)
        return sorted(done, key=lambda pair: pair[1].received)

    def _export(self, reader: str) -> Sections:
        batches = [batch for _, batch in self.log(reader)]
        events = (action.event for batch in batches for action in batch.actions)
        return {
            "events": [to_builtins(event) | {"time": to_iso(event.time)} for event in events],
            "seen": [
                {"time": to_iso(batch.received), "articles": list(batch.seen)}
                for batch in batches
                if batch.seen
            ],
        }


class Bookmarks(Repository):
    """Stored apart from the reader's state, which remembers only recent articles."""

    def holdings(self) -> Iterator[Holding]:
        saved = cache(self._of_everyone)  # read at most once in a run of retention
        yield reader_holding(
            "bookmark",
            export=self._export,
            keeps=lambda articles: saved().intersection(article.id for article in articles),
        )

    def change(self, reader: str, times: Mapping[str, int | None]) -> None:
        """Adds bookmarks at the given times, keeping existing ones. A time of None deletes one."""
        keys = {reader_key(reader, f"bookmark#{article}"): time for article, time in times.items()}
        self._table.write_many(
            [
                Delete(key) if time is None else Put(key, {"time": time}, expect={"time": None})
                for key, time in keys.items()
            ]
        )

    def of(self, reader: str) -> list[tuple[int, str]]:
        """The reader's bookmarks as (time, article id), latest first."""
        items = reader_items(self._table, reader, "bookmark#")
        return sorted(((int(item["time"]), article) for article, item in items), reverse=True)

    def has(self, reader: str, article: str) -> bool:
        return self._table.get(reader_key(reader, f"bookmark#{article}")) is not None

    def _of_everyone(self) -> set[str]:
        readers = (key.sort for key, _ in self._table.query(ACCOUNTS))
        return {article for reader in readers for _, article in self.of(reader)}

    def _export(self, reader: str) -> Sections:
        rows = [{"article": article, "time": to_iso(time)} for time, article in self.of(reader)]
        return {"bookmarks": rows}


def _log_key(reader: str, number: int) -> Key:
    return reader_key(reader, f"log#{number:012d}")
