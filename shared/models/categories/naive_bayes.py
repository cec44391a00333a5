"""Multinomial Naive Bayes, the topic model of the two-stage filter's paper.

model = NaiveBayes.train([Example({"goal": 2}, "sport"), Example({"bank": 1}, "money")])
model.classify([{"goal": 1}])  # ["sport"]
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shared.models.categories.classifier import Classifier
from shared.models.categories.examples import TermCounts, TrainingSet

# Laplace's: every category is taken to have used every term once more than it did.
SMOOTHING = 1.0


class NaiveBayes(Classifier):
    def probabilities(self, texts: Sequence[TermCounts]) -> NDArray[np.float64]:
        """A row for each text, which adds up to 1, and a column for each of `categories`."""
        scores = self.scores(texts)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: NDArray[np.float64] = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    @classmethod
    def _fit(cls, training: TrainingSet) -> NDArray[np.float64]:
        width = len(training.terms)
        uses = np.array([training.counts.totals(one, width) for one in training.members])
        likelihoods = (uses + SMOOTHING) / (uses + SMOOTHING).sum(axis=1, keepdims=True)
        weights: NDArray[np.float64] = np.log(
            np.column_stack([likelihoods, training.members.mean(axis=1)])
        )
        return weights
