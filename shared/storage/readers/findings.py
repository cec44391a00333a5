"""The web results that each saved search has collected. Only its reader sees them."""

from collections.abc import Sequence
from contextlib import suppress

from shared.core.errors import ConflictError
from shared.core.records import Record
from shared.core.times import to_iso
from shared.models.reader.choices import Choices
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put, Table
from shared.storage.holdings import Holding, Sections, reader_holding
from shared.storage.readers.keys import reader_key
from shared.storage.readers.preferences import Preference


class Finding(Record, frozen=True):
    url: str
    title: str
    summary: str
    found_at: int
    published: int | None = None


class Collected(Record, frozen=True):
    findings: Sequence[Finding] = ()  # the latest first
    asked_at: int = 0
    failure: str | None = None  # why the last request to the search engine failed


_COLLECTED = Codec(Collected, version=1)


class Findings:
    def __init__(self, table: Table, choices: Preference[Choices]) -> None:
        self._table = table
        self._choices = choices

    def holdings(self) -> list[Holding]:
        return [reader_holding("found", export=self._export)]

    def get(self, reader: str, query_id: str) -> Collected:
        item = self._table.get(_key(reader, query_id))
        return _COLLECTED.from_item(item) if item else Collected()

    def start(self, reader: str, query_id: str) -> None:
        with suppress(ConflictError):
            empty = _COLLECTED.to_item(Collected())
            self._table.write(Put(_key(reader, query_id), empty, expect={"data": None}))

    def replace(self, reader: str, query_id: str, before: Collected, after: Collected) -> None:
        """Stores `after`, unless the results no longer equal `before` or have been deleted."""
        key = _key(reader, query_id)
        if (item := self._table.get(key)) and _COLLECTED.from_item(item) == before:
            with suppress(ConflictError):
                self._table.write(Put(key, _COLLECTED.to_item(after), expect=item))

    def delete(self, reader: str, query_id: str) -> None:
        self._table.write(Delete(_key(reader, query_id)))

    def _export(self, reader: str) -> Sections:
        queries = [
            {
                "q": query.text,
                "created": to_iso(query.created),
                "found": [
                    {"url": found.url, "title": found.title, "found_at": to_iso(found.found_at)}
                    for found in self.get(reader, query.id).findings
                ],
            }
            for query in self._choices.get(reader).queries
        ]
        return {"queries": queries}


def _key(reader: str, query_id: str) -> Key:
    return reader_key(reader, f"found#{query_id}")
