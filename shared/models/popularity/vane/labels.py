"""Turns outcomes into labels: the target that vane should have predicted, and a sample weight."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.popularity.feedback import Feedback, imported_votes
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.models.sparse import Floats

# Targets are percentiles mapped onto -SPREAD to SPREAD, which gives them a variance of 1.
SPREAD = 3**0.5

# A vote count is ranked among those of this many recent voted articles.
_RECENT_VOTED = 200
# Most unvoted articles were never read, so at most this many count against each voted one.
_UNVOTED_PER_VOTED = 3.0
# Cap on a voted article's sample weight, which rises as votes get rarer and so more telling.
_RAREST_VOTE_WEIGHT = 4.0
# Prior, in unvoted articles, so that the very first upvote ranks above average.
_PRIOR_UNVOTED = 2.0
# Smoothing prior, in views without a vote, so that one view decides little.
_PRIOR_VIEWS = 2
# Sample weight of labels from the publisher's popularity counts. Halved at 50 voted articles here.
_OUTSIDE_WEIGHT = 0.5
_OUTSIDE_HALVED_AT = 50
# Once imported and outside labels total this weight, the next local vote starts a new epoch.
_BORROWED_PER_EPOCH = 300

# Each kind of count is ranked on its own scale. Outside popularity is a rank already.
_IMPORTED, _VOTES, _PER_VIEW, _OUTSIDE = range(4)
_SCALES = ("imported", "votes", "per_view")


class Labels(NamedTuple):
    """One entry per training example. A weight of 0 means that there is nothing to learn."""

    targets: Floats
    weights: Floats
    is_new: NDArray[np.bool_]
    changes: Floats  # for a correction: the target, less the one that was learned before

    def part(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        targets, weights, is_new, changes = self
        return type(self)(targets[chosen], weights[chosen], is_new[chosen], changes[chosen])

    def errors(self, predicted: Floats) -> Floats:
        return np.where(self.is_new, self.targets - predicted, self.changes)


class _Scale:
    """Ranks vote counts among recent rows of (nonzero count, that day's unvoted/voted ratio)."""

    def __init__(self, recent: Floats) -> None:
        self.recent = recent

    def add(self, counts: Floats, confidence: Floats) -> None:
        voted = counts[counts != 0]
        unvoted = np.full(len(voted), confidence[counts == 0].sum() / len(voted))
        recent = np.concatenate([self.recent, np.column_stack([voted, unvoted])])
        self.recent = recent[-max(_RECENT_VOTED, len(voted)) :]

    def rank(self, counts: Floats) -> tuple[Floats, Floats]:
        """Each count's rank from 0 to 1, and its weight."""
        voted = np.sort(self.recent[:, 0])
        unvoted = self.recent[:, 1].sum() + _PRIOR_UNVOTED
        counted = min(unvoted, _UNVOTED_PER_VOTED * max(len(voted), 1))
        below = (np.searchsorted(voted, counts) + np.searchsorted(voted, counts, "right")) / 2
        ranks = (below + counted * (np.sign(counts) + 1) / 2) / (len(voted) + counted)
        boost = min((unvoted / counted) ** 0.5, _RAREST_VOTE_WEIGHT)
        return ranks, boost * np.where(counts == 0, counted / unvoted, 1)


class Labeller:
    """Labels the articles of all categories on the same scales, so that they can be compared."""

    def __init__(self) -> None:
        self._scales = [_Scale(np.zeros((0, 2))) for _ in _SCALES]
        self._own_voted = 0.0
        self._borrowed = 0.0
        # Rises when local votes follow many imported or outside labels; profiles reset confidence.
        self.epoch = 0

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labeller = cls()
        labeller._scales = [_Scale(arrays[f"scale_{name}"]) for name in _SCALES]
        labeller._own_voted, labeller._borrowed, epoch = arrays["evidence"].tolist()
        labeller.epoch = int(epoch)
        return labeller

    def to_arrays(self) -> Arrays:
        scales = zip(_SCALES, self._scales, strict=True)
        return {
            "evidence": np.array([self._own_voted, self._borrowed, self.epoch], np.float64),
            **{f"scale_{name}": scale.recent for name, scale in scales},
        }

    def label(self, examples: Sequence[TrainingExample], feedback: Feedback) -> Labels:
        """Labels one day's examples and updates the scales. If all weights are 0, none changed."""
        counts, confidence = _counts_of([example.outcome for example in examples], feedback)
        old_counts, old_confidence = _counts_of([example.learned for example in examples], feedback)
        # An article last learned as unvoted counts as new: that label is too weak to need undoing.
        is_new = ~(old_counts.any(axis=0) | (old_confidence[_OUTSIDE] > 0))
        is_first = np.array([example.learned is None for example in examples], np.bool_)
        has_changed = is_first | (old_confidence != confidence).any(axis=0)
        has_changed |= (old_counts != counts).any(axis=0)

        for kind, scale in enumerate(self._scales):
            added = (confidence[kind] > 0) & has_changed & (old_counts[kind] == 0)
            if counts[kind, added].any():
                scale.add(counts[kind, added], confidence[kind, added])
            else:  # a day without votes says nothing of its unvoted articles
                confidence[kind, is_new] = 0
        # For an article that still has no vote, only the views since it was last learned count.
        confidence[_PER_VIEW] -= old_confidence[_PER_VIEW] * (is_new & (counts[_PER_VIEW] == 0))

        targets, weights = self._combine(counts, np.maximum(confidence, 0))
        old_targets, old_weights = self._combine(old_counts, old_confidence)
        changes = targets - old_targets
        weights = np.where(is_new, weights, np.maximum(weights, old_weights) * (changes != 0))
        weights *= has_changed
        own = counts[[_VOTES, _PER_VIEW]].any(axis=0) & (weights > 0)
        borrowed = confidence[[_IMPORTED, _OUTSIDE]].any(axis=0) & ~own
        self._own_voted += int(own.sum())
        self._borrowed += float(weights[borrowed].sum())
        if own.any() and self._borrowed >= _BORROWED_PER_EPOCH:
            self.epoch += 1
            self._borrowed = 0
        return Labels(targets, weights, is_new, changes)

    def _combine(self, counts: Floats, confidence: Floats) -> tuple[Floats, Floats]:
        ranks, weights = counts.copy(), confidence.copy()
        weights[_OUTSIDE] *= _OUTSIDE_WEIGHT / (1 + self._own_voted / _OUTSIDE_HALVED_AT)
        for kind, scale in enumerate(self._scales):
            if weights[kind].any():
                ranks[kind], scale_weights = scale.rank(counts[kind])
                weights[kind] *= scale_weights
        total = weights.sum(axis=0)
        centred = ((2 * ranks - 1) * weights).sum(axis=0)
        return SPREAD * centred / np.where(total > 0, total, 1), total


def _counts_of(outcomes: Sequence[Outcome | None], feedback: Feedback) -> tuple[Floats, Floats]:
    """Each kind of count in each outcome, and the confidence in it, from 0 (absent) to 1."""
    counts, confidence = np.zeros((2, _OUTSIDE + 1, len(outcomes)))
    for index, outcome in enumerate(outcomes):
        if outcome is None:
            continue
        tally, history, seen, outside, _ = outcome
        votes = tally.weighted
        if history:
            counts[_IMPORTED, index] = imported_votes(history, feedback)
            confidence[_IMPORTED, index] = 1
        if outside is not None:
            counts[_OUTSIDE, index], confidence[_OUTSIDE, index] = outside, 1
        if seen is None:
            counts[_VOTES, index], confidence[_VOTES, index] = votes, bool(votes or not history)
        else:
            views = max(seen, abs(votes))
            counts[_PER_VIEW, index] = votes / (views + _PRIOR_VIEWS)
            confidence[_PER_VIEW, index] = 1 if votes else views / (views + _PRIOR_VIEWS)
    return counts, confidence
