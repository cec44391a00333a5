"""Sparse vectors in numpy: a matrix, its products, and search through an inverted index."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]


class SparseMatrix(NamedTuple):
    """The row, column and value of each cell that is not zero, in order of row."""

    height: int
    rows: Indexes
    columns: Indexes
    values: Floats

    @classmethod
    def of(cls, vectors: Sequence[Mapping[str, float]], column_of: Mapping[str, int]) -> Self:
        """A row for each vector. Terms without a column or a positive value are left out."""
        rows = np.repeat(np.arange(len(vectors)), [len(vector) for vector in vectors])
        columns = indexes_of(chain.from_iterable(vectors), column_of)
        values = np.fromiter(chain.from_iterable(vector.values() for vector in vectors), np.float64)
        kept = (columns >= 0) & (values > 0)
        return cls(len(vectors), rows[kept], columns[kept], values[kept])

    def tf_idf(self, idf: Floats) -> Self:
        """Weights the columns, and scales each row to length 1 so that products are cosines."""
        return self._replace(values=unit_length(self.rows, self.values * idf[self.columns]))

    def dot(self, vector: NDArray[np.floating]) -> Floats:
        return group_sums(self.rows, self.values * vector[self.columns], self.height)

    def column_sums(self, row_weights: Floats, width: int) -> Floats:
        return group_sums(self.columns, self.values * row_weights[self.rows], width)


class InvertedIndex(NamedTuple):
    """Postings, sorted by term and then oldest first: a vector's row and its weight for a term."""

    rows: NDArray[Any]
    weights: NDArray[Any]

    def match(
        self, starts: Indexes, ends: Indexes, query_weights: NDArray[Any], limit: int
    ) -> tuple[Indexes, NDArray[Any], NDArray[Any]]:
        """Reads the last `limit` postings of each query term, whose range is `starts` to `ends`.

        Returns each term's posting count, each posting's row, and its weight times the query's.
        For unit vectors, the products of one query and one row add up to their cosine.
        """
        counts = np.minimum(ends - starts, limit)
        postings = np.repeat(ends - np.cumsum(counts), counts)
        postings += np.arange(len(postings))
        products = np.repeat(query_weights, counts)
        products *= self.weights.take(postings)
        return counts, self.rows.take(postings), products


def indexes_of(names: Iterable[str], index_of: Mapping[str, int]) -> Indexes:
    """Each name's index, or -1 if unknown, which selects a default placed last in an array."""
    return np.fromiter(map(index_of.get, names, repeat(-1)), np.intp)


def group_sums(groups: NDArray[np.integer], values: NDArray[Any], size: int = 0) -> Floats:
    # bincount returns integers when its input is empty.
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def unit_length(rows: Indexes, values: Floats) -> Floats:
    return values / np.sqrt(group_sums(rows, values**2))[rows]


def top_k(values: Floats, k: int) -> Flags:
    """A mask of the k highest values. Earlier ones win ties; argpartition's ties vary by CPU."""
    lowest_kept = np.partition(values, -k)[-k]
    flags: Flags = values > lowest_kept
    flags[np.flatnonzero(values == lowest_kept)[: k - flags.sum()]] = True
    return flags
