"""What one term is worth in one article."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.core.ragged import Integers

Scores = NDArray[np.float64]

# BM25's usual constants.
K1 = 1.2
B = 0.75
# One use of a word in the title counts as this many uses in the text.
TITLE_WEIGHT = 3


class Formula(NamedTuple):
    idf: Callable[[int, int], float]  # from a term's document frequency and the index's size
    tf: Callable[[Integers | Scores, Scores], Scores]  # from counts and relative lengths


def weighted_counts(counts: Integers | Scores, in_title: Integers) -> Scores:
    return np.asarray(counts + (TITLE_WEIGHT - 1.0) * in_title, np.float64)


def length_norm(relative_lengths: Scores) -> Scores:
    """What BM25 divides a count by."""
    return B * relative_lengths + (1 - B)


BM25 = Formula(
    lambda df, size: math.log(1 + (size - df + 0.5) / (df + 0.5)),
    lambda counts, lengths: (K1 + 1) * counts / (counts + K1 * length_norm(lengths)),
)
# The square root of an article's length approximates the norm of its vector.
TF_IDF = Formula(
    lambda df, size: math.log((size + 1) / max(df, 1)),
    lambda counts, lengths: counts / np.sqrt(lengths),
)
