"""The articles that personal lists are made from, laid out as arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

from shared.core.records import Listing, category_key
from shared.models.categories.examples import Example, Matrix
from shared.models.categories.naive_bayes import NaiveBayes
from shared.models.reader.events import CACHED_ARTICLES, article_terms
from shared.models.reader.term_profile import Weights, rank_weights

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.intp]


class Candidates:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        self.ids = np.array([one.article.id for one in listings], object)
        self.place_of = {one.article.id: place for place, one in enumerate(listings)}
        self.listed_at = np.array([one.article.listed_at for one in listings], np.int64)
        self.arrived_at = np.array([one.article.arrived_at for one in listings], np.int64)
        self.predicted = np.array([one.predicted for one in listings], np.float64)
        self.breaking = np.array([one.breaking for one in listings], np.bool_)
        self.categories = Labels(category_key(one.article.category) for one in listings)
        self.sources = Labels(one.article.source or "" for one in listings)

        self._vectors = [_vector(one.article.title, one.article.summary) for one in listings]
        self._column_of = dict(zip(dict.fromkeys(chain.from_iterable(self._vectors)), count()))
        counts = Matrix.of(self._vectors, self._column_of)
        self._rarest = math.log(1 + len(listings))
        self._rarity = np.log(1 + len(listings) / np.bincount(counts.columns))
        values = counts.values * self._rarity[counts.columns]
        lengths = np.sqrt(np.bincount(counts.rows, values**2, len(listings)))
        self._unit_vectors = counts._replace(values=values / lengths[counts.rows])

    def __len__(self) -> int:
        return len(self.listings)

    def among(self, ids: Iterable[str]) -> Flags:
        flags = np.zeros(len(self) + 1, np.bool_)
        flags[np.fromiter(map(self.place_of.get, ids, repeat(-1)), np.intp)] = True
        return flags[:-1]

    def cosines(self, profile: Mapping[str, float]) -> Floats:
        """Formula 4 of the two-stage filter's paper, with each term weighted by its rarity."""
        if not any(profile.values()):
            return np.zeros(len(self))
        columns = np.fromiter(map(self._column_of.get, profile, repeat(-1)), np.intp)
        rarity = np.append(self._rarity, self._rarest)
        weights = np.fromiter(profile.values(), np.float64) * rarity[columns]
        dense = np.zeros(len(rarity))
        dense[columns] = weights
        return self._unit_vectors.times(dense) / (float(np.linalg.norm(weights)) or 1)

    def matching_terms(self, place: int, profile: Mapping[str, float]) -> list[str]:
        """The article's terms that raise its cosine, the strongest first."""
        strengths = {
            term: weight * profile[term] * self._rarity[self._column_of[term]] ** 2
            for term, weight in self._vectors[place].items()
            if profile.get(term, 0) > 0
        }
        return sorted(strengths, key=strengths.__getitem__, reverse=True)

    def on_topics(self, topics: Sequence[str]) -> Flags:
        """The filter's first stage: whether Naive Bayes puts an article in one of the topics."""
        return self._classified.look_up(dict.fromkeys(topics, 1)) > 0

    @cached_property
    def _classified(self) -> "Labels":
        # Trained on these very articles, so the topic model follows the news.
        names = (category_key(one.article.category) for one in self.listings)
        model = NaiveBayes.train(map(Example, self._vectors, names))
        return Labels(model.classify(self._vectors))


class Labels:
    """A name for each article, from a few that repeat."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._numbers: dict[str, int] = {}
        numbered = (self._numbers.setdefault(label, len(self._numbers)) for label in labels)
        self._of_article = np.fromiter(numbered, np.intp)

    def look_up(self, weights: Mapping[str, float]) -> Floats:
        return np.fromiter(map(weights.get, self._numbers, repeat(0)), np.float64)[self._of_article]


@lru_cache(CACHED_ARTICLES)
def _vector(title: str, summary: str) -> Weights:
    return rank_weights(article_terms(title, summary))
