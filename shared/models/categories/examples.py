"""Categorised texts, laid out for training."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# A model has a weight for each term and category, and this many take 8 MB.
MAX_WEIGHTS = 2_000_000

TermCounts = Mapping[str, float]


class Example(NamedTuple):
    counts: TermCounts
    category: str


class Matrix(NamedTuple):
    """A sparse table of counts, with a row for each text and a column for each known term."""

    height: int
    rows: NDArray[np.intp]  # ascending
    columns: NDArray[np.intp]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, texts: Iterable[TermCounts], column_of: Mapping[str, int]) -> Self:
        texts = list(texts)
        rows = np.repeat(np.arange(len(texts)), [len(counts) for counts in texts])
        columns = np.fromiter(map(column_of.get, chain.from_iterable(texts), repeat(-1)), np.intp)
        values = np.fromiter(chain.from_iterable(counts.values() for counts in texts), np.float64)
        kept = (columns >= 0) & (values > 0)
        return cls(len(texts), rows[kept], columns[kept], values[kept])

    def times(self, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """Each text's weighted sum of terms."""
        return _sums(self.rows, self.values * weights[self.columns], self.height)

    def totals(self, shares: NDArray[np.floating], width: int) -> NDArray[np.float64]:
        """Each term's sum over the texts, each text at its share."""
        return _sums(self.columns, self.values * shares[self.rows], width)


class TrainingSet(NamedTuple):
    categories: list[str]
    terms: list[str]
    counts: Matrix
    members: NDArray[np.float64]  # for each category, 1 for each of its texts and 0 for the others

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        """Keeps the terms that most texts have, if there is no room for all."""
        examples = list(examples)
        categories = sorted({example.category for example in examples})
        texts = [example.counts for example in examples]
        commonest = Counter(chain.from_iterable(texts)).most_common()
        terms = [term for term, _ in commonest[: MAX_WEIGHTS // max(len(categories), 1)]]
        counts = Matrix.of(texts, {term: column for column, term in enumerate(terms)})
        members = [[example.category == one for example in examples] for one in categories]
        return cls(categories, terms, counts, np.array(members, np.float64))


def _sums(groups: NDArray[np.intp], values: NDArray[np.floating], size: int) -> NDArray[np.float64]:
    # Given no values, bincount answers in integers.
    return np.bincount(groups, values, size).astype(np.float64, copy=False)
