"""Nootropia's network of weighted terms: how it scores an article and adapts to feedback."""

from collections.abc import Sequence
from itertools import compress, count, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.core.batches import batched, grouped
from shared.models.archive import Arrays, from_array, to_array
from shared.models.features.features import Features, pairs
from shared.models.popularity.nootropia.links import Links, Slots
from shared.models.sparse import Floats

# About 1 MB. Purging keeps real profiles far smaller, unless their articles share no terms.
MAX_NETWORK_TERMS = 20_000
# Changes between compactions. MAX_NETWORK_TERMS plus the terms they add must fit a 16-bit slot.
MAX_CHANGES = 500

# Marks a purged term's slot until compaction. Infinite, so that `_tax` cannot purge it again.
_PURGED = np.inf
# A weight this small counts as zero, to allow for rounding error.
_SPENT = 1e-9
_UNKNOWN = -1
# Articles scored at once, whose link matrices take 5 MB at most.
_SCORING_BATCH = 256


class WeightedTerms(NamedTuple):
    """An article's terms, weights and co-occurrences, as extracted for the network."""

    terms: list[str]
    weights: Floats
    together: NDArray[np.bool_]  # whether each of pairs(len(terms)) co-occurs


class Change(NamedTuple):
    """An article, its current feedback, and the feedback already learned for it."""

    article: WeightedTerms
    feedback: float
    learned: float = 0


