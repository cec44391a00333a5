"""Multinomial Naive Bayes, the classifier in the two-stage filter of Fei et al.

A score is the log of the joint probability of the text and the category.
"""

import numpy as np

from shared.models.categories.classifier import Classifier
from shared.models.sparse import Floats, SparseMatrix

# Laplace smoothing: added to each term's count in each category.
SMOOTHING = 1.0


class NaiveBayes(Classifier):
    @classmethod
    def _fit(cls, counts: SparseMatrix, labels: Floats, width: int) -> Floats:
        uses = np.array([counts.column_sums(members, width) for members in labels]) + SMOOTHING
        likelihoods = uses / uses.sum(axis=1, keepdims=True)
        weights: Floats = np.log(np.column_stack([likelihoods, labels.mean(axis=1)]))
        return weights
