"""A linear text classifier, with a weight per term and category, and the data it trains on."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.core.records import DEFAULT_CATEGORY
from shared.models.archive import from_array, pack, to_array, unpack
from shared.models.sparse import Floats, SparseMatrix

VERSION = 1
# Cap on terms times categories (8 MB of weights). The rarest terms are dropped to fit.
MAX_WEIGHTS = 2_000_000

TermCounts = Mapping[str, float]


class Example(NamedTuple):
    counts: TermCounts
    category: str


class Classifier(ABC):
    """Immutable. Make one with `train` or `from_bytes`."""

    def __init__(self, categories: list[str], terms: list[str], weights: NDArray[np.float32]):
        self.categories = categories
        self._column_of = {term: column for column, term in enumerate(terms)}
        self._weights = weights  # a row for each category: its terms' weights, then its bias

    @classmethod
    def train(cls, examples: Iterable[Example]) -> Self:
        examples = list(examples)
        categories = sorted({example.category for example in examples})
        if not categories:
            return cls([DEFAULT_CATEGORY], [], np.zeros((1, 1), np.float32))
        texts = [example.counts for example in examples]
        commonest = Counter(chain.from_iterable(texts)).most_common()
        terms = [term for term, _ in commonest[: MAX_WEIGHTS // len(categories)]]
        counts = SparseMatrix.of(texts, {term: column for column, term in enumerate(terms)})
        labels = [[example.category == name for example in examples] for name in categories]
        weights = cls._fit(cls._scaled(counts), np.array(labels, np.float64), len(terms))
        return cls(categories, terms, weights.astype(np.float32))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "topic model", version=VERSION)
        return cls(from_array(arrays["categories"]), from_array(arrays["terms"]), arrays["weights"])

    def to_bytes(self) -> bytes:
        names = {"categories": to_array(self.categories), "terms": to_array(self._column_of)}
        return pack(names | {"weights": self._weights}, version=VERSION)

    def knows(self, text: TermCounts) -> bool:
        """Whether the model has a weight for any of the text's terms."""
        return not self._column_of.keys().isdisjoint(text)

    def classify(self, texts: Sequence[TermCounts]) -> list[str]:
        return [self.categories[best] for best in self.scores(texts).argmax(axis=1).tolist()]

    def scores(self, texts: Sequence[TermCounts]) -> Floats:
        """A row for each text and a column for each category. Unknown terms are ignored."""
        matrix = self._scaled(SparseMatrix.of(texts, self._column_of))
        return np.column_stack([matrix.dot(row) + row[-1] for row in self._weights])

    @staticmethod
    def _scaled(counts: SparseMatrix) -> SparseMatrix:
        return counts

    @classmethod
    @abstractmethod
    def _fit(cls, counts: SparseMatrix, labels: Floats, width: int) -> Floats:
        """Returns the weights. `labels` has a row per category: 1 for its texts, 0 for others."""
