"""Kernel ridge regression over articles' features, for learning from a few labels.

It is the mean of a Gaussian process (Rasmussen and Williams, Gaussian Processes for Machine
Learning, 2.2), fitted exactly, so a new label counts in full at once.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shared.core.batches import batched
from shared.core.times import DAY
from shared.models.features.embedding import unpack_embeddings
from shared.models.features.features import BYTE_MAX, Features
from shared.models.sparse import Floats, InvertedIndex, group_sums, unit_length

# Fitting takes cubic time and square memory: for this many, about 0.1 s and 30 MB.
MAX_EXAMPLES = 800

# Suggested labels. A weight is the inverse of a label's noise. A downvote says less about a subject
# than an upvote, and an article that was passed over says least. docs/methods/few-votes.md has
# the data that these and the kernel's constants were chosen on.
UPVOTE, DOWNVOTE, VOTE_WEIGHT = 1.0, -0.3, 3.0
PASSED_OVER, PASSED_OVER_WEIGHT = 0.0, 1.5

# The embeddings' share of a similarity; the terms have the rest.
_EMBEDDING_SHARE = 0.4
# The embeddings' similarity is exp(_SHARPNESS * (cosine - 1)).
_SHARPNESS = 3.0
# The factor on the similarity of articles in different categories.
_ACROSS_CATEGORIES = 0.7
# Added for articles of one source, and again for those of one category.
_SAME_ORIGIN = 0.02
# Under drift, this share of a similarity lasts, and the rest falls by 1/e in _DRIFT_TIME.
_LASTING = 0.3
_DRIFT_TIME = 7 * DAY
_MIN_IDF = 0.05
# Embeddings are rounded to this grid, on which single-precision dot products are exact. A score
# is then the same whatever else is in its batch.
_GRID = 2**11
# Articles compared at once, which bounds memory when all share their terms.
_BATCH = 64


class Support(NamedTuple):
    """An example that a score rests on."""

    example: int  # its index
    effect: float  # how far its label moved the score


class KernelRidge:
    """Scores articles by their similarity to labelled ones. Unfamiliar articles score near 0."""

    def __init__(
        self,
        examples: Sequence[Features],
        targets: ArrayLike,
        weights: ArrayLike,
        *,
        drifts: bool = False,
    ) -> None:
        """Each example has a target and a weight above 0. The caller chooses which to keep.

        With `drifts`, articles far apart in time are less alike, so new labels overrule old ones.
        """
        if len(examples) > MAX_EXAMPLES:
            raise ValueError(f"Kernel ridge takes at most {MAX_EXAMPLES} examples.")
        self._examples = _Vectors(examples, drifts)
        self._targets = np.asarray(targets, np.float64)
        noise = np.diag(1 / np.asarray(weights, np.float64))
        covariance = self.similarities(examples) + noise
        self._inverse: Floats = np.linalg.inv(covariance).astype(np.float64, copy=False)
        self._duals: Floats = self._inverse @ self._targets

    def predict(self, articles: Sequence[Features]) -> Floats:
        scores = [(block * self._duals).sum(axis=1) for block in self._compare(articles)]
        return np.concatenate([np.zeros(0), *scores])

    def leave_one_out(self) -> Floats:
        """Each example's score from the other examples alone (Rasmussen and Williams, 5.12)."""
        scores: Floats = self._targets - self._duals / self._inverse.diagonal()
        return scores

    def similarities(self, articles: Sequence[Features]) -> Floats:
        """A row for each article and a column for each example, from 0 to about 1."""
        return np.concatenate([np.zeros((0, len(self._targets))), *self._compare(articles)])

    def supports(
        self, articles: Sequence[Features], limit: int, *, without: int | None = None
    ) -> list[list[Support]]:
        """For each article, the examples whose labels moved its score most, the largest first.

        The effects of all examples add up to the score. `without` is an example to leave out.
        """
        effects = self.similarities(articles) @ self._inverse_without(without) * self._targets
        largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :limit].tolist()
        return [
            [Support(example, float(row[example])) for example in examples if row[example]]
            for row, examples in zip(effects, largest, strict=True)
        ]

    def term_effects(self, article: Features, *, without: int | None = None) -> Floats:
        """What each of the article's terms adds to its score. The rest is not due to any term."""
        vectors = _Vectors([article])
        terms, examples, products = self._examples.match(vectors)
        duals = self._inverse_without(without) @ self._targets
        [factors] = self._examples.term_share(vectors) * self._examples.closeness(vectors)
        return group_sums(terms, products * (duals * factors)[examples], len(article.terms))

    def _inverse_without(self, example: int | None) -> Floats:
        if example is None:
            return self._inverse
        column = self._inverse[example]
        inverse: Floats = self._inverse - np.outer(column, column / column[example])
        inverse[example] = inverse[:, example] = 0
        return inverse

    def _compare(self, articles: Sequence[Features]) -> Iterator[Floats]:
        return (self._examples.similarities(_Vectors(batch)) for batch in batched(articles, _BATCH))


