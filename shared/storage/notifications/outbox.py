"""Each rule's waiting messages, its log, and what it has already announced."""

from collections.abc import Iterable, Iterator
from typing import Literal

from shared.core.records import Record
from shared.core.times import DAY, sortable
from shared.models.lists.board import OPEN_FOR
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository

_OUTBOX = "outbox"
KEEP_LOG = 7 * DAY
# Longer than an article stays open to votes, so that none is announced twice.
_KEEP_ANNOUNCED = 2 * OPEN_FOR

MessageType = Literal["article.added", "article.matched", "test"]
Outcome = Literal["delivered", "failed", "given up", "withdrawn"]


class Message(Record, frozen=True):
    """It names its article, which is read when it is sent: a hidden one is never sent."""

    id: str  # the same at every attempt
    type: MessageType
    article: str | None
    created: int
    number: int = 0  # the article's arrival number, which orders the messages of one run
    attempts: int = 0
    due: int = 0


class LogEntry(Record, frozen=True):
    message: Message
    time: int
    outcome: Outcome
    error: str | None = None


_MESSAGE = Codec(Message, version=1)
_LOG_ENTRY = Codec(LogEntry, version=1)


class Outbox(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"{_OUTBOX}/waiting", Origin.PRECIOUS, Backup.COPY, live=True)
        yield Holding(f"{_OUTBOX}/announced", Origin.TRANSIENT, Backup.COPY)
        yield Holding(f"{_OUTBOX}/log", Origin.TRANSIENT, Backup.COPY)

    def waiting(self, rule_id: str) -> Iterator[Message]:
        """The oldest first."""
        return map(_MESSAGE.from_item, self._items(rule_id, "waiting"))

    def replace(self, rule_id: str, message: Message, changed: Message) -> None:
        """Raises ConflictError if another run has changed or finished the message."""
        unchanged = {"data": _MESSAGE.encode(message)}
        self._table.write(Put(_waiting_key(rule_id, message), _MESSAGE.to_item(changed), unchanged))

    def finish(self, rule_id: str, entries: Iterable[LogEntry]) -> None:
        """Logs how some messages ended, and stops them waiting."""
        writes: list[Put | Delete] = []
        for entry in entries:
            writes += _log_write(rule_id, entry), Delete(_waiting_key(rule_id, entry.message))
        self._table.write_many(writes)

    def record(self, rule_id: str, entry: LogEntry) -> None:
        self._table.write(_log_write(rule_id, entry))

    def log(self, rule_id: str, limit: int) -> list[LogEntry]:
        """The latest first."""
        items = self._items(rule_id, "log", descending=True, limit=limit)
        return list(map(_LOG_ENTRY.from_item, items))

    def announced(self, rule_id: str, subjects: Iterable[str]) -> set[str]:
        """Those of these articles or stories that the rule has had its message about."""
        keys = {_key(rule_id, f"announced#{subject}"): subject for subject in subjects}
        return {keys[key] for key in self._table.get_fixed(keys)}

    def mark_announced(self, rule_id: str, subjects: Iterable[str], now: int) -> None:
        self._table.write_many([self.announced_write(rule_id, it, now) for it in set(subjects)])

    def clear(self, rule_id: str) -> None:
        stored = self._table.query(_key(rule_id, "").partition)
        self._table.write_many([Delete(key) for key, _ in stored])

    @staticmethod
    def waiting_write(rule_id: str, message: Message) -> Put:
        return Put(_waiting_key(rule_id, message), _MESSAGE.to_item(message))

    @staticmethod
    def announced_write(rule_id: str, subject: str, now: int) -> Put:
        """It fails if another run has announced the subject."""
        item = {"expires": now + _KEEP_ANNOUNCED}
        return Put(_key(rule_id, f"announced#{subject}"), item, expect={"expires": None})

    def _items(
        self, rule_id: str, kind: str, *, descending: bool = False, limit: int | None = None
    ) -> Iterator[Item]:
        partition, first = _key(rule_id, f"{kind}#")
        found = self._table.query(
            partition, first=first, last=f"{first}~", descending=descending, limit=limit
        )
        return (item for _, item in found)


def _key(rule_id: str, sort: str) -> Key:
    return Key(f"{_OUTBOX}#{rule_id}", sort)


def _waiting_key(rule_id: str, message: Message) -> Key:
    return _key(rule_id, f"waiting#{sortable(message.created)}#{message.number:010d}#{message.id}")


def _log_write(rule_id: str, entry: LogEntry) -> Put:
    message = entry.message
    sort = f"log#{sortable(entry.time)}#{message.number:010d}#{message.id}#{message.attempts:04d}"
    item = {**_LOG_ENTRY.to_item(entry), "expires": entry.time + KEEP_LOG}
    return Put(_key(rule_id, sort), item)
