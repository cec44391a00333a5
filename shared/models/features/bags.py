"""A batch of articles as bags of words: their distinct terms, and which of those occur together."""

from functools import cache

import numpy as np

from shared.core.ragged import Integers, Mask, Ragged, bounds_of, changes, stable_order
from shared.models.features.analysis import Terms
from shared.models.features.features import BYTE_MAX, MAX_TERMS, WINDOW, pairs

# A title says what the article is about, so its terms count several times.
TITLE_WEIGHT = 3
# A set of an article's chosen terms is one number, with a bit for each.
_SET_BITS = 64
# Above any tf-idf.
_TITLE_BONUS = BYTE_MAX**2


class Bags:
    """An entry for each distinct term of each article, in order of first use."""

    def __init__(self, terms: Terms) -> None:
        running = terms.running
        self._running_rows = rows = running.row_numbers()
        places = np.arange(len(rows))
        keys = rows * len(terms.names) + running.values
        self._by_term = by_term = stable_order(keys)
        self._term_starts = starts = np.flatnonzero(changes(keys[by_term]))
        first_uses = np.empty_like(places)
        first_uses[by_term] = by_term[starts].repeat(np.diff(starts, append=len(keys)))
        is_first = first_uses == places
        self._entry_at = bounds_of(is_first).take(first_uses)

        in_title = places < (running.bounds[:-1] + terms.title_sizes).take(rows)
        self.terms = running.where(is_first)
        self.in_title = in_title[is_first]
        uses = np.bincount(self._entry_at, np.where(in_title, TITLE_WEIGHT, 1))
        self.counts = np.minimum(uses, BYTE_MAX).astype(np.uint8)

    def by_importance(self, idfs: Integers) -> tuple[Ragged, Integers]:
        """Each article's entries, the title's first and then by tf-idf, and the rank of each."""
        rows, bounds = self.terms.row_numbers(), self.terms.bounds
        importance = self.counts.astype(np.int64) * idfs + _TITLE_BONUS * self.in_title
        order = stable_order((rows + 1) * (2 * _TITLE_BONUS + 1) - importance)
        return Ragged(order, bounds), np.arange(len(rows)) - bounds.take(rows)

    def nearby(self, is_chosen: Mask, indexes: Integers, sizes: list[int]) -> list[bytes]:
        """For each article, a bit for each pair of its chosen terms: whether they share a window.

        `indexes` numbers each article's chosen entries from 0, and `sizes` counts them.
        """
        bits = np.where(is_chosen, np.uint64(1) << indexes.astype(np.uint64), 0)
        # Gaps between the articles keep a window from spanning two.
        places = np.arange(len(self._entry_at)) + WINDOW * self._running_rows
        spread = np.zeros(len(places) + WINDOW * len(sizes), np.uint64)
        spread[places] = bits.take(self._entry_at)
        seen = np.zeros_like(spread)
        for step in range(1, WINDOW):
            seen[:-step] |= spread[step:]
            seen[step:] |= spread[:-step]

        neighbours = np.zeros(len(is_chosen), np.uint64)
        entries = self._entry_at.take(self._by_term[self._term_starts])
        around = seen.take(places.take(self._by_term))
        neighbours[entries] = np.bitwise_or.reduceat(around, self._term_starts)
        flags = np.unpackbits(neighbours[is_chosen].astype("<u8").view(np.uint8), bitorder="little")
        starts = (bounds_of(sizes)[:-1] * _SET_BITS).tolist()
        return [
            np.packbits(flags[start:].take(_cells(size))).tobytes()
            for start, size in zip(starts, sizes, strict=True)
        ]


@cache
def _cells(count: int) -> Integers:
    """Where each pair's flag is, among an article's sets."""
    assert count <= MAX_TERMS <= _SET_BITS
    lower, higher = pairs(count)
    return lower * _SET_BITS + higher
