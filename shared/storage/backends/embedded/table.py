"""Table on SQLite, with DynamoDB's limits and capacity accounting."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from typing import NamedTuple, TypeVar

from msgspec import msgpack

from shared.core.batches import batched
from shared.core.errors import ConflictError, StorageError
from shared.storage.backends import limits
from shared.storage.backends.embedded.database import Database
from shared.storage.backends.protocols import Item, Key, Put, Update, Write
from shared.storage.backends.request_table import Range, RequestTable
from shared.storage.backends.usage import Usage

T = TypeVar("T")

# Other writers wait while a batch holds the lock, so a long one commits in parts.
_WRITES_PER_COMMIT = 1000
# Four times as fast as one key per SELECT. Each batch size is a statement; sqlite3 caches 128.
_KEYS_PER_SELECT = 50

_SELECT = "SELECT (SELECT item FROM items WHERE pk = column1 AND sk = column2) FROM (VALUES {})"
_DELETE = "DELETE FROM items WHERE pk = ? AND sk = ?"
_UPSERT = """
    INSERT INTO items VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET expires = excluded.expires, item = excluded.item
"""
_EXPIRED = "FROM items WHERE expires < ?"

_decode: Callable[[bytes], Item] = msgpack.Decoder().decode


class _Change(NamedTuple):
    key: Key
    holds: bool  # whether the write's expectations are met
    after: Item | None


class SqliteTable(RequestTable):
    transaction_seconds = 0.0
    writes_a_second_to_a_key: int | None = None
    smallest_pack: int | None = None  # the same disk would hold it, at the cost of a file

    def __init__(self, database: Database, usage: Usage) -> None:
        super().__init__(usage)
        self._database = database

    def start(self, work: Callable[[], T]) -> Callable[[], T]:
        result = work()
        return lambda: result

    def _get(self, key: Key) -> Item | None:
        self.usage.count("GetItem")
        return self._read([key]).get(key)

    def _query(self, span: Range, *, consistent: bool = True) -> Iterator[tuple[Key, Item]]:
        partition, first, last, descending, limit = span
        limits.check_range(partition, first, last)
        bounds = {">=": first, "<=": last}
        order, beyond = ("DESC", "<") if descending else ("ASC", ">")
        while limit is None or limit > 0:
            given = {test: sort for test, sort in bounds.items() if sort is not None}
            tests = "".join(f" AND sk {test} ?" for test in given)
            wanted = min(limit or limits.PAGE_ITEMS, limits.PAGE_ITEMS)
            page = self._page(
                "Query",
                f"WHERE pk = ?{tests} ORDER BY sk {order} LIMIT {wanted}",
                (partition, *given.values()),
                consistent=consistent,
            )
            yield from page
            if len(page) < wanted:
                return
            limit = None if limit is None else limit - wanted
            bounds |= {f"{beyond}=": None, beyond: page[-1][0].sort}

    def _write(self, write: Write) -> Item | None:
        self.usage.count(f"{type(write).__name__}Item")
        limits.check_writes([write])
        with self._database.writing() as connection:
            [change] = self._billed(connection, [write])
            _apply(connection, [change])
        return change.after if isinstance(write, Update) else None

    def _write_many(self, writes: Sequence[Write]) -> set[Key]:
        limits.check_writes(writes)
        singles = [write for write in writes if not limits.is_batchable(write)]
        for write in singles:
            self.usage.count(f"{type(write).__name__}Item")
        batches = ceil((len(writes) - len(singles)) / limits.MAX_BATCH_WRITES)
        self.usage.count("BatchWriteItem", batches)

        refused: set[Key] = set()
        for part in batched(writes, _WRITES_PER_COMMIT):
            with self._database.writing() as connection:
                changes = self._billed(connection, part)
                _apply(connection, [change for change in changes if change.holds])
            refused.update(change.key for change in changes if not change.holds)
        return refused

    def _transact(self, writes: Sequence[Write]) -> None:
        self.usage.count("TransactWriteItems")
        limits.check_transaction(writes)
        with self._database.writing() as connection:
            _apply(connection, self._billed(connection, writes, transactional=True))

    def expire(self, now: int) -> None:
        with self._database.reading() as connection:  # check first, to avoid the write lock
            any_expired = connection.execute(f"SELECT 1 {_EXPIRED} LIMIT 1", [now]).fetchall()
        if any_expired:
            with self._database.writing() as connection:
                connection.execute(f"DELETE {_EXPIRED}", [now])

    def scan(self) -> Iterator[tuple[Key, Item]]:
        after = Key("", "")
        clause = f"WHERE (pk, sk) > (?, ?) ORDER BY pk, sk LIMIT {limits.PAGE_ITEMS}"
        while page := self._page("Scan", clause, after):
            yield from page
            after = page[-1][0]

    def _billed(
        self, connection: sqlite3.Connection, writes: Sequence[Write], transactional: bool = False
    ) -> list[_Change]:
        """Computes the changes. Bills the larger of old and new item, even if refused, like AWS."""
        stored = _select(connection, [write.key for write in writes])
        changes = [_change(write, stored.get(write.key, {})) for write in writes]
        sizes = {key: limits.item_size(key, after or {}) for key, _, after in changes}
        for key, before in stored.items():
            sizes[key] = max(sizes[key], limits.item_size(key, before))
        self.usage.count_writes(sizes.values(), transactional=transactional)
        return changes

    def _get_many(self, keys: Iterable[Key], *, consistent: bool) -> dict[Key, Item]:
        distinct = list(dict.fromkeys(keys))
        self.usage.count("BatchGetItem", ceil(len(distinct) / limits.MAX_BATCH_GETS))
        return self._read(distinct, consistent=consistent) if distinct else {}

    def _read(self, keys: Sequence[Key], *, consistent: bool = True) -> dict[Key, Item]:
        for key in keys:
            limits.check_key(key)
        with self._database.reading() as connection:
            found = _select(connection, keys)
        sizes = (limits.item_size(key, found.get(key, {})) for key in keys)
        self.usage.count_reads(sizes, consistent=consistent)
        return found

    def _page(
        self, operation: str, clause: str, values: Sequence[str], *, consistent: bool = True
    ) -> list[tuple[Key, Item]]:
        with self._database.reading() as connection:
            rows = connection.execute(f"SELECT pk, sk, item FROM items {clause}", values).fetchall()
        page = [(Key(partition, sort), _decode(item)) for partition, sort, item in rows]
        size = sum(limits.item_size(key, item) for key, item in page)
        self.usage.count(operation, size // limits.MAX_PAGE_BYTES + 1)
        self.usage.count_reads([size], consistent=consistent)
        return page


def _select(connection: sqlite3.Connection, keys: Sequence[Key]) -> dict[Key, Item]:
    found: dict[Key, Item] = {}
    for part in batched(keys, _KEYS_PER_SELECT):
        statement = _SELECT.format(", ".join(["(?, ?)"] * len(part)))
        rows = connection.execute(statement, list(chain.from_iterable(part))).fetchall()
        found |= {key: _decode(item) for key, (item,) in zip(part, rows, strict=True) if item}
    return found


def _change(write: Write, before: Item) -> _Change:
    expected = write.expect
    holds = not expected or all(before.get(name) == value for name, value in expected.items())
    if isinstance(write, Update) and holds:
        return _Change(write.key, holds, _updated(before, write))
    return _Change(write.key, holds, write.item if isinstance(write, Put) else None)


def _apply(connection: sqlite3.Connection, changes: Sequence[_Change]) -> None:
    upserts, deletes = [], []
    for key, holds, after in changes:
        if not holds:
            raise ConflictError(f"{key} has changed.")
        if after is None:
            deletes.append(key)
        else:
            expires = after.get("expires")
            expires = expires if isinstance(expires, int) else None
            upserts.append((*key, expires, msgpack.encode(after)))
    connection.executemany(_UPSERT, upserts)
    connection.executemany(_DELETE, deletes)


def _updated(current: Item, update: Update) -> Item:
    item = {**current, **update.set}
    for name, amount in update.add.items():
        counter = item.get(name, 0)
        if not isinstance(counter, int):
            raise StorageError(f"{name} of {update.key} is not a counter.")
        item[name] = counter + amount
    limits.checked_item_size(update.key, item)
    return item
