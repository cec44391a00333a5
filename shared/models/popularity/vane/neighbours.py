"""How the past articles most like a new one did."""

from collections.abc import Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.features.features import Features
from shared.models.popularity.percentiles import Floats
from shared.models.popularity.vane.hashed_features import HashedFeatures, Indexes, Kind
from shared.models.popularity.vane.labels import Labels

# About 1 MB.
MAX_ARTICLES = 10_000
# Only a term's latest articles are compared, which bounds the cost of a common term.
_LATEST = 120
# Similarity is raised to each power. The prior is the likeness at which neighbours count half.
_POWERS_AND_PRIORS = ((2.5, 0.5), (4, 0.2))
SIGNALS = 2 * len(_POWERS_AND_PRIORS) + 1

_ARTICLE = np.dtype([("id", "<u4"), ("target", "<f4"), ("error", "<f4"), ("weight", "<f4")])


class Vectors(NamedTuple):
    """Articles' leading terms, as vectors of unit length."""

    ids: NDArray[np.uint32]
    rows: Indexes
    keys: NDArray[np.uint32]
    values: Floats

    @classmethod
    def of(cls, articles: Sequence[Features], clues: HashedFeatures) -> Self:
        terms = clues.where(clues.kinds <= Kind.TEXT_TERM)
        leading = np.frombuffer(b"".join(article.leading for article in articles), np.uint8)
        rows = np.repeat(np.arange(len(articles)), [len(article.leading) for article in articles])
        places = np.searchsorted(terms.rows, rows) + leading
        values = terms.values[places] ** 2
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        ids = [crc32(f"{one.time} {one.title} {one.address}".encode()) for one in articles]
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
        found = cls()
        found._articles, found._keys = arrays["past_articles"], arrays["past_keys"]
        found._places, found._values = arrays["past_places"], arrays["past_values"]
        return found

    def to_arrays(self) -> Arrays:
        return {
            "past_articles": self._articles,
            "past_keys": self._keys,
            "past_places": self._places,
            "past_values": self._values,
        }

    def signals(self, vectors: Vectors) -> Floats:
        """The neighbours' mean popularity and mean surprise, and how alike the closest are."""
        rows, places, similarities = self._compare(vectors)
        past, count = self._articles.take(places), len(vectors.ids)
        signals = []
        for power, prior in _POWERS_AND_PRIORS:
            likeness = similarities**power * past["weight"]
            total = np.bincount(rows, likeness, count) + prior
            signals += [
                np.bincount(rows, likeness * past[name], count) / total
                for name in ("target", "error")
            ]
        return np.column_stack([*signals, 1 - prior / total])

    def learn(self, vectors: Vectors, verdicts: Labels, errors: Floats) -> None:
        for at in np.flatnonzero(~verdicts.is_new):
            same = self._articles["id"] == vectors.ids[at]
            self._articles["target"][same] = verdicts.targets[at]
            self._articles["error"][same] += verdicts.changes[at]

        new = np.zeros(len(vectors.ids), _ARTICLE)
        new["id"], new["target"], new["error"] = vectors.ids, verdicts.targets, errors
        new["weight"] = verdicts.weights
        places = len(self._articles) + np.cumsum(verdicts.is_new) - 1
        order = np.argsort(vectors.keys, kind="stable")
        order = order[verdicts.is_new[vectors.rows[order]]]
        before = np.searchsorted(self._keys, vectors.keys[order], "right")
        self._keys = np.insert(self._keys, before, vectors.keys[order])
        self._places = np.insert(self._places, before, places[vectors.rows[order]])
        self._values = np.insert(self._values, before, vectors.values[order])
        self._articles = np.concatenate([self._articles, new[verdicts.is_new]])
        if len(self._articles) > MAX_ARTICLES:
            self._forget(len(self._articles) - MAX_ARTICLES * 19 // 20)

    def _compare(self, vectors: Vectors) -> tuple[Indexes, Indexes, Floats]:
        """The cosine of each article and each past one that shares a term with it."""
        ends = np.searchsorted(self._keys, vectors.keys, "right")
        sizes = np.minimum(ends - np.searchsorted(self._keys, vectors.keys), _LATEST)
        matches = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        cells = np.repeat(vectors.rows, sizes) * MAX_ARTICLES + self._places[matches]
        pairs, pair_of_match = np.unique(cells, return_inverse=True)
        products = np.repeat(vectors.values, sizes) * self._values[matches]
        rows, places = np.divmod(pairs, MAX_ARTICLES)
        return rows, places, np.bincount(pair_of_match, products).astype(np.float64)

    def _forget(self, oldest: int) -> None:
        kept = self._places >= oldest
        self._keys, self._values = self._keys[kept], self._values[kept]
        self._places = self._places[kept] - oldest
        self._articles = self._articles[oldest:]
