"""Nearest-neighbour signals: how popular the past articles most like a new one were."""

from collections.abc import Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.ragged import changes, stable_order
from shared.models.archive import Arrays
from shared.models.features.features import Features
from shared.models.popularity.vane.hashed_features import HashedFeatures, Kind
from shared.models.popularity.vane.labels import Labels
from shared.models.sparse import Floats, Indexes, InvertedIndex, group_sums, unit_length

# Past articles kept in the index: about 1 MB.
MAX_ARTICLES = 10_000
# Only a term's latest articles are compared, which bounds the cost of a common term.
_MAX_MATCHES = 120
# A neighbour's weight is cosine ** power. The prior is added to the total weight, so
# that a few weak neighbours give a signal near zero.
_POWERS_AND_PRIORS = ((2.5, 0.5), (4, 0.2))
_OUTCOMES = ("target", "error")
SIGNALS = len(_OUTCOMES) * len(_POWERS_AND_PRIORS) + 1

_STORED = ("past_articles", "past_keys", "past_places", "past_values")
_ARTICLE = np.dtype([("id", "<u4"), ("target", "<f4"), ("error", "<f4"), ("weight", "<f4")])


class Vectors(NamedTuple):
    """Articles' leading terms, as vectors of unit length."""

    ids: NDArray[np.uint32]
    rows: Indexes
    keys: NDArray[np.uint32]
    values: Floats

    @classmethod
    def of(cls, articles: Sequence[Features], hashed: HashedFeatures) -> Self:
        terms = hashed.where(hashed.kinds <= Kind.TEXT_TERM)
        leading = np.frombuffer(b"".join(article.leading for article in articles), np.uint8)
        rows = np.repeat(np.arange(len(articles)), [len(article.leading) for article in articles])
        places = np.searchsorted(terms.rows, rows) + leading
        values = unit_length(rows, terms.values[places] ** 2)
        ids = [crc32(f"{row.time} {row.title} {row.address}".encode()) for row in articles]
        return cls(np.array(ids, np.uint32), rows, terms.keys[places], values)


class Neighbours:
    """An inverted index of the latest articles, sorted by term and then by age."""

    def __init__(self) -> None:
        self._articles = np.zeros(0, _ARTICLE)
        self._keys = np.zeros(0, np.uint32)
        self._places = np.zeros(0, np.int32)
        self._values = np.zeros(0, np.float32)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        past = cls()
        past._articles, past._keys, past._places, past._values = (arrays[name] for name in _STORED)
        return past

    def to_arrays(self) -> Arrays:
        columns = (self._articles, self._keys, self._places, self._values)
        return dict(zip(_STORED, columns, strict=True))

    def signals(self, vectors: Vectors) -> Floats:
        """The neighbours' mean target and mean error at each power, then their total closeness."""
        rows, places, similarities = self._compare(vectors)
        past, count = self._articles.take(places), len(vectors.ids)
        signals = []
        for power, prior in _POWERS_AND_PRIORS:
            weights = similarities**power * past["weight"]
            total = group_sums(rows, weights, count) + prior
            signals += [group_sums(rows, weights * past[name], count) / total for name in _OUTCOMES]
        return np.column_stack([*signals, 1 - prior / total])

    def learn(self, vectors: Vectors, labels: Labels, errors: Floats) -> None:
        for at in np.flatnonzero(~labels.is_new):
            same = self._articles["id"] == vectors.ids[at]
            self._articles["target"][same] = labels.targets[at]
            self._articles["error"][same] += labels.changes[at]

        new = np.zeros(len(vectors.ids), _ARTICLE)
        new["id"], new["target"], new["error"] = vectors.ids, labels.targets, errors
        new["weight"] = labels.weights
        places = len(self._articles) + np.cumsum(labels.is_new) - 1
        order = np.argsort(vectors.keys, kind="stable")
        order = order[labels.is_new[vectors.rows[order]]]
        before = np.searchsorted(self._keys, vectors.keys[order], "right")
        self._keys = np.insert(self._keys, before, vectors.keys[order])
        self._places = np.insert(self._places, before, places[vectors.rows[order]])
        self._values = np.insert(self._values, before, vectors.values[order])
        self._articles = np.concatenate([self._articles, new[labels.is_new]])
        if len(self._articles) > MAX_ARTICLES:
            self._forget(len(self._articles) - MAX_ARTICLES * 19 // 20)

    def _compare(self, vectors: Vectors) -> tuple[Indexes, Indexes, Floats]:
        """For each pair that shares a term: the new article's row, the past one's, their cosine."""
        starts = self._keys.searchsorted(vectors.keys)
        ends = self._keys.searchsorted(vectors.keys, "right")
        index = InvertedIndex(self._places, self._values)
        counts, places, products = index.match(starts, ends, vectors.values, _MAX_MATCHES)
        cells = np.repeat(vectors.rows, counts) * MAX_ARTICLES + places
        order = stable_order(cells)
        is_first = changes(cells := cells.take(order))
        cosines = group_sums(is_first.cumsum() - 1, products.take(order))
        rows, places = np.divmod(cells[is_first], MAX_ARTICLES)
        return rows, places, cosines

    def _forget(self, oldest: int) -> None:
        kept = self._places >= oldest
        self._keys, self._values = self._keys[kept], self._values[kept]
        self._places = self._places[kept] - oldest
        self._articles = self._articles[oldest:]
