"""Kernel ridge regression over articles' features, for learning from a few labels.

It is the mean of a Gaussian process (Rasmussen and Williams, Gaussian Processes for Machine
Learning, 2.2), fitted exactly, so a new label counts in full at once.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shared.core.ragged import Integers, changes
from shared.core.times import DAY
from shared.models.features.embedding import Embeddings, unit_rows, unpack_embeddings
from shared.models.features.features import BYTE_MAX, Features
from shared.models.sparse import Floats, InvertedIndex, group_sums, unit_length

# Fitting takes cubic time and square memory: for this many, about 0.1 s and 30 MB.
MAX_EXAMPLES = 800

# Suggested labels. A weight is the inverse of a label's noise. A downvote says less about a subject
# than an upvote, and a skipped article less again. One that was only seen says least: the reader
# may have stopped choosing by then. docs/methods/few-votes.md has the data behind the constants.
UPVOTE, DOWNVOTE, VOTE_WEIGHT = 1.0, -0.3, 3.0
PASSED_OVER, SKIPPED_WEIGHT, SEEN_WEIGHT = 0.0, 1.5, 0.1

# The embeddings' share of a similarity; the terms have the rest.
_EMBEDDING_SHARE = 0.4
# The embeddings' similarity is exp(sharpness * (cosine - 1)). Centring lowers the cosines.
_SHARPNESS, _CENTRED_SHARPNESS = 3.0, 2.0
# An embedding is smoothed with this many examples, whose mean is this long beside its own 1.
_NEIGHBOURS, _SMOOTHING = 15, 2.0
# Added to the neighbours' total weight, so that an article that resembles none stays where it is.
_NO_NEIGHBOUR = 0.3
# An example this similar is the article itself or a copy, which adds nothing to it.
_COPY = 0.95
# Smoothing prior, in examples, so that the first few are not taken for what all news shares.
_PRIOR_EXAMPLES = 20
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
        self._smoother = _Smoother(self._examples)
        by_terms = self._stacked(map(self._examples.term_cosines, self._examples.batches()))
        self._smoothed = self._smoother.smoothed(self._examples, by_terms)
        covariance = self._kernel(self._examples, by_terms, self._smoothed) + noise
        self._inverse: Floats = np.linalg.inv(covariance).astype(np.float64, copy=False)
        self._duals: Floats = self._inverse @ self._targets

    def predict(self, articles: Sequence[Features]) -> Floats:
        scores = [(block * self._duals).sum(axis=1) for block in self._covariances(articles)]
        return np.concatenate([np.zeros(0), *scores])

    def leave_one_out(self) -> Floats:
        """Each example's score from the other examples alone (Rasmussen and Williams, 5.12)."""
        scores: Floats = self._targets - self._duals / self._inverse.diagonal()
        return scores

    def similarities(self, articles: Sequence[Features]) -> Floats:
        """Direct similarities, from 0 to about 1: a row for each article, a column per example."""
        return self._stacked(map(self._examples.similarities, _Vectors(articles).batches()))

    def covariances(self, articles: Sequence[Features]) -> Floats:
        """The kernel itself, in the same shape: the similarities once embeddings are smoothed."""
        return self._stacked(self._covariances(articles))

    def supports(
        self, articles: Sequence[Features], limit: int, *, without: int | None = None
    ) -> list[list[Support]]:
        """For each article, the examples whose labels moved its score most, the largest first.

        The effects of all examples add up to the score. `without` is an example to leave out.
        """
        effects = self.covariances(articles) @ self._inverse_without(without) * self._targets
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

    def _covariances(self, articles: Sequence[Features]) -> Iterator[Floats]:
        for batch in _Vectors(articles).batches():
            by_terms = self._examples.term_cosines(batch)
            yield self._kernel(batch, by_terms, self._smoother.smoothed(batch, by_terms))

    def _kernel(self, articles: "_Vectors", by_terms: Floats, smoothed: Embeddings) -> Floats:
        by_embedding = _radial(smoothed, self._smoothed, _CENTRED_SHARPNESS)
        content = self._examples.content(articles, by_terms, by_embedding)
        return self._examples.in_context(articles, content)

    def _stacked(self, blocks: Iterable[Floats]) -> Floats:
        return np.concatenate([np.zeros((0, len(self._targets))), *blocks])


def pairwise_similarities(articles: Sequence[Features]) -> Floats:
    """The direct similarity between every two of a few hundred articles at most."""
    vectors = _Vectors(articles)
    return vectors.similarities(vectors)


