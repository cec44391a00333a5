"""The coefficient of each signal, from a ridge regression that slowly forgets."""

import numpy as np

from shared.core.errors import OutdatedError
from shared.models.archive import Arrays
from shared.models.sparse import Floats

# An article's weight halves after this many newer articles.
_HALF_LIFE = 6000
# `reset_confidence` shrinks the total weight of past examples to that of this many articles.
_WEIGHT_AFTER_RESET = 50


class Blend:
    def __init__(self, signals: int, prior_strength: float, name: str = "blend") -> None:
        self._name = name  # of its arrays
        self._prior_strength = prior_strength
        # Weighted sums of each signal times each other signal and, in the last column, the target.
        self._moments = np.zeros((signals, signals + 1))
        self._total_weight = 0.0

    def restore(self, arrays: Arrays) -> None:
        if arrays[self._name].shape != self._moments.shape:  # a signal was added or removed
            raise OutdatedError("profile")
        self._moments = arrays[self._name]
        self._total_weight = float(arrays[f"{self._name}_evidence"])

    def to_arrays(self) -> Arrays:
        return {self._name: self._moments, f"{self._name}_evidence": np.array(self._total_weight)}

    def coefficients(self, prior: Floats) -> Floats:
        """Each signal's coefficient, shrunk towards the prior's and equal to it without data."""
        ridge = self._prior_strength * np.eye(len(prior))
        products, with_target = self._moments[:, :-1], self._moments[:, -1]
        return np.linalg.solve(products + ridge, with_target + ridge @ prior).astype(np.float64)

    def learn(self, signals: Floats, targets: Floats, weights: Floats) -> None:
        """Adds examples. Compute their signals before training on them, or the labels leak."""
        self._decay(0.5 ** (weights.sum() / _HALF_LIFE))
        self._moments += (signals.T * weights) @ np.column_stack([signals, targets])
        self._total_weight += weights.sum()

    def reset_confidence(self) -> None:
        self._decay(_WEIGHT_AFTER_RESET / max(self._total_weight, _WEIGHT_AFTER_RESET))

    def _decay(self, kept: float) -> None:
        self._moments = self._moments * kept
        self._total_weight *= kept
