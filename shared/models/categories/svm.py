"""The default classifier: a linear SVM on tf-idf, blended with complement Naive Bayes.

The SVM is the better of the two on long texts, and Naive Bayes on few or short ones.
"""

import numpy as np

from shared.models.categories.classifier import Classifier
from shared.models.sparse import Floats, SparseMatrix

# These three were chosen by cross-validation.
PENALTY = 0.25  # the SVM's L2 regularisation
SMOOTHING = 0.1
BAYES_SHARE = 0.6

# Training stops when the squared gradient has shrunk to this fraction of its first value.
_TOLERANCE = 1e-5
_MAX_STEPS = 50


class LinearSvm(Classifier):
    @staticmethod
    def _scaled(counts: SparseMatrix) -> SparseMatrix:
        return counts._replace(values=np.log1p(counts.values))

    @classmethod
    def _fit(cls, counts: SparseMatrix, labels: Floats, width: int) -> Floats:
        idf = 1 + np.log((counts.height + 1) / (np.bincount(counts.columns, minlength=width) + 1))
        texts = counts.tf_idf(idf)
        svm = np.array([_fit_svm(texts, 2 * members - 1, width) for members in labels])
        weights = svm + BAYES_SHARE * _complement_bayes(texts, labels, width)
        # With no bias, scaling a text cannot change its category, so only training normalises.
        return np.column_stack([weights * idf, np.zeros(len(weights))])


def _complement_bayes(texts: SparseMatrix, labels: Floats, width: int) -> Floats:
    """The rarer a term is in the other categories, the higher its weight (Rennie et al., 2003)."""
    elsewhere = np.array([texts.column_sums(1 - members, width) for members in labels]) + SMOOTHING
    weights: Floats = np.log(elsewhere.sum(axis=1, keepdims=True) / elsewhere)
    return weights


def _fit_svm(texts: SparseMatrix, signs: Floats, width: int) -> Floats:
    """Minimises the squared hinge loss by Polak-Ribière conjugate gradients. Signs are 1 or -1."""
    weights, scores = np.zeros(width), np.zeros(texts.height)
    in_margin = np.ones(texts.height, np.bool_)
    direction = descent = texts.column_sums(signs, width)
    converged = _TOLERANCE * (descent @ descent)
    for _ in range(_MAX_STEPS):
        if descent @ descent <= converged:
            break
        change = texts.dot(direction)
        step = (descent @ direction) / (PENALTY * direction @ direction + change**2 @ in_margin)
        weights += step * direction
        scores += step * change
        in_margin = signs * scores < 1
        previous = descent
        descent = texts.column_sums((signs - scores) * in_margin, width) - PENALTY * weights
        momentum = float(descent @ (descent - previous) / (previous @ previous))
        direction = descent + max(momentum, 0) * direction
    return weights
