"""What is learned of each hashed feature: a regression weight, a mean target and a trend."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.popularity.vane.hashed_features import HashedFeatures, Kind
from shared.models.popularity.vane.labels import Labels
from shared.models.sparse import Floats, Indexes, group_sums

# The variance of popularity that no feature explains.
_NOISE = 0.8
# Each day a weight regains this share of the variance it has lost, so that it can keep moving.
_DRIFT = 1 / 2000
# In articles: the smoothing prior of a feature's mean target, and the cap on its sample count.
_MEAN_PRIOR = 5
_MEAN_MEMORY = 500
# A trend is the mean error of about the last 8 articles, and decays by 1/e in 20 learning days.
_TREND_MEMORY = 8
_TREND_DAYS = 20
# Articles learned in one step, whose cost grows with the cube of their number.
_STEP = 64
# The least variance, relative to the prior's, that `reset_confidence` leaves a weight.
_VARIANCE_AFTER_RESET = 0.5

# A row's columns, stored in half precision. The variance is the weight's, relative to its prior.
_WEIGHT, _VARIANCE, _MEAN, _COUNT, _TREND = range(5)


class Effects(NamedTuple):
    """What each feature adds to its article's popularity, by each of the three estimates."""

    weight: Floats
    mean: Floats
    trend: Floats


class Table:
    """Per-feature statistics in a fixed-size hash table. `today` counts its training days."""

    def __init__(self, bits: int, variances: Mapping[Kind, float]) -> None:
        self._shift = 32 - bits
        self._deviations = np.sqrt([variances.get(kind, 0) for kind in Kind])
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

    def modelled(self, hashed: HashedFeatures) -> HashedFeatures:
        return hashed.where(self._deviations[hashed.kinds] > 0)

    def look_up(self, hashed: HashedFeatures) -> Effects:
        rows = self._current(hashed.keys >> self._shift)
        return Effects(
            rows[:, _WEIGHT] * hashed.values * self._deviations[hashed.kinds],
            rows[:, _MEAN] * hashed.values,
            rows[:, _TREND] * hashed.values,
        )

    def learn(self, hashed: HashedFeatures, labels: Labels) -> None:
        steps = np.arange(hashed.articles) // _STEP
        for step in range(steps[-1] + 1):
            self._step(hashed.of_articles(steps == step), labels.part(steps == step))

    def reset_confidence(self) -> None:
        """Keeps the weights and means, but lets new examples move them quickly."""
        used = np.flatnonzero(self._days)
        self._rows[used, _VARIANCE] = np.maximum(self._rows[used, _VARIANCE], _VARIANCE_AFTER_RESET)
        self._rows[used, _COUNT] = 0

    def _step(self, hashed: HashedFeatures, labels: Labels) -> None:
        slots, places = np.unique(hashed.keys >> self._shift, return_inverse=True)
        rows = self._current(slots)
        inputs = hashed.values * self._deviations[hashed.kinds]
        errors = labels.errors(hashed.total(rows[places, _WEIGHT] * inputs))
        _regress(rows, places, hashed._replace(values=inputs), errors, labels)

        def sum_by_slot(amounts: Floats) -> Floats:
            return group_sums(places, (amounts * labels.weights)[hashed.rows])

        added = sum_by_slot(labels.is_new.astype(np.float64))
        count = rows[:, _COUNT] + added
        surplus = sum_by_slot(labels.errors(np.zeros(hashed.articles))) - added * rows[:, _MEAN]
        rows[:, _MEAN] += surplus / (count + _MEAN_PRIOR)
        rows[:, _COUNT] = np.minimum(count, _MEAN_MEMORY)
        rows[:, _TREND] += (sum_by_slot(errors) - added * rows[:, _TREND]) / (
            sum_by_slot(np.ones(hashed.articles)) + _TREND_MEMORY
        )
        self._rows[slots], self._days[slots] = rows, self.today

    def _current(self, slots: NDArray[np.integer]) -> Floats:
        rows = self._rows.take(slots, axis=0).astype(np.float64)
        days = self._days.take(slots)
        ages = self.today - days.astype(np.float64)
        regained = np.where(days, np.minimum(ages * _DRIFT, 1), 1)
        rows[:, _VARIANCE] += (1 - rows[:, _VARIANCE]) * regained
        rows[:, _TREND] *= np.exp(-ages / _TREND_DAYS)
        return rows


def _regress(
    rows: Floats, places: Indexes, hashed: HashedFeatures, errors: Floats, labels: Labels
) -> None:
    """One Kalman filter update for all the articles at once, with a diagonal covariance.

    Only features that occur more than once couple the articles, so only those fill a dense matrix.
    """
    inputs, variances = hashed.values, rows[:, _VARIANCE]
    is_shared = np.bincount(places) > 1
    width, shared = int(is_shared.sum()), is_shared[places]
    cells = hashed.rows[shared] * width + (np.cumsum(is_shared) - 1)[places[shared]]
    dense = np.bincount(cells, inputs[shared], hashed.articles * width)
    dense = dense.reshape(hashed.articles, width)
    alone = hashed.total(inputs**2 * variances[places] * ~shared) + _NOISE / labels.weights
    precision = np.linalg.inv((dense * variances[is_shared]) @ dense.T + np.diag(alone))
    rows[:, _WEIGHT] += variances * np.bincount(places, inputs * (precision @ errors)[hashed.rows])

    # A correction moves the weights, but does not lower their variance.
    gained = np.bincount(places, inputs**2 * (precision.diagonal() * labels.is_new)[hashed.rows])
    fresh = dense * labels.is_new[:, None]
    gained[is_shared] = ((precision @ fresh) * fresh).sum(axis=0)
    variances *= np.maximum(1 - variances * gained, np.finfo(np.float16).eps)
