"""From an article's outcome to what vane should have predicted, and how much that counts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.popularity.feedback import Feedback, imported_votes
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.models.popularity.percentiles import Floats

# Percentiles are spread evenly. From -SPREAD to SPREAD, they have a variance of 1.
SPREAD = 3**0.5

# Popularity is relative to so many recent articles with votes.
_RECENT_VOTED = 200
# Most unvoted articles were never read, so at most so many count against each voted one.
_UNVOTED_PER_VOTED = 3.0
# Where votes are rare each is deliberate, and counts as up to so many articles.
_RAREST_VOTE_WEIGHT = 4.0
# Unvoted articles that every scale starts with, so that the very first upvote is good news.
_PRIOR_UNVOTED = 2.0
# Views without a vote that every article starts with, so that one view decides little.
_PRIOR_VIEWS = 2
# Another audience's opinion counts half, and half of that after so many voted articles of our own.
_OUTSIDE_WEIGHT = 0.5
_OUTSIDE_HALVED_AT = 50
# Lessons from history and from outside after which the community's own must be given room.
_BORROWED_ENOUGH = 300

# Counts that cannot be compared are ranked apart. The last needs no ranking.
_IMPORTED, _VOTES, _PER_VIEW, _OUTSIDE = range(4)
_SCALES = ("imported", "votes", "per_view")


class Labels(NamedTuple):
    """For each lesson. Percentiles are scaled by SPREAD, and a weight of 0 teaches nothing."""

    targets: Floats
    weights: Floats
    is_new: NDArray[np.bool_]
    changes: Floats  # from the target that was learned before, where it is not new

    def part(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        targets, weights, is_new, changes = self
        return type(self)(targets[chosen], weights[chosen], is_new[chosen], changes[chosen])

    def errors(self, predicted: Floats) -> Floats:
        return np.where(self.is_new, self.targets - predicted, self.changes)


class _Scale:
    """Recent counts other than 0, each with its share of its day's unvoted articles."""

    def __init__(self, recent: Floats) -> None:
        self.recent = recent

    def note(self, counts: Floats, sureness: Floats) -> None:
        voted = counts[counts != 0]
        unvoted = np.full(len(voted), sureness[counts == 0].sum() / len(voted))
        recent = np.concatenate([self.recent, np.column_stack([voted, unvoted])])
        self.recent = recent[-max(_RECENT_VOTED, len(voted)) :]

    def judge(self, counts: Floats) -> tuple[Floats, Floats]:
        """Each count's rank from 0 to 1, and its weight."""
        voted = np.sort(self.recent[:, 0])
        unvoted = self.recent[:, 1].sum() + _PRIOR_UNVOTED
        counted = min(unvoted, _UNVOTED_PER_VOTED * max(len(voted), 1))
        below = (np.searchsorted(voted, counts) + np.searchsorted(voted, counts, "right")) / 2
        ranks = (below + counted * (np.sign(counts) + 1) / 2) / (len(voted) + counted)
        boost = min((unvoted / counted) ** 0.5, _RAREST_VOTE_WEIGHT)
        return ranks, boost * np.where(counts == 0, counted / unvoted, 1)


