"""What every topic model is: a weight for each term in each category."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shared.core.records import DEFAULT_CATEGORY
from shared.models.archive import from_array, pack, to_array, unpack
from shared.models.categories.examples import Example, Matrix, TermCounts, TrainingSet

VERSION = 1


class Classifier(ABC):
    """Made by `train` or `from_bytes`, and never changed."""

    def __init__(self, categories: list[str], terms: list[str], weights: NDArray[np.float32]):
        self.categories = categories
        self._column_of = {term: column for column, term in enumerate(terms)}
        self._weights = weights  # a row for each category: its terms' weights, then its bias

    @classmethod
    def train(cls, examples: Iterable[Example]) -> Self:
        training = TrainingSet.of(examples)
        if not training.categories:
            return cls([DEFAULT_CATEGORY], [], np.zeros((1, 1), np.float32))
        return cls(training.categories, training.terms, cls._fit(training).astype(np.float32))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "topic model", version=VERSION)
        return cls(from_array(arrays["categories"]), from_array(arrays["terms"]), arrays["weights"])

    def to_bytes(self) -> bytes:
        names = {"categories": to_array(self.categories), "terms": to_array(self._column_of)}
        return pack(names | {"weights": self._weights}, version=VERSION)

    def knows(self, text: TermCounts) -> bool:
        """Whether it has met any of the text's terms."""
        return not self._column_of.keys().isdisjoint(text)

    def classify(self, texts: Sequence[TermCounts]) -> list[str]:
        return [self.categories[best] for best in self.scores(texts).argmax(axis=1).tolist()]

    def scores(self, texts: Sequence[TermCounts]) -> NDArray[np.float64]:
        """A row for each text and a column for each category. Unknown terms count for nothing."""
        matrix = self._scaled(Matrix.of(texts, self._column_of))
        return np.column_stack([matrix.times(row) + row[-1] for row in self._weights])

    @staticmethod
    def _scaled(counts: Matrix) -> Matrix:
        return counts

    @classmethod
    @abstractmethod
    def _fit(cls, training: TrainingSet) -> NDArray[np.float64]:
        """The weights."""
