"""What each clue has been worth, in three views: a regression, a plain mean and a recent trend."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.popularity.percentiles import Floats
from shared.models.popularity.vane.hashed_features import HashedFeatures, Indexes, Kind
from shared.models.popularity.vane.labels import Labels

# The variance of popularity that no clue explains.
_NOISE = 0.8
# Each day gives back this share of a weight's lost doubt, so that it can always move again.
_DRIFT = 1 / 2000
# Average articles that every clue's mean starts with, and the most that a mean rests on.
_MEAN_PRIOR = 5
_MEAN_MEMORY = 500
# A trend is the mean error of about so many articles, and fades within so many days.
_TREND_MEMORY = 8
_TREND_DAYS = 20
# Articles learned in one step, whose cost grows with the cube of their number.
_STEP = 64
# What `loosen` leaves.
_LOOSE_DOUBT = 0.5

# Half precision keeps a table small. Doubt is a weight's variance, as a share of its first.
_WEIGHT, _DOUBT, _MEAN, _COUNT, _TREND = range(5)


class Views(NamedTuple):
    """What each clue adds to its article's popularity."""

    weight: Floats
    mean: Floats
    trend: Floats


class Table:
    """Hashed, so its size is bounded. Its clock counts the days on which it learned."""

    def __init__(self, bits: int, variances: Mapping[Kind, float]) -> None:
        self._shift = 32 - bits
        self._spreads = np.sqrt([variances.get(kind, 0) for kind in Kind])
        self._rows = np.zeros((2**bits, 5), np.float16)
        self._days = np.zeros(2**bits, np.uint16)
        self.today = 0

    def restore(self, arrays: Arrays) -> None:
        used = np.flatnonzero(np.unpackbits(arrays["table_used"]))
        self._rows[used], self._days[used] = arrays["table_rows"], arrays["table_days"]
        self.today = int(arrays["table_today"])

    def to_arrays(self) -> Arrays:
        used = self._days > 0
        return {
            "table_used": np.packbits(used),
            "table_rows": self._rows.compress(used, axis=0),
            "table_days": self._days[used],
            "table_today": np.array(self.today),
        }

    def heeded(self, clues: HashedFeatures) -> HashedFeatures:
        return clues.where(self._spreads[clues.kinds] > 0)

    def look_up(self, clues: HashedFeatures) -> Views:
        rows = self._current(clues.keys >> self._shift)
        return Views(
            rows[:, _WEIGHT] * clues.values * self._spreads[clues.kinds],
            rows[:, _MEAN] * clues.values,
            rows[:, _TREND] * clues.values,
        )

    def learn(self, clues: HashedFeatures, verdicts: Labels) -> None:
        steps = np.arange(clues.articles) // _STEP
        for step in range(steps[-1] + 1):
            self._step(clues.of_articles(steps == step), verdicts.part(steps == step))

    def loosen(self) -> None:
        """Keeps what it believes, but is no longer sure of it."""
        used = np.flatnonzero(self._days)
        self._rows[used, _DOUBT] = np.maximum(self._rows[used, _DOUBT], _LOOSE_DOUBT)
        self._rows[used, _COUNT] = 0

    def _step(self, clues: HashedFeatures, verdicts: Labels) -> None:
        slots, places = np.unique(clues.keys >> self._shift, return_inverse=True)
        rows = self._current(slots)
        inputs = clues.values * self._spreads[clues.kinds]
        errors = verdicts.errors(clues.total(rows[places, _WEIGHT] * inputs))
        _regress(rows, places, clues, inputs, errors, verdicts)

        def gathered(amounts: Floats) -> Floats:
            return np.bincount(places, (amounts * verdicts.weights)[clues.rows]).astype(np.float64)

        added = gathered(verdicts.is_new.astype(np.float64))
        count = rows[:, _COUNT] + added
        surplus = gathered(verdicts.errors(np.zeros(clues.articles))) - added * rows[:, _MEAN]
        rows[:, _MEAN] += surplus / (count + _MEAN_PRIOR)
        rows[:, _COUNT] = np.minimum(count, _MEAN_MEMORY)
        rows[:, _TREND] += (gathered(errors) - added * rows[:, _TREND]) / (
            gathered(np.ones(clues.articles)) + _TREND_MEMORY
        )
        self._rows[slots], self._days[slots] = rows, self.today

    def _current(self, slots: NDArray[np.integer]) -> Floats:
        rows = self._rows.take(slots, axis=0).astype(np.float64)
        days = self._days.take(slots)
        ages = self.today - days.astype(np.float64)
        rows[:, _DOUBT] += (1 - rows[:, _DOUBT]) * np.where(days, np.minimum(ages * _DRIFT, 1), 1)
        rows[:, _TREND] *= np.exp(-ages / _TREND_DAYS)
        return rows


def _regress(
    rows: Floats,
    places: Indexes,
    clues: HashedFeatures,
    inputs: Floats,
    errors: Floats,
    verdicts: Labels,
) -> None:
    """A Kalman step for all the articles at once, which keeps only each weight's own variance.

    Only the clues that occur twice couple the articles, so only those fill a dense matrix.
    """
    doubts = rows[:, _DOUBT]
    is_shared = np.bincount(places) > 1
    width, shared = int(is_shared.sum()), is_shared[places]
    cells = clues.rows[shared] * width + (np.cumsum(is_shared) - 1)[places[shared]]
    dense = np.bincount(cells, inputs[shared], clues.articles * width)
    dense = dense.reshape(clues.articles, width)
    alone = clues.total(inputs**2 * doubts[places] * ~shared) + _NOISE / verdicts.weights
    precision = np.linalg.inv((dense * doubts[is_shared]) @ dense.T + np.diag(alone))
    rows[:, _WEIGHT] += doubts * np.bincount(places, inputs * (precision @ errors)[clues.rows])

    # A correction moves weights, but is no further evidence for them.
    gained = np.bincount(places, inputs**2 * (precision.diagonal() * verdicts.is_new)[clues.rows])
    fresh = dense * verdicts.is_new[:, None]
    gained[is_shared] = ((precision @ fresh) * fresh).sum(axis=0)
    doubts *= np.maximum(1 - doubts * gained, np.finfo(np.float16).eps)
