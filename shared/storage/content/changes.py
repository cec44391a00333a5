"""The change log: every added, updated and removed article, in the order of score's commits.

Additions cost nothing to log, as the register of arrival numbers lists them already. A commit that
also deals with later changes stores them as one amendment, which says where it falls among the
arrivals. Reading merges the two. The log holds only ids, so it is kept for ever.
"""

from collections.abc import Iterator, Mapping
from heapq import merge
from itertools import chain
from typing import NamedTuple

from shared.core.cursors import Unsigned, short_id
from shared.core.records import Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key, Put
from shared.storage.content.numbers import ArrivalNumbers, Numbered
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.jobs.pending import ChangeType

_AMENDMENTS = "changes"


class Position(NamedTuple):
    """How much of the log has been read. The default is its start."""

    number: Unsigned = 0  # the last arrival
    amendment: Unsigned = 0  # the last amendment that was begun
    offset: Unsigned = 0  # how many of that amendment's changes
    # Hashes of that arrival and that amendment. After a restore, others may have their numbers.
    arrival_hash: str = ""
    amendment_hash: str = ""


class LogEntry(NamedTuple):
    type: ChangeType
    article_id: str
    position: Position  # just past this entry
    is_arrival: bool  # as opposed to a later change, such as a hidden article's return


class _Amendment(Record, frozen=True):
    after: int  # the highest arrival number before its commit
    time: int
    changes: tuple[tuple[str, ChangeType], ...]


_AMENDMENT = Codec(_Amendment, version=1)


class ChangeLog(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding(_AMENDMENTS, Origin.PRECIOUS, Backup.CHECKPOINT)

    def append_writes(self, changes: Mapping[str, ChangeType], now: int) -> list[Put]:
        """What logs changes to numbered articles, in the transaction that replaces score's head."""
        if not changes:
            return []
        amendment = _Amendment(ArrivalNumbers(self._table).last(), now, tuple(changes.items()))
        key = _key(self.last_amendment() + 1)
        return [Put(key, _AMENDMENT.to_item(amendment), expect={"data": None})]

    def read(self, start: Position, limit: int) -> list[LogEntry] | None:
        """The entries past a position. None if the position is not in this log's history."""
        # Arrivals are read first, so that every amendment that precedes them is found.
        arrivals = list(ArrivalNumbers(self._table).between(start.number, start.number + limit))
        amendments = self._amendments(start.amendment, limit + 1)
        if start.number and (not arrivals or _arrival_hash(arrivals.pop(0)) != start.arrival_hash):
            return None
        if start.amendment:
            begun = next(amendments, None)
            if begun is None or _amendment_hash(begun[1]) != start.amendment_hash:
                return None
            amendments = chain([begun], amendments)

        unread = (
            (amendment.after, index, offset, digest, change)
            for index, amendment in amendments
            for digest in [_amendment_hash(amendment)]
            for offset, change in enumerate(amendment.changes, 1)
            if (index, offset) > (start.amendment, start.offset)
        )
        added = (
            (entry.number, 0, 0, _arrival_hash(entry), (entry.id, ChangeType.ADDED))
            for entry in arrivals
        )
        entries: list[LogEntry] = []
        at = start
        for number, index, offset, digest, (article_id, kind) in merge(added, unread):
            # A query may see only a part of a commit, so a gap is waited for.
            if len(entries) == limit or number > at.number + (0 if index else 1):
                break
            if index:
                at = at._replace(amendment=index, offset=offset, amendment_hash=digest)
            else:
                at = at._replace(number=number, arrival_hash=digest)
            entries.append(LogEntry(kind, article_id, at, is_arrival=not index))
        return entries

    def end(self) -> Position:
        """The position past all that is logged, for a follower that wants only what is to come."""
        at, numbers = Position(), ArrivalNumbers(self._table)
        for entry in numbers.get_many([numbers.last()]).values():
            at = at._replace(number=entry.number, arrival_hash=_arrival_hash(entry))
        for index, amendment in self._amendments(self.last_amendment(), 1):
            offset, digest = len(amendment.changes), _amendment_hash(amendment)
            at = at._replace(amendment=index, offset=offset, amendment_hash=digest)
        return at

    def last_amendment(self) -> int:
        newest = self._table.query(_AMENDMENTS, descending=True, limit=1)
        return next((int(key.sort) for key, _ in newest), 0)

    def items(self, last_amendment: int) -> Iterator[tuple[Key, Item]]:
        """The amendments up to the given one, as stored."""
        return self._table.query(_AMENDMENTS, last=_key(last_amendment).sort)

    def _amendments(self, first: int, limit: int) -> Iterator[tuple[int, _Amendment]]:
        for key, item in self._table.query(_AMENDMENTS, first=_key(first).sort, limit=limit):
            yield int(key.sort), _AMENDMENT.from_item(item)


def _key(amendment: int) -> Key:
    return Key(_AMENDMENTS, f"{amendment:010d}")


def _arrival_hash(entry: Numbered) -> str:
    return short_id(str(entry.number), entry.id, str(entry.arrived_at))


def _amendment_hash(amendment: _Amendment) -> str:
    return short_id(str(amendment.after), str(amendment.time), *amendment.changes[0])