def pairwise_similarities(articles: Sequence[Features]) -> Floats:
    """The kernel between every two of a few hundred articles at most."""
    vectors = _Vectors(articles)
    return vectors.similarities(vectors)


class _Vectors:
    """Articles as arrays. Each comparison gives a row for each of `others`, a column for these."""

    def __init__(self, articles: Sequence[Features], drifts: bool = False) -> None:
        self.count, self.drifts = len(articles), drifts
        self.times = np.array([article.time for article in articles], np.float64)
        self.rows = np.repeat(np.arange(self.count), [len(article.terms) for article in articles])
        self.keys = _hashes([*chain.from_iterable(article.terms for article in articles)])
        counts = np.frombuffer(b"".join(article.counts for article in articles), np.uint8)
        idfs = np.frombuffer(b"".join(article.rarities for article in articles), np.uint8)
        weights = np.sqrt(counts, dtype=np.float64) * (idfs / BYTE_MAX + _MIN_IDF)
        self.weights = unit_length(self.rows, weights)
        embeddings = unpack_embeddings([article.embedding for article in articles])
        self.embeddings = np.rint(embeddings * _GRID) / _GRID
        self.is_embedded = embeddings.any(axis=1)
        self.sources = _hashes([article.source for article in articles])
        self.categories = _hashes([article.category for article in articles])

    def similarities(self, others: "_Vectors") -> Floats:
        terms, columns, products = self.match(others)
        cells = others.rows[terms] * self.count + columns
        shape = others.count, self.count
        by_terms = group_sums(cells, products, others.count * self.count).reshape(shape)
        by_embedding = np.exp(_SHARPNESS * (others.embeddings @ self.embeddings.T - 1))
        by_embedding *= _EMBEDDING_SHARE * np.outer(others.is_embedded, self.is_embedded)
        content = by_terms * self.term_share(others) + by_embedding
        same_source = np.equal.outer(others.sources, self.sources) & (self.sources != 0)
        same_category = np.equal.outer(others.categories, self.categories)
        origin = _SAME_ORIGIN * same_source + _SAME_ORIGIN * same_category
        similarities: Floats = content * self.closeness(others) + origin
        return similarities

    def term_share(self, others: "_Vectors") -> Floats:
        """Between two articles that have no embedding, the terms take its share."""
        return np.where(np.outer(~others.is_embedded, ~self.is_embedded), 1, 1 - _EMBEDDING_SHARE)

    def closeness(self, others: "_Vectors") -> Floats:
        """The factor on the similarity of content, for articles apart in category or in time."""
        same_category = np.equal.outer(others.categories, self.categories)
        factors = np.where(same_category, 1, _ACROSS_CATEGORIES)
        if self.drifts:
            apart = np.abs(np.subtract.outer(others.times, self.times))
            factors *= _LASTING + (1 - _LASTING) * np.exp(-apart / _DRIFT_TIME)
        return factors

    def match(self, others: "_Vectors") -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        """For each shared term: its place in `others`, the row here, and the weights' product."""
        keys, index = self._index
        starts, ends = keys.searchsorted(others.keys), keys.searchsorted(others.keys, "right")
        counts, rows, products = index.match(starts, ends, others.weights, len(keys))
        return np.repeat(np.arange(len(counts)), counts), rows, products

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint32], InvertedIndex]:
        order = self.keys.argsort(kind="stable")
        return self.keys[order], InvertedIndex(self.rows[order], self.weights[order])


def _hashes(names: Sequence[str]) -> NDArray[np.uint32]:
    """The empty name hashes to 0."""
    return np.fromiter(map(crc32, map(str.encode, names)), np.uint32, len(names))
