"""How far to trust each signal: a ridge regression that slowly forgets."""

import numpy as np

from shared.models.archive import Arrays
from shared.models.popularity.percentiles import Floats

# An article counts half after this many more.
_HALF_LIFE = 6000
# In articles: what `loosen` leaves.
_LOOSE_EVIDENCE = 50


class Blend:
    def __init__(self, signals: int, prior_strength: float) -> None:
        self._prior_strength = prior_strength
        # Sums of products, of the signals with one another and, in the last column, the target.
        self._moments = np.zeros((signals, signals + 1))
        self._evidence = 0.0

    def restore(self, arrays: Arrays) -> None:
        self._moments, self._evidence = arrays["blend"], float(arrays["blend_evidence"])

    def to_arrays(self) -> Arrays:
        return {"blend": self._moments, "blend_evidence": np.array(self._evidence)}

    def trust(self, prior: Floats) -> Floats:
        """The weight of each signal, which is the prior's until there is evidence."""
        ridge = self._prior_strength * np.eye(len(prior))
        trust = np.linalg.solve(self._moments[:, :-1] + ridge, self._moments[:, -1] + ridge @ prior)
        return trust.astype(np.float64)

    def learn(self, signals: Floats, targets: Floats, weights: Floats) -> None:
        """The signals must date from before these articles were learned."""
        self._fade(0.5 ** (weights.sum() / _HALF_LIFE))
        self._moments += (signals.T * weights) @ np.column_stack([signals, targets])
        self._evidence += weights.sum()

    def loosen(self) -> None:
        self._fade(_LOOSE_EVIDENCE / max(self._evidence, _LOOSE_EVIDENCE))

    def _fade(self, kept: float) -> None:
        self._moments = self._moments * kept
        self._evidence *= kept
