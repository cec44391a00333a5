"""Turns Nootropia's raw scores into percentiles, so that categories can be compared."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.models.sparse import Floats

# Smoothing prior: each category starts with this many wins and losses, so one vote decides little.
_PRIOR_WINS = 2
# An article's weight in its category's win rate halves after this many newer articles.
_HALF_LIFE_ARTICLES = 2000
_DECAY = 0.5 ** (1 / _HALF_LIFE_ARTICLES)


class WinRate(NamedTuple):
    """How often a category's articles got more votes (wins) or fewer than a random article.

    Ties are left out: where few articles get a vote, they would make all categories look alike.
    """

    wins: float = 0.0
    losses: float = 0.0

    @property
    def share(self) -> float:
        return (self.wins + _PRIOR_WINS) / (self.wins + self.losses + 2 * _PRIOR_WINS)

    def followed_by(self, later: Sequence[Self]) -> Self:
        wins, losses = self
        for win_rate in later:
            wins, losses = wins * _DECAY + win_rate.wins, losses * _DECAY + win_rate.losses
        return type(self)(wins, losses)


def win_rates(votes: Floats, among: Floats) -> list[WinRate]:
    below, above = _below_and_above(votes, among)
    total = max(len(among), 1)
    return list(map(WinRate, (below / total).tolist(), (above / total).tolist()))


def to_percentiles(scores: Floats, usual_scores: Floats, win_rate: WinRate, unit: float) -> Floats:
    """Maps scores of 0 or more to percentiles from 0 to 100, keeping their order strictly.

    `usual_scores` is the reference sample. If none of it is above zero, `unit` sets the scale.
    """
    knots = np.union1d(usual_scores, [0])
    below, above = _below_and_above(knots, usual_scores)
    knot_ranks = 0.5 + (below - above) / (2 * len(usual_scores) + 2)
    top, top_rank = knots[-1], knot_ranks[-1]
    beyond_top = np.maximum(scores - top, 0)
    ranks = np.interp(scores, knots, knot_ranks)
    ranks += (1 - top_rank) * beyond_top / (beyond_top + (top or unit))
    # Evenly spread ranks, raised to this power, have the win rate's share as their mean.
    return 100 * ranks ** (1 / win_rate.share - 1)


def _below_and_above(values: Floats, among: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    ordered = np.sort(among)
    not_above = np.searchsorted(ordered, values, side="right")
    return np.searchsorted(ordered, values), len(ordered) - not_above
