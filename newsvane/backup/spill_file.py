"""What a backup must remember until its scan is over, kept on disk rather than in memory."""

import sqlite3
from collections.abc import Iterator

from msgspec import msgpack

from shared.storage.backends.protocols import Item, Key


class SpillFile:
    def __init__(self) -> None:
        # With no name, SQLite uses a private file that goes when the process does.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE notes (subject TEXT, row BLOB)")
        self._database.execute("CREATE INDEX notes_by_subject ON notes (subject)")

    def note(self, subject: str, key: Key, item: Item) -> None:
        row = msgpack.encode((key, item))
        self._database.execute("INSERT INTO notes VALUES (?, ?)", (subject, row))

    def about(self, subject: str) -> Iterator[tuple[Key, Item]]:
        for (row,) in self._database.execute("SELECT row FROM notes WHERE subject = ?", [subject]):
            key, item = msgpack.decode(row)
            yield Key(*key), item

    def close(self) -> None:
        self._database.close()