class Network:
    def __init__(self) -> None:
        self._terms: list[str] = []
        self._slots: dict[str, int] = {}
        self._weights: Floats = np.zeros(0)
        self._initial_weights: Floats = np.zeros(0)
        self._frequencies: Floats = np.zeros(0)
        self._links = Links()

    def __len__(self) -> int:
        return len(self._slots)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        network = cls()
        network._append_terms(from_array(arrays["terms"]))
        network._weights = arrays["weights"]
        network._initial_weights = arrays["initial_weights"]
        network._frequencies = arrays["frequencies"]
        network._links = Links.from_arrays(arrays)
        return network

    def to_arrays(self) -> Arrays:
        return {
            "terms": to_array(self._terms),
            "weights": self._weights,
            "initial_weights": self._initial_weights,
            "frequencies": self._frequencies,
            **self._links.to_arrays(),
        }

    def weights(self) -> dict[str, float]:
        return dict(zip(self._terms, self._weights.tolist(), strict=True))

    def total_weight(self) -> float:
        return float(self._weights.sum())

    def links_among(self, terms: list[str]) -> list[tuple[str, str, float]]:
        """The links between these terms of the network, the strongest first."""
        first, second = pairs(len(terms))
        strengths = self._strengths(self._find(terms)[None])[0]
        linked = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        return [(terms[first[at]], terms[second[at]], float(strengths[at])) for at in linked]

    def score(self, articles: Sequence[Features]) -> Floats:
        """The weighted energy of each article's active terms, over the log of its length."""
        active = [
            sorted(slot for slot in map(self._slots.get, article.terms) if slot is not None)
            for article in articles
        ]
        by_size = grouped((len(slots), index) for index, slots in enumerate(active) if slots)
        scores = np.zeros(len(articles))
        for alike in by_size.values():
            for batch in batched(alike, _SCORING_BATCH):
                scores[batch] = self._activate(np.array([active[index] for index in batch]))
        lengths: Floats = np.array([max(article.length, 2) for article in articles], np.float64)
        return scores / np.log(lengths)

    def adapt(self, changes: Sequence[Change]) -> None:
        for batch in batched(changes, MAX_CHANGES):
            for change in batch:
                self._adapt_to(change)
            self._compact()

    def _activate(self, slots: Slots) -> Floats:
        """Spreads activation in many articles at once. Each row has one article's active terms."""
        rows, size = slots.shape
        first, second = pairs(size)
        links = np.zeros((rows, size, size))
        links[:, first, second] = links[:, second, first] = self._strengths(slots)

        weights = self._weights[slots]
        energies = np.ones((rows, size))
        row = np.arange(rows)
        for giver in np.argsort(weights, kind="stable").T[:-1]:
            shares = links[row, giver] * (weights > weights[row, giver, None])
            asked = shares.sum(axis=1)
            energy = energies[row, giver]
            energies += shares * (energy / np.maximum(asked, 1))[:, None]
            energies[row, giver] = energy * (1 - np.minimum(asked, 1))
        scores: Floats = (weights * energies).sum(axis=1)
        return scores

    def _strengths(self, slots: Slots) -> Floats:
        """For each pair of terms in each row: co-occurrences squared, over both frequencies."""
        first, second = pairs(slots.shape[1])
        # Links are looked up in order of slot, which keeps the search in the processor's cache.
        counts = self._links.counts(slots[:, first], slots[:, second]).astype(np.float64)
        frequencies = np.maximum(self._frequencies[slots], 1)
        strengths: Floats = counts**2 / (frequencies[:, first] * frequencies[:, second])
        return strengths

    def _adapt_to(self, change: Change) -> None:
        article, feedback, learned = change
        self._reinforce(article, feedback - learned)
        # Taking back a downvote is no reason to like an article.
        liking = max(feedback, 0) - max(learned, 0)
        if liking > 0:
            self._add_new_terms(article, liking)
            if learned <= 0:
                self._link(article)

    def _reinforce(self, article: WeightedTerms, feedback: float) -> None:
        """Moves weight from all terms to the article's known terms; negative feedback reverses."""
        slots = self._find(article.terms)
        known = slots != _UNKNOWN
        slots = slots[known]
        if not len(slots):
            return
        gains = np.maximum(feedback * article.weights[known], -self._weights[slots])
        self._weights[slots] += gains
        # Purge zero-weight terms first, or a negative tax would give them weight again.
        self._tax(gains.sum() + self._purge(slots[self._weights[slots] <= _SPENT]))

    def _tax(self, total: float) -> None:
        """Subtracts `total` evenly from all weights. Terms at zero are purged, and it repeats."""
        while total and self._slots:
            self._weights -= total / len(self._slots)
            total = self._purge(np.flatnonzero(self._weights <= _SPENT))

    def _purge(self, slots: Slots) -> float:
        """Removes the terms, and returns their total initial weight, to subtract from the rest."""
        if not len(slots):
            return 0
        for slot in slots.tolist():
            del self._slots[self._terms[slot]]
        self._weights[slots] = _PURGED
        return float(self._initial_weights[slots].sum())

    def _add_new_terms(self, article: WeightedTerms, feedback: float) -> None:
        new = self._find(article.terms) == _UNKNOWN
        if not new.any():
            return
        weights = feedback * article.weights[new]
        self._append_terms(list(compress(article.terms, new.tolist())))
        self._weights = np.concatenate([self._weights, weights])
        self._initial_weights = np.concatenate([self._initial_weights, weights])
        self._frequencies = np.concatenate([self._frequencies, np.zeros(len(weights))])

    def _link(self, article: WeightedTerms) -> None:
        slots = self._find(article.terms)
        first, second = pairs(len(slots))
        self._frequencies[slots] += 1
        self._links.add(slots[first[article.together]], slots[second[article.together]])

    def _compact(self) -> None:
        """Drops the lightest terms beyond the cap, and closes up the slots."""
        if (excess := len(self) - MAX_NETWORK_TERMS) > 0:
            self._purge(np.argsort(self._weights, kind="stable")[:excess])
        alive = self._weights != _PURGED
        self._links.compact(alive, self._weights)
        terms = list(compress(self._terms, alive.tolist()))
        self._terms, self._slots = [], {}
        self._append_terms(terms)
        self._weights = self._weights[alive]
        self._initial_weights = self._initial_weights[alive]
        self._frequencies = self._frequencies[alive]

    def _append_terms(self, terms: list[str]) -> None:
        self._slots.update(zip(terms, count(len(self._terms))))
        self._terms += terms

    def _find(self, terms: list[str]) -> Slots:
        return np.fromiter(map(self._slots.get, terms, repeat(_UNKNOWN)), np.intp, len(terms))
