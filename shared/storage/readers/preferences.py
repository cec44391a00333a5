"""Small records of which each reader has one, such as their mutes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec import to_builtins

from shared.core.errors import ConflictError
from shared.models.reader.choices import Choices
from shared.models.reader.mutes import Mutes
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key, Put, Table
from shared.storage.holdings import Holding, Sections, reader_holding
from shared.storage.readers.keys import reader_key

T = TypeVar("T")


class Preference(Generic[T]):
    """Stores one record per reader. A reader who has never changed it gets the defaults."""

    def __init__(
        self, table: Table, name: str, kind: type[T], export: Callable[[T], Sections]
    ) -> None:
        self._table = table
        self._name = name
        self._kind = kind
        self._export = export
        self._codec = Codec(kind, version=1)

    def holdings(self) -> Iterator[Holding]:
        yield reader_holding(self._name, export=lambda reader: self._export(self.get(reader)))

    def get(self, reader: str) -> T:
        return self.from_item(self._table.get(self.key(reader)))

    def get_many(self, readers: Sequence[str]) -> dict[str, T]:
        items = self._table.get_many(map(self.key, readers))
        return {reader: self.from_item(items.get(self.key(reader))) for reader in readers}

    def change(self, reader: str, changed: Callable[[T], T]) -> T:
        """Applies `changed` to the reader's record and stores it, retrying on a conflict."""
        while True:
            item = self._table.get(self.key(reader))
            record = changed(self.from_item(item))
            unchanged = {"data": item["data"] if item else None}
            try:
                self._table.write(Put(self.key(reader), self._codec.to_item(record), unchanged))
            except ConflictError:
                continue
            return record

    def key(self, reader: str) -> Key:
        return reader_key(reader, self._name)

    def from_item(self, item: Item | None) -> T:
        return self._codec.from_item(item) if item else self._kind()


def export_choices(choices: Choices) -> Sections:
    return {"topics": list(choices.topics), "examples": list(choices.examples)}


def export_mutes(mutes: Mutes) -> Sections:
    return {"mutes": {"sources": [], "words": [], "topics": [], "feeds": []} | to_builtins(mutes)}