class Labeller:
    """Always for all categories at once, so that their articles can be compared."""

    def __init__(self) -> None:
        self._scales = [_Scale(np.zeros((0, 2))) for _ in _SCALES]
        self._own_voted = 0.0
        self._borrowed = 0.0
        # Goes up when the community's own votes follow much that was learned from others'.
        self.era = 0

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        evidence = cls()
        evidence._scales = [_Scale(arrays[f"scale_{name}"]) for name in _SCALES]
        evidence._own_voted, evidence._borrowed, era = arrays["evidence"].tolist()
        evidence.era = int(era)
        return evidence

    def to_arrays(self) -> Arrays:
        scales = zip(_SCALES, self._scales, strict=True)
        return {
            "evidence": np.array([self._own_voted, self._borrowed, self.era], np.float64),
            **{f"scale_{name}": scale.recent for name, scale in scales},
        }

    def weigh(self, lessons: Sequence[TrainingExample], feedback: Feedback) -> Labels:
        """Judges one day's lessons, and moves the scales. If all weights are 0, nothing moved."""
        counts, sureness = _read([lesson.outcome for lesson in lessons], feedback)
        old_counts, old_sureness = _read([lesson.learned for lesson in lessons], feedback)
        # A weak negative may never have been learned, and is too weak to need taking back.
        is_new = ~(old_counts.any(axis=0) | (old_sureness[_OUTSIDE] > 0))
        is_first = np.array([lesson.learned is None for lesson in lessons], np.bool_)
        has_changed = is_first | (old_sureness != sureness).any(axis=0)
        has_changed |= (old_counts != counts).any(axis=0)

        for kind, scale in enumerate(self._scales):
            noted = (sureness[kind] > 0) & has_changed & (old_counts[kind] == 0)
            if counts[kind, noted].any():
                scale.note(counts[kind, noted], sureness[kind, noted])
            else:  # a day without votes says nothing of its unvoted articles
                sureness[kind, is_new] = 0
        # More views of an article that still has no vote add only to what its first views taught.
        sureness[_PER_VIEW] -= old_sureness[_PER_VIEW] * (is_new & (counts[_PER_VIEW] == 0))

        targets, weights = self._combine(counts, np.maximum(sureness, 0))
        old_targets, old_weights = self._combine(old_counts, old_sureness)
        changes = targets - old_targets
        weights = np.where(is_new, weights, np.maximum(weights, old_weights) * (changes != 0))
        weights *= has_changed
        own = counts[[_VOTES, _PER_VIEW]].any(axis=0) & (weights > 0)
        borrowed = sureness[[_IMPORTED, _OUTSIDE]].any(axis=0) & ~own
        self._count(int(own.sum()), float(weights[borrowed].sum()))
        return Labels(targets, weights, is_new, changes)

    def _combine(self, counts: Floats, sureness: Floats) -> tuple[Floats, Floats]:
        ranks, weights = counts.copy(), sureness.copy()
        weights[_OUTSIDE] *= _OUTSIDE_WEIGHT / (1 + self._own_voted / _OUTSIDE_HALVED_AT)
        for kind, scale in enumerate(self._scales):
            if weights[kind].any():
                ranks[kind], by_rarity = scale.judge(counts[kind])
                weights[kind] *= by_rarity
        total = weights.sum(axis=0)
        leaning = ((2 * ranks - 1) * weights).sum(axis=0)
        return SPREAD * leaning / np.where(total > 0, total, 1), total

    def _count(self, own_voted: int, borrowed: float) -> None:
        self._own_voted += own_voted
        self._borrowed += borrowed
        if own_voted and self._borrowed >= _BORROWED_ENOUGH:
            self.era += 1
            self._borrowed = 0


def _read(outcomes: Sequence[Outcome | None], feedback: Feedback) -> tuple[Floats, Floats]:
    """Each kind of count in each outcome, and how sure it is, from 0 (absent) to 1."""
    counts, sureness = np.zeros((2, _OUTSIDE + 1, len(outcomes)))
    for at, outcome in enumerate(outcomes):
        if outcome is None:
            continue
        tally, history, seen, outside = outcome
        votes = tally.weighted
        if history:
            counts[_IMPORTED, at], sureness[_IMPORTED, at] = imported_votes(history, feedback), 1
        if outside is not None:
            counts[_OUTSIDE, at], sureness[_OUTSIDE, at] = outside, 1
        if seen is None:
            counts[_VOTES, at], sureness[_VOTES, at] = votes, bool(votes or not history)
        else:
            views = max(seen, abs(votes))
            counts[_PER_VIEW, at] = votes / (views + _PRIOR_VIEWS)
            sureness[_PER_VIEW, at] = 1 if votes else views / (views + _PRIOR_VIEWS)
    return counts, sureness
