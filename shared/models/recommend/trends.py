"""The community's activity as it stood at one moment, laid against a catalogue."""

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
# The best for trending alone on the intranet data.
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

    def after(self, moment: int) -> int:
        """Where those begin that were counted later."""
        return int(self.counted.searchsorted(moment, "right"))


def decay(rows: Rows, half_life: int, now: int) -> Floats:
    left: Floats = np.exp2(np.minimum(rows.time - now, 0) / half_life)
    return left


class InteractionArrays:
    """An Activity's rows as arrays."""

    def __init__(self, activity: InteractionLog) -> None:
        self._source: bytearray | None = None
        self.catch_up(activity)

    def catch_up(self, activity: InteractionLog) -> None:
        """Takes in the rows counted since. An Activity only adds to its rows, or replaces them."""
        if activity.rows is not self._source:
            self._source, self._taken, self.begins_at = activity.rows, 0, 0
            self.rows = [_columns(np.empty(0, _ROW))] * len(Mark)
        self.readers, self.articles = activity.readers, activity.articles
        self.counted_at = activity.counted_at
        new = np.frombuffer(activity.rows[self._taken :], _ROW)
        if len(new) and not self._taken:
            self.begins_at = int(new[0]["counted"])
        self._taken, marks = len(activity.rows), np.ascontiguousarray(new["mark"])
        for mark in np.flatnonzero(np.bincount(marks)):
            added = _columns(new.take(np.flatnonzero(marks == mark)))
            self.rows[mark] = Rows(*map(np.append, self.rows[mark], added))


class Trends:
    """Knows nothing that was counted after `until`.

    It is quicker if told which articles matter, and then counts the others as unread.
    """

    def __init__(
        self,
        candidates: Candidates,
        interactions: InteractionArrays,
        until: int,
        only: Flags | None = None,
    ) -> None:
        self.candidates, self.interactions, self.until = candidates, interactions, until
        places = np.arange(len(candidates)) if only is None else np.flatnonzero(only)
        numbers = indexes_of(candidates.ids[places], interactions.articles)
        self._place_of = np.full(len(interactions.articles) + 1, -1)
        self._place_of[numbers] = places
        self.rows = [rows.at(slice(rows.after(until))) for rows in interactions.rows]
        # The same rows for those articles alone, each numbered by its place in the catalogue.
        earliest = int(candidates.listed_at[places].min(initial=until))
        self.candidate_rows = [
            self._of_candidates(rows.at(slice(rows.after(earliest - 1), None)))
            for rows in self.rows
        ]
        self.totals = [self.sum_by_article(rows, rows.amount) for rows in self.candidate_rows]

    def sum_by_article(self, candidate_rows: Rows, weights: Floats | Indexes) -> Floats:
        """For each article, the sum of its rows' weights."""
        return group_sums(candidate_rows.article, weights, len(self.candidates))

    def decayed_counts(self, now: int) -> dict[str, Floats]:
        """Fading counts of each article's readers, named by kind and half-life in minutes."""
        return {
            f"{kind} {life // MINUTE}": trend * 0.5 ** (max(now - self.until, 0) / life)
            for (kind, life), trend in self._decayed_counts.items()
        }

    @cached_property
    def _decayed_counts(self) -> dict[tuple[str, int], Floats]:
        # An article that brings readers in, and rare ones above all, is a link that is going round.
        opens, entries = self.candidate_rows[Mark.OPENED], self.candidate_rows[Mark.ENTERED]
        rarity = 1 / np.sqrt(np.maximum(self.opened_by_reader, 1))[opens.reader]
        decayed_counts = {}
        for life in _HALF_LIVES:
            left = decay(opens, life, self.until)
            decayed_counts["trend", life] = self.sum_by_article(opens, left)
            decayed_counts["rare readers", life] = self.sum_by_article(opens, left * rarity)
        for life in _ENTRY_HALF_LIVES:
            decayed_counts["entries", life] = self.sum_by_article(
                entries, decay(entries, life, self.until)
            )
        return decayed_counts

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
        return np.bincount(
            self.rows[Mark.OPENED].article, minlength=len(self.interactions.articles)
        )

    def _by_reader(self, mark: Mark) -> Floats:
        rows = self.rows[mark]
        return group_sums(rows.reader, rows.amount, len(self.interactions.readers))

    def _of_candidates(self, rows: Rows) -> Rows:
        if not len(rows.article):
            return rows
        places = self._place_of[rows.article]
        return rows._replace(article=places).at(np.flatnonzero(places >= 0))


def _columns(rows: NDArray[np.void]) -> Rows:
    return Rows(*(rows[name].astype(np.intp) for name in Rows._fields))
