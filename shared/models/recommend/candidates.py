"""The articles that personal lists are made from, laid out as arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count
from zlib import crc32

import numpy as np

from shared.core.records import Listing, category_key
from shared.models.categories.classifier import Example
from shared.models.categories.naive_bayes import NaiveBayes
from shared.models.reader.events import CACHED_ARTICLES, article_terms
from shared.models.reader.term_profile import Weights, rank_weights
from shared.models.sparse import Flags, Floats, SparseMatrix, indexes_of


class Candidates:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        articles = [listing.article for listing in listings]
        self.ids = np.array([article.id for article in articles], object)
        self.place_of = {article.id: place for place, article in enumerate(articles)}
        self.listed_at = np.array([article.listed_at for article in articles], np.int64)
        self.arrived_at = np.array([article.arrived_at for article in articles], np.int64)
        self.predicted = np.array([listing.predicted for listing in listings], np.float64)
        self.breaking = np.array([listing.breaking for listing in listings], np.bool_)
        self.categories = Categorical(category_key(article.category) for article in articles)
        self.sources = Categorical(article.source or "" for article in articles)
        self.stories = Categorical(listing.story for listing in listings)
        # The indexes of a random quarter, which hardly changes from one board to the next.
        shuffled = np.argsort([crc32(article.id.encode()) for article in articles], kind="stable")
        self.sample = shuffled[: len(articles) // 4]

        self._vectors = [_vector(article.title, article.summary) for article in articles]
        self._column_of = dict(zip(dict.fromkeys(chain.from_iterable(self._vectors)), count()))
        counts = SparseMatrix.of(self._vectors, self._column_of)
        idf = np.log(1 + len(listings) / np.bincount(counts.columns))
        # The extra last element is for terms that no candidate has, which count as the rarest.
        self._idf = np.append(idf, math.log(1 + len(listings)))
        self._unit_vectors = counts.tf_idf(self._idf)

    def __len__(self) -> int:
        return len(self.listings)

    def among(self, ids: Iterable[str]) -> Flags:
        flags = np.zeros(len(self) + 1, np.bool_)
        flags[indexes_of(ids, self.place_of)] = True
        return flags[:-1]

    def stories_of(self, ids: Iterable[str]) -> set[str]:
        return {self.listings[self.place_of[id_]].story for id_ in ids if id_ in self.place_of}

    def cosines(self, terms: Mapping[str, float]) -> Floats:
        """Each article's cosine with a reader's terms: formula 4 of Fei et al., weighted by idf."""
        if not any(terms.values()):
            return np.zeros(len(self))
        columns = indexes_of(terms, self._column_of)
        weights = np.fromiter(terms.values(), np.float64) * self._idf[columns]
        dense = np.zeros(len(self._idf))
        dense[columns] = weights
        return self._unit_vectors.dot(dense) / (float(np.linalg.norm(weights)) or 1)

    def matching_terms(self, place: int, terms: Mapping[str, float]) -> list[str]:
        """The article's terms that raise its cosine, the strongest first."""
        strengths = {
            term: weight * terms[term] * self._idf[self._column_of[term]] ** 2
            for term, weight in self._vectors[place].items()
            if terms.get(term, 0) > 0
        }
        return sorted(strengths, key=strengths.__getitem__, reverse=True)

    def on_topic(self, categories: Sequence[str]) -> Flags:
        """Whether each article is filed in these categories, or Naive Bayes puts it there."""
        chosen = dict.fromkeys(categories, 1)
        return self.categories.look_up(chosen) + self._classified.look_up(chosen) > 0

    @cached_property
    def _classified(self) -> "Categorical":
        # Trained on the candidates themselves, so that it keeps up with the news.
        names = (category_key(listing.article.category) for listing in self.listings)
        model = NaiveBayes.train(map(Example, self._vectors, names))
        return Categorical(model.classify(self._vectors))


class Categorical:
    """A column of repeating names, held as codes so that each distinct name is looked up once."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._numbers: dict[str, int] = {}
        numbered = (self._numbers.setdefault(label, len(self._numbers)) for label in labels)
        self._of_article = np.fromiter(numbered, np.intp)

    def look_up(self, weights: Mapping[str, float]) -> Floats:
        by_number = np.zeros(len(self._numbers) + 1)
        by_number[indexes_of(weights, self._numbers)] = [*weights.values()]
        return by_number[self._of_article]


@lru_cache(CACHED_ARTICLES)
def _vector(title: str, summary: str) -> Weights:
    return rank_weights(article_terms(title, summary))
