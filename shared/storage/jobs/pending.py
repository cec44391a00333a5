"""Work that waits for a job. An entry stays until the job's commit removes it."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import compress
from operator import not_

from shared.core.batches import batched
from shared.core.records import Article, Record
from shared.core.times import CLOCK_SKEW, next_midnight, sortable
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put, Write
from shared.storage.holdings import Backup, Holding, Origin, Repository

_IDS_PER_ENTRY = 1000
_MOST_PAUSES = 60  # of one second each, when deletes are paced; adapt has that time to spare
_TIME_DIGITS = 16  # a nonce starts with the time in nanoseconds, in this many hex digits


class Work(StrEnum):
    SCORE = "score"  # new articles, due on arrival
    RELIST = "relist"  # articles whose votes or text have changed, for the board
    LEARN = "learn"  # articles whose first day of votes is over, or whose votes changed later
    INDEX = "index"  # articles that are new, edited or hidden, for search
    EVENTS = "events"  # what readers have done
    NUMBER = "number"  # articles of 0.1.0 that wait for an arrival number, due when they arrived
    MARK = "mark"  # a reader and a link that they submitted or read, to mark once it has a number
    SWEEP = "sweep"  # blobs, due once nobody can still be reading them


class ChangeType(StrEnum):
    ADDED = "article.added"
    UPDATED = "article.updated"
    REMOVED = "article.removed"


_PUT_OFF = (Work.LEARN, Work.SWEEP)  # the rest is due on arrival


class Entry(Record, frozen=True):
    work: Work
    due: int
    ids: Sequence[str]
    # An entry is never rewritten, so removing one cannot remove work that was added meanwhile.
    # Nonces increase with time, so entries with the same due time sort in creation order.
    nonce: str
    change: ChangeType | None = None  # on a RELIST entry: what score puts in the change log
    can_wait: bool = False  # a vote or an event, which a busy site commits a few minutes later

    @classmethod
    def of(
        cls,
        work: Work,
        ids: Sequence[str],
        due: int,
        change: ChangeType | None = None,
        *,
        can_wait: bool = False,
    ) -> "Entry":
        return cls(work, due, ids, f"{time.time_ns():x}{secrets.token_hex(4)}", change, can_wait)

    def put(self) -> Put:
        return Put(self.key, _ENTRY.to_item(self))

    def delete(self) -> Delete:
        return Delete(self.key)

    @property
    def made_at(self) -> float:
        return int(self.nonce[:_TIME_DIGITS], 16) / 1e9

    @property
    def key(self) -> Key:
        return Key(_partition(self.work), f"{sortable(self.due)}#{self.nonce}")


_ENTRY = Codec(Entry, version=1)


class Pending(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("pending", Origin.DERIVED, Backup.CHECKPOINT, live=True)]

    def entries(self, work: Work, *, until: int | None = None) -> Iterator[Entry]:
        """The entries due by `until`, or all of them, earliest first."""
        is_bounded = until is not None and work in _PUT_OFF
        last = f"{sortable(until or 0)}#~" if is_bounded else None
        for _, item in self._table.query(_partition(work), last=last):
            entry = _ENTRY.from_item(item)
            # Work that is due on arrival can only be this far off if a wrong clock dated it.
            if until is None or not until < entry.due <= until + CLOCK_SKEW:
                yield entry

    def batch(self, work: Work, *, until: int | None = None, ids: int) -> list[Entry]:
        """The first entries that together hold at least `ids` ids, or all if they hold fewer."""
        taken = []
        for entry in self.entries(work, until=until):
            taken.append(entry)
            ids -= len(entry.ids)
            if ids <= 0:
                break
        if taken:
            # A query can return an entry before the rest of its transaction is visible.
            age = time.time() - max(entry.made_at for entry in taken)
            if (wait := self._table.transaction_seconds - abs(age)) > 0:
                time.sleep(wait)
        return taken

    def seems_empty(self, work: Work) -> bool:
        return not self._table.glance(_partition(work), limit=1)

    def latest(self, work: Work, *, ids: int) -> list[Entry]:
        """Like batch(), but from the last entry due backwards, and for reading only."""
        taken = []
        for _, item in self._table.query(_partition(work), descending=True, limit=ids):
            taken.append(entry := _ENTRY.from_item(item))
            if (ids := ids - len(entry.ids)) <= 0:
                break
        return taken

    def apply(self, writes: Sequence[Write]) -> None:
        """Performs the writes, throttling deletes of LEARN entries, which share one partition."""
        learned = _partition(Work.LEARN)
        is_paced = [type(write) is Delete and write.key.partition == learned for write in writes]
        paced = list(compress(writes, is_paced))
        step = max(self._table.writes_a_second_to_a_key or len(paced), len(paced) // _MOST_PAUSES)
        self._table.write_many([*compress(writes, map(not_, is_paced)), *paced[:step]])
        for part in batched(paced[step:], step or 1):
            time.sleep(1)
            self._table.write_many(part)


def to_learn(articles: Iterable[Article]) -> list[Entry]:
    """LEARN entries, due when the articles' voting ends. None spans two runs of adapt."""
    days = defaultdict(list)
    for article in articles:
        days[next_midnight(article.judged_at)].append(article)
    return [
        Entry.of(Work.LEARN, [card.id for card in part], max(card.judged_at for card in part))
        for day in days.values()
        for part in batched(sorted(day, key=lambda card: card.judged_at), _IDS_PER_ENTRY)
    ]


def after_change(ids: Sequence[str], change: ChangeType | None, now: int) -> list[Entry]:
    """The work that follows a change to cards or bodies. With None, the change is not logged."""
    return [Entry.of(Work.RELIST, ids, now, change), Entry.of(Work.INDEX, ids, now)]


def entries_of(work: Work, ids: Sequence[str], due: int) -> list[Entry]:
    return [Entry.of(work, part, due) for part in batched(ids, _IDS_PER_ENTRY)]


def distinct_ids(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(name for entry in entries for name in entry.ids))


def _partition(work: Work) -> str:
    return f"pending#{work}"
