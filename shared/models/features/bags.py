"""A batch of articles as bags of words, and the choice of the terms that their features keep.

An entry is one distinct term of one article. Each article's entries are in order of first use.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shared.core.ragged import Integers, Mask, Ragged, bounds_of, changes, stable_order
from shared.models.features.analysis import Terms
from shared.models.features.features import BYTE_MAX, MAX_TERMS, WINDOW, pairs

# A title says what the article is about, so its terms count several times.
TITLE_WEIGHT = 3
# How many of an article's top terms are used to find similar articles.
LEADING_TERMS = 14
# No tf-idf is higher.
_TITLE_BONUS = BYTE_MAX**2
# A set of an article's chosen terms is one number, with a bit for each.
_SET_BITS = 64
assert MAX_TERMS <= _SET_BITS


class ChosenTerms(NamedTuple):
    """The fields of Features that describe one article's terms."""

    length: int
    terms: list[str]
    counts: bytes
    rarities: bytes
    nearby: bytes
    title_terms: int
    leading: bytes


class Bags:
    def __init__(self, terms: Terms) -> None:
        self._names, self._running = np.array(terms.names, object), terms.running
        rows = terms.running.row_numbers()
        uses, keys = np.arange(len(rows)), rows * len(terms.names) + terms.running.values
        # Sorting brings each entry's uses together, the first of them first.
        order = stable_order(keys)
        self._uses = Ragged(order, np.append(np.flatnonzero(changes(keys[order])), len(keys)))
        first_uses = np.empty_like(uses)
        first_uses[order] = order[self._uses.bounds[:-1]].repeat(self._uses.sizes())
        is_first = first_uses == uses
        self._entry_of_use = bounds_of(is_first).take(first_uses)

        in_title = uses < (terms.running.bounds[:-1] + terms.title_sizes).take(rows)
        counts = np.bincount(self._entry_of_use, np.where(in_title, TITLE_WEIGHT, 1))
        self.entries = terms.running.where(is_first)
        self._counts = np.minimum(counts, BYTE_MAX).astype(np.uint8)
        self._in_title = in_title[is_first]

    def ranked(self, idfs: Integers) -> Ragged:
        """Each article's entry numbers, the title's first and then by descending tf-idf."""
        importance = self._counts.astype(np.int64) * idfs + _TITLE_BONUS * self._in_title
        keys = (self.entries.row_numbers() + 1) * (2 * _TITLE_BONUS + 1) - importance
        return Ragged(stable_order(keys), self.entries.bounds)

    def chosen(self, idfs: Integers, ranked: Ragged) -> Iterator[ChosenTerms]:
        is_chosen = np.zeros(len(idfs), np.bool_)
        is_chosen[ranked.first(MAX_TERMS).values] = True
        chosen = self.entries.where(is_chosen)
        indexes = np.zeros(len(idfs), np.uint8)  # of each chosen entry, among its article's
        indexes[is_chosen] = chosen.columns()

        names = self._names[chosen.values].tolist()
        counts, rarities = self._counts[is_chosen].tobytes(), idfs[is_chosen].tobytes()
        flags = self._nearby(is_chosen, indexes)
        rows = zip(
            pairwise(chosen.bounds.tolist()),
            self._running.sizes().tolist(),
            self.entries.where(is_chosen & self._in_title).sizes().tolist(),
            ranked.first(LEADING_TERMS).rows(),
            strict=True,
        )
        for (start, end), length, title_terms, leading in rows:
            yield ChosenTerms(
                length,
                names[start:end],
                counts[start:end],
                rarities[start:end],
                np.packbits(flags[start * _SET_BITS :].take(_cells(end - start))).tobytes(),
                title_terms,
                indexes[leading].tobytes(),
            )

    def _nearby(self, is_chosen: Mask, indexes: Integers) -> Integers:
        """For each chosen entry, _SET_BITS flags: which of the others it shares a window with."""
        own_bits = is_chosen.astype(np.uint64) << indexes
        # Gaps between the articles keep a window from spanning two.
        places = np.arange(len(self._entry_of_use)) + WINDOW * self._running.row_numbers()
        bits = np.zeros(places.max(initial=0) + 1, np.uint64)
        bits[places] = own_bits.take(self._entry_of_use)
        around = np.zeros_like(bits)
        for step in range(1, WINDOW):
            around[:-step] |= bits[step:]
            around[step:] |= bits[:-step]

        uses, starts = self._uses.values, self._uses.bounds[:-1]
        sets = np.zeros(len(is_chosen), "<u8")
        entries = self._entry_of_use.take(uses[starts])
        sets[entries] = np.bitwise_or.reduceat(around.take(places.take(uses)), starts)
        return np.unpackbits(sets[is_chosen].view(np.uint8), bitorder="little")


@cache
def _cells(count: int) -> Integers:
    """Where the flag of each of `pairs` is, among an article's."""
    lower, higher = pairs(count)
    return lower * _SET_BITS + higher
