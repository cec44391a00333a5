"""The interaction log as arrays, and the candidates' counts and trends at one point in time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.core.times import DAY, HOUR, MINUTE
from shared.models.reader.events import Mark
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.interactions import InteractionLog
from shared.models.sparse import Flags, Floats, Indexes, group_sums, indexes_of

_HALF_LIVES = (15 * MINUTE, HOUR, 6 * HOUR, DAY)
_ENTRY_HALF_LIVES = (30 * MINUTE, 8 * HOUR)
# The signal that the `trending` method ranks by: the best one on the intranet data.
TRENDING = "trend 15"

_ROW = np.dtype(
    [(name, "<u4") for name in ("counted", "time", "reader", "article")]
    + [("mark", "u1"), ("amount", "i1")]
)


class Rows(NamedTuple):
    """The changes to one mark, in the order that they were counted."""

    counted: Indexes
    time: Indexes
    reader: Indexes
    article: Indexes
    amount: Indexes

    def at(self, which: Indexes | slice) -> "Rows":
        return Rows._make([column[which] for column in self])

    def after(self, time: int) -> int:
        """The index of the first row that was counted after this time."""
        return int(self.counted.searchsorted(time, "right"))


def decay(rows: Rows, half_life: int, now: int) -> Floats:
    return np.exp2(np.minimum(rows.time - now, 0) / half_life, dtype=np.float64)


class InteractionArrays:
    """An InteractionLog's rows as arrays, one set for each mark."""

    def __init__(self, log: InteractionLog) -> None:
        self._source: bytearray | None = None
        self.catch_up(log)

    def catch_up(self, log: InteractionLog) -> None:
        """Reads only the new rows. A log either appends to its buffer or replaces the buffer."""
        if log.rows is not self._source:
            self._source, self._bytes_read, self.begins_at = log.rows, 0, 0
            self.rows = [_columns(np.empty(0, _ROW))] * len(Mark)
        self.readers, self.articles = log.readers, log.articles
        self.counted_at = log.counted_at
        new = np.frombuffer(log.rows[self._bytes_read :], _ROW)
        if len(new) and not self._bytes_read:
            self.begins_at = int(new[0]["counted"])
        self._bytes_read, marks = len(log.rows), np.ascontiguousarray(new["mark"])
        for mark in np.flatnonzero(np.bincount(marks)):
            added = _columns(new.take(np.flatnonzero(marks == mark)))
            self.rows[mark] = Rows(*map(np.append, self.rows[mark], added))


class Trends:
    """What the community has done with each candidate, ignoring rows counted after `until`.

    Passing a `window`, in seconds, saves time: older candidates are then left out of every list.
    """

    def __init__(
        self,
        candidates: Candidates,
        interactions: InteractionArrays,
        until: int,
        window: int | None = None,
    ) -> None:
        self.candidates, self.interactions, self.until = candidates, interactions, until
        self.covered: Flags = candidates.listed_at >= (
            -np.inf if window is None else until - window
        )
        places = np.flatnonzero(self.covered)
        numbers = indexes_of(candidates.ids[places], interactions.articles)
        self._place_of = np.full(len(interactions.articles) + 1, -1)
        self._place_of[numbers] = places
        self.rows = [rows.at(slice(rows.after(until))) for rows in interactions.rows]
        # The rows of the selected candidates, with `article` as an index into the candidates.
        earliest = int(candidates.listed_at[places].min(initial=until))
        self.candidate_rows = [self._of_candidates(rows, earliest) for rows in self.rows]
        self.totals = [self.sum_by_article(rows, rows.amount) for rows in self.candidate_rows]

    def sum_by_article(self, candidate_rows: Rows, weights: Floats | Indexes) -> Floats:
        return group_sums(candidate_rows.article, weights, len(self.candidates))

    def decayed_counts(self, now: int) -> dict[str, Floats]:
        """Exponentially decayed counts of opens, named by kind and half-life in minutes."""
        return {
            f"{kind} {life // MINUTE}": trend * 0.5 ** (max(now - self.until, 0) / life)
            for (kind, life), trend in self._decayed_counts.items()
        }

    @cached_property
    def _decayed_counts(self) -> dict[tuple[str, int], Floats]:
        # An article that starts visits, or draws infrequent readers, is probably being shared.
        opens, entries = self.candidate_rows[Mark.OPENED], self.candidate_rows[Mark.ENTERED]
        inverse_activity = 1 / np.sqrt(np.maximum(self.opened_by_reader, 1))[opens.reader]
        counts = {}
        for life in _HALF_LIVES:
            weights = decay(opens, life, self.until)
            counts["trend", life] = self.sum_by_article(opens, weights)
            counts["rare readers", life] = self.sum_by_article(opens, weights * inverse_activity)
        for life in _ENTRY_HALF_LIVES:
            counts["entries", life] = self.sum_by_article(entries, decay(entries, life, self.until))
        return counts

    @cached_property
    def last_opened(self) -> Indexes:
        latest, opens = self.candidates.listed_at.astype(np.intp), self.candidate_rows[Mark.OPENED]
        np.maximum.at(latest, opens.article, opens.time)
        return latest

    @cached_property
    def opened_by_reader(self) -> Floats:
        return self._by_reader(Mark.OPENED)

    @cached_property
    def attended_by_reader(self) -> Floats:
        return self._by_reader(Mark.ATTENDED)

    @cached_property
    def readers_of_article(self) -> Indexes:
        opened = self.rows[Mark.OPENED].article
        return np.bincount(opened, minlength=len(self.interactions.articles))

    def _by_reader(self, mark: Mark) -> Floats:
        rows = self.rows[mark]
        return group_sums(rows.reader, rows.amount, len(self.interactions.readers))

    def _of_candidates(self, rows: Rows, since: int) -> Rows:
        rows = rows.at(slice(rows.after(since - 1), None))
        if not len(rows.article):
            return rows
        places = self._place_of[rows.article]
        return rows._replace(article=places).at(np.flatnonzero(places >= 0))


def _columns(rows: NDArray[np.void]) -> Rows:
    return Rows(*(rows[name].astype(np.intp) for name in Rows._fields))
