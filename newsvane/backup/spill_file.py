"""What a backup must remember until its scan is over, kept on disk rather than in memory."""

import sqlite3
from collections.abc import Iterator

from msgspec import msgpack

from shared.storage.backends.protocols import Item, Key


class SpillFile:
    def __init__(self) -> None:
        # Given an empty name, SQLite uses a private temporary file and deletes it on closing.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE spilled (label TEXT, row BLOB)")
        self._database.execute("CREATE INDEX by_label ON spilled (label)")

    def add(self, label: str, key: Key, item: Item) -> None:
        row = msgpack.encode((key, item))
        self._database.execute("INSERT INTO spilled VALUES (?, ?)", (label, row))

    def rows(self, label: str) -> Iterator[tuple[Key, Item]]:
        for (row,) in self._database.execute("SELECT row FROM spilled WHERE label = ?", [label]):
            key, item = msgpack.decode(row)
            yield Key(*key), item

    def take(self, label: str) -> list[tuple[Key, Item]]:
        """Like rows(), but it forgets them."""
        rows = list(self.rows(label))
        self._database.execute("DELETE FROM spilled WHERE label = ?", [label])
        return rows

    def close(self) -> None:
        self._database.close()
