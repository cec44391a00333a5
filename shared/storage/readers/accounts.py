"""Readers' accounts."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from shared.core.errors import AlreadyExistsError, ConflictError, NotFoundError
from shared.core.records import Reader, clean_name, is_stable_id, stable_id
from shared.storage.backends.limits import MAX_TRANSACTION_WRITES
from shared.storage.backends.protocols import Delete, Key, Put, Write
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.readers.credentials import Credentials, Kind
from shared.storage.readers.keys import ACCOUNT, ACCOUNTS, account_key, reader_key


def new_reader(name: str, now: int, *, admin: bool = False, on_probation: bool = False) -> Reader:
    return Reader(id_of(name), clean_name(name, "reader"), now, admin, on_probation)


def id_of(name: str) -> str:
    """The reader id for a name, ignoring case and Unicode variants such as full-width letters."""
    return stable_id("reader", unicodedata.normalize("NFKC", clean_name(name, "reader")).casefold())


class Readers(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding(ACCOUNTS, Origin.PRECIOUS, Backup.WITH_READER, live=True)]

    def add(self, name: str, now: int, *, admin: bool = False) -> tuple[Reader, str]:
        """Creates a reader who is not on probation. Returns them and their first API token."""
        reader = new_reader(name, now, admin=admin)
        token, issued = Credentials.new_secret(reader.id, Kind.API, now)
        self.insert(reader, issued)
        return reader, token

    def insert(self, reader: Reader, *also: Write) -> None:
        """Stores a reader. Raises AlreadyExistsError if taken, ConflictError if `also` fails."""
        account = Put(account_key(reader.id), ACCOUNT.to_item(reader), expect={"data": None})
        try:
            self._table.transact([account, *also])
        except ConflictError:
            if self.get(reader.id) is None:
                raise
            raise AlreadyExistsError(f"There is already a reader named {reader.name}.") from None

    def get(self, reader_id: str) -> Reader | None:
        item = self._table.get(account_key(reader_id)) if is_stable_id(reader_id) else None
        return ACCOUNT.from_item(item) if item else None

    def named(self, name: str) -> Reader:
        if (reader := self.get(id_of(name))) is None:
            raise NotFoundError(f"There is no reader named {name}.")
        return reader

    def all(self, *, start: str | None = None, limit: int | None = None) -> Iterator[Reader]:
        """Readers in id order, from the id `start` on."""
        for _, item in self._table.query(ACCOUNTS, first=start, limit=limit):
            yield ACCOUNT.from_item(item)

    def change(self, reader_id: str, **fields: object) -> Reader:
        """Updates account fields. Conditional, so it cannot undo a concurrent ban or erasure."""
        key = account_key(reader_id)
        while stored := self._table.get(key):
            changed = replace(ACCOUNT.from_item(stored), **fields)
            with suppress(ConflictError):
                self._table.write(Put(key, ACCOUNT.to_item(changed), expect=stored))
                return changed
        raise NotFoundError("There is no such reader.")

    def clear(self, reader_id: str, *, keep: Callable[[Key], bool]) -> None:
        """Deletes the items in the reader's partition, except those to keep."""
        keys = [key for key, _ in self._table.query(reader_key(reader_id, "").partition)]
        self._table.write_many([Delete(key) for key in keys if not keep(key)])

    def remove(self, reader_id: str, *, along: Callable[[Key], bool], also: Put) -> None:
        """Deletes the account in one transaction with `also` and the items that go `along`.

        Tokens must: one that outlived the account would open the next account of that name.
        """
        items = self._table.query(reader_key(reader_id, "").partition)
        deletes, room = [Delete(key) for key, _ in items if along(key)], MAX_TRANSACTION_WRITES - 2
        self._table.write_many(deletes[room:])
        self._table.transact([Delete(account_key(reader_id)), *deletes[:room], also])
