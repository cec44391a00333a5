"""A bounded log of all readers' recent interactions. The score job appends without numpy."""

import struct
from collections.abc import Iterable

from msgspec import Struct

from shared.core.times import DAY
from shared.models.reader.events import Batch

# One interaction: time logged, event time, reader number, article number, mark, change in the mark.
ROW = struct.Struct("<IIIIBb")
# About 1.5 MB when stored: months of a small community, or days of 10,000 readers.
MAX_ROWS = 200_000
_KEPT_ROWS = 160_000  # after trimming, so that a full log is not rewritten for every batch

# Days of view counts kept. The adapt job reads them within two days; the rest allows for delays.
_SEEN_DAYS = 5

_Row = tuple[int, int, str, str, int, int]


class InteractionLog(Struct):
    rows: bytearray = bytearray()  # in the order that they were counted
    readers: dict[str, int] = {}  # from an id to its number in the rows
    articles: dict[str, int] = {}
    counted_at: int = 0

    def count(self, reader: str, batch: Batch, now: int) -> None:
        self.counted_at = max(self.counted_at, now)
        self._add(
            (self.counted_at, action.event.time, reader, action.event.article, mark, amount)
            for action in batch.actions
            for mark, amount in action.changes.items()
        )
        if len(self.rows) > MAX_ROWS * ROW.size:
            self._replace_rows(self._named_rows()[-_KEPT_ROWS:])

    def forget(self, reader: str) -> None:
        if reader in self.readers:
            self._replace_rows([row for row in self._named_rows() if row[2] != reader])

    def _named_rows(self) -> list[_Row]:
        readers, articles = list(self.readers), list(self.articles)
        return [
            (counted, time, readers[reader], articles[article], mark, amount)
            for counted, time, reader, article, mark, amount in ROW.iter_unpack(self.rows)
        ]

    def _replace_rows(self, rows: list[_Row]) -> None:
        self.rows, self.readers, self.articles = bytearray(), {}, {}
        self._add(rows)

    def _add(self, rows: Iterable[_Row]) -> None:
        for counted, time, reader, article, mark, amount in rows:
            reader_number = self.readers.setdefault(reader, len(self.readers))
            article_number = self.articles.setdefault(article, len(self.articles))
            self.rows += ROW.pack(counted, time, reader_number, article_number, mark, amount)


class Audience(Struct):
    """How many readers have seen, and how many skipped, each article of the last few days."""

    days: dict[int, dict[str, int]] = {}
    reported: set[int] = set()  # the days on which any client sent a `seen` event
    skips: dict[int, dict[str, int]] = {}  # by day, like `days`

    def count(self, batch: Batch) -> None:
        day = batch.received // DAY
        if day not in self.days:
            self.days = {kept: seen for kept, seen in self.days.items() if kept > day - _SEEN_DAYS}
            self.skips = {kept: skips for kept, skips in self.skips.items() if kept in self.days}
            self.reported &= self.days.keys()
        for by_day, articles in (self.days, batch.seen), (self.skips, batch.skipped):
            counts = by_day.setdefault(day, {})
            for article in articles:
                counts[article] = counts.get(article, 0) + 1
        if batch.reports_seen:
            self.reported.add(day)

    def of(self, article: str, arrived_at: int) -> int | None:
        """How many saw the article. None if its arrival day expired or had no `seen` events."""
        day = arrived_at // DAY
        forgotten = day <= max(self.days, default=0) - _SEEN_DAYS
        if forgotten or self.reported.isdisjoint((day, day + 1)):
            return None
        return sum(counts.get(article, 0) for counts in self.days.values())

    def skips_of(self, article: str) -> int:
        return sum(counts.get(article, 0) for counts in self.skips.values())
