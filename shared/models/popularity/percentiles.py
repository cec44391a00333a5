"""Raw scores and votes to percentiles, so that categories can be compared."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Wins, and as many losses, that every category starts with, so that one vote decides little.
_PRIOR_WINS = 2
# An article counts half in its category's standing after this many more.
_HALF_LIFE_ARTICLES = 2000
_DECAY = 0.5 ** (1 / _HALF_LIFE_ARTICLES)


class Standing(NamedTuple):
    """How often articles beat one drawn from all categories, in votes, and how often they lost.

    Ties are left out: where few articles get a vote, they would make all categories look alike.
    """

    wins: float = 0.0
    losses: float = 0.0

    @property
    def share(self) -> float:
        return (self.wins + _PRIOR_WINS) / (self.wins + self.losses + 2 * _PRIOR_WINS)

    def followed_by(self, later: Sequence[Self]) -> Self:
        wins, losses = self
        for standing in later:
            wins, losses = wins * _DECAY + standing.wins, losses * _DECAY + standing.losses
        return type(self)(wins, losses)


def standings(votes: Floats, among: Floats) -> list[Standing]:
    below, above = _below_and_above(votes, among)
    total = max(len(among), 1)
    return list(map(Standing, (below / total).tolist(), (above / total).tolist()))


def to_percentiles(scores: Floats, usual_scores: Floats, standing: Standing, unit: float) -> Floats:
    """Strictly rising in the score, which is never negative, between 0 and 100.

    The unit is the size of a modest score, for when no usual score is above zero.
    """
    knots = np.union1d(usual_scores, [0])
    below, above = _below_and_above(knots, usual_scores)
    knot_ranks = 0.5 + (below - above) / (2 * len(usual_scores) + 2)
    top, top_rank = knots[-1], knot_ranks[-1]
    beyond_top = np.maximum(scores - top, 0)
    ranks = np.interp(scores, knots, knot_ranks)
    ranks += (1 - top_rank) * beyond_top / (beyond_top + (top or unit))
    # Evenly spread ranks, raised to this power, have the standing's share as their mean.
    percentiles: Floats = 100 * ranks ** (1 / standing.share - 1)
    return percentiles


def _below_and_above(values: Floats, among: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    ordered = np.sort(among)
    not_above = np.searchsorted(ordered, values, side="right")
    return np.searchsorted(ordered, values), len(ordered) - not_above
