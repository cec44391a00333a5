"""How much the kernel ridge and the linear model each count: as far as each has proved right."""

from typing import NamedTuple

import numpy as np

from shared.models.archive import Arrays
from shared.models.popularity.vane.blend import Blend
from shared.models.sparse import Flags, Floats

# In units of score, what a usual upvote leads an unvoted article by, before that has been measured.
_KERNEL_SCALE = 3.0
# The linear model's weight until it has earned more, on a site with no labels but its own votes.
_UNPROVEN = 0.1
# In articles. A day of ten votes is worth about three.
_PRIOR_STRENGTH = 20


class Weights(NamedTuple):
    kernel: float
    linear: float
    constant: float


class Mixture:
    """A ridge regression on the two models' scores, trained on this site's own articles."""

    def __init__(self) -> None:
        self._blend = Blend(len(Weights._fields), _PRIOR_STRENGTH, name="mixture")
        # The total weight of labels from imported or outside popularity, and of all labels.
        self._borrowed = self._total = 0.0

    def restore(self, arrays: Arrays) -> None:
        self._blend.restore(arrays)
        self._borrowed, self._total = arrays["mixture_labels"].tolist()

    def to_arrays(self) -> Arrays:
        labels = np.array([self._borrowed, self._total])
        return {**self._blend.to_arrays(), "mixture_labels": labels}

    def weights(self) -> Weights:
        # Only the linear model learns borrowed labels, so it starts with their share of the weight.
        borrowed = self._borrowed / self._total if self._total else 0
        prior = np.array([1, _UNPROVEN + (1 - _UNPROVEN) * borrowed, 0])
        kernel, linear, constant = self._blend.coefficients(prior).tolist()
        # A model that has done worse than chance is ignored, and never turned upside down.
        return Weights(max(kernel, 0) * _KERNEL_SCALE, max(linear, 0), constant)

    def learn(self, kernel: Floats, linear: Floats, targets: Floats, weights: Floats) -> None:
        """Takes the scores that the models gave before they learned these articles."""
        scores = np.column_stack([kernel * _KERNEL_SCALE, linear, np.ones(len(linear))])
        self._blend.learn(scores, targets, weights)

    def count(self, weights: Floats, is_borrowed: Flags) -> None:
        self._borrowed += float(weights[is_borrowed].sum())
        self._total += float(weights.sum())
