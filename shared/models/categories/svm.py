"""The default topic model: a linear SVM on tf-idf, steadied by complement Naive Bayes.

The SVM is the better of the two on long texts, and Naive Bayes on few or short ones.
"""

import numpy as np
from numpy.typing import NDArray

from shared.models.categories.classifier import Classifier
from shared.models.categories.examples import Matrix, TrainingSet

# These three were chosen by cross-validation; docs/topics.md names the data.
PENALTY = 0.25  # on the SVM's squared weights
SMOOTHING = 0.1
BAYES_SHARE = 0.6

# The SVM stops when its squared gradient has shrunk to this share.
_TOLERANCE = 1e-5
_MAX_STEPS = 50


class LinearSvm(Classifier):
    @staticmethod
    def _scaled(counts: Matrix) -> Matrix:
        return counts._replace(values=np.log1p(counts.values))

    @classmethod
    def _fit(cls, training: TrainingSet) -> NDArray[np.float64]:
        width, counts = len(training.terms), cls._scaled(training.counts)
        idf = 1 + np.log((counts.height + 1) / (np.bincount(counts.columns, minlength=width) + 1))
        tf_idf = counts.values * idf[counts.columns]
        lengths = np.sqrt(np.bincount(counts.rows, tf_idf**2))
        texts = counts._replace(values=tf_idf / lengths[counts.rows])

        svm = np.array([_separate(texts, 2 * one - 1, width) for one in training.members])
        weights = svm + BAYES_SHARE * _complement_bayes(texts, training.members, width)
        # With no bias, scaling a text cannot change its category, so only training does it.
        return np.column_stack([weights * idf, np.zeros(len(weights))])


def _complement_bayes(
    texts: Matrix, members: NDArray[np.float64], width: int
) -> NDArray[np.float64]:
    """A term speaks for a category as far as the others avoid it (Rennie et al., 2003)."""
    elsewhere = np.array([texts.totals(1 - one, width) for one in members]) + SMOOTHING
    weights: NDArray[np.float64] = np.log(elsewhere.sum(axis=1, keepdims=True) / elsewhere)
    return weights


def _separate(texts: Matrix, sides: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """Minimises the squared hinge loss by conjugate gradients (Polak and Ribière's)."""
    weights, scores = np.zeros(width), np.zeros(texts.height)
    inside = np.ones(texts.height, np.bool_)  # the margin
    direction = downhill = texts.totals(sides, width)
    enough = _TOLERANCE * (downhill @ downhill)
    for _ in range(_MAX_STEPS):
        if downhill @ downhill <= enough:
            break
        change = texts.times(direction)
        step = (downhill @ direction) / (PENALTY * direction @ direction + change**2 @ inside)
        weights += step * direction
        scores += step * change
        inside = sides * scores < 1
        before = downhill
        downhill = texts.totals((sides - scores) * inside, width) - PENALTY * weights
        momentum = float(downhill @ (downhill - before) / (before @ before))
        direction = downhill + max(momentum, 0) * direction
    return weights