class _Smoother:
    """Centres an embedding, and moves it towards those of the examples most like the article.

    What several articles on a subject have in common is the subject, so a vote reaches more of it.
    No label is used, and the examples that were passed over serve as well as the voted ones.
    """

    def __init__(self, examples: "_Vectors") -> None:
        self._examples = examples
        count = int(examples.is_embedded.sum())
        self._centre = examples.embeddings.sum(axis=0) / (count + _PRIOR_EXAMPLES)
        self._neighbours = self._centred(examples)

    def smoothed(self, articles: "_Vectors", by_terms: Floats) -> Embeddings:
        """`by_terms` has the articles' term cosines with the examples."""
        centred = self._centred(articles)
        if self._examples.count <= _NEIGHBOURS:
            return centred
        by_embedding = _radial(centred, self._neighbours, _CENTRED_SHARPNESS)
        content = self._examples.content(articles, by_terms, by_embedding).astype(np.float32)
        content[content > _COPY] = 0
        # A neighbour weighs its lead over the first example that is left out, so ties are harmless.
        left_out = np.partition(content, -_NEIGHBOURS - 1, axis=1)[:, [-_NEIGHBOURS - 1]]
        weights = np.maximum(content - left_out, 0)
        weights /= weights.sum(axis=1, keepdims=True) + _NO_NEIGHBOUR
        moved = centred + _SMOOTHING * (_on_grid(weights) @ self._neighbours)
        return _on_grid(unit_rows(moved))

    def _centred(self, articles: "_Vectors") -> Embeddings:
        centred = (articles.embeddings - self._centre) * articles.is_embedded[:, None]
        return _on_grid(unit_rows(centred))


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
        self.embeddings = _on_grid(embeddings)
        self.is_embedded = np.asarray(embeddings.any(axis=1))
        self.sources = _hashes([article.source for article in articles])
        self.categories = _hashes([article.category for article in articles])

    def batches(self) -> Iterator[Self]:
        for first in range(0, self.count, _BATCH):
            articles = slice(first, first + _BATCH)
            terms = slice(*self.rows.searchsorted([first, first + _BATCH]))
            batch = copy(self)
            vars(batch).pop("_index", None)
            batch.rows = self.rows[terms] - first
            batch.keys, batch.weights = self.keys[terms], self.weights[terms]
            batch.embeddings = self.embeddings[articles]
            batch.times, batch.is_embedded = self.times[articles], self.is_embedded[articles]
            batch.sources, batch.categories = self.sources[articles], self.categories[articles]
            batch.count = len(batch.times)
            yield batch

    def similarities(self, others: "_Vectors") -> Floats:
        by_embedding = _radial(others.embeddings, self.embeddings, _SHARPNESS)
        content = self.content(others, self.term_cosines(others), by_embedding)
        return self.in_context(others, content)

    def term_cosines(self, others: "_Vectors") -> Floats:
        terms, columns, products = self.match(others)
        cells = others.rows[terms] * self.count + columns
        shape = others.count, self.count
        return group_sums(cells, products, others.count * self.count).reshape(shape)

    def content(self, others: "_Vectors", by_terms: Floats, by_embedding: Embeddings) -> Floats:
        embedded_part = _EMBEDDING_SHARE * by_embedding
        embedded_part[~others.is_embedded] = embedded_part[:, ~self.is_embedded] = 0
        content = self.term_share(others)
        content *= by_terms
        content += embedded_part
        return content

    def in_context(self, others: "_Vectors", content: Floats) -> Floats:
        """Adjusts the similarities of content for the articles' sources, categories and times."""
        same_source = np.equal.outer(others.sources, self.sources) & (self.sources != 0)
        same_category = np.equal.outer(others.categories, self.categories)
        similarities = self.closeness(others)
        similarities *= content
        similarities += _SAME_ORIGIN * np.add(same_source, same_category, dtype=np.uint8)
        return similarities

    def term_share(self, others: "_Vectors") -> Floats:
        """Between two articles that have no embedding, the terms take its share."""
        shares = np.full((others.count, self.count), 1 - _EMBEDDING_SHARE)
        shares[np.ix_(~others.is_embedded, ~self.is_embedded)] = 1
        return shares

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
        keys, bounds, index = self._index
        at = keys[:-1].searchsorted(others.keys)
        starts, ends = bounds[at], bounds[at + (keys[at] == others.keys)]
        counts, rows, products = index.match(starts, ends, others.weights, len(self.keys))
        return np.repeat(np.arange(len(counts)), counts), rows, products

    @cached_property
    def _index(self) -> tuple[Integers, NDArray[np.intp], InvertedIndex]:
        """The distinct keys, then -1, which no string hashes to; where their postings start."""
        order = self.keys.argsort(kind="stable")
        starts = np.flatnonzero(changes(self.keys[order]))
        index = InvertedIndex(self.rows[order], self.weights[order])
        return np.append(self.keys[order[starts]], -1), np.append(starts, len(order)), index


def _radial(rows: Embeddings, columns: Embeddings, sharpness: float) -> Embeddings:
    """The radial basis function kernel, for vectors of unit length."""
    similarities: Embeddings = np.exp(sharpness * (rows @ columns.T - 1))
    return similarities


def _on_grid(values: Embeddings) -> Embeddings:
    return (np.rint(values * _GRID) / _GRID).astype(values.dtype, copy=False)


def _hashes(names: Sequence[str]) -> NDArray[np.int64]:
    """For comparing within one process, in which a string keeps its hash. "" hashes to 0."""
    return np.fromiter(map(hash, names), np.int64, len(names))
