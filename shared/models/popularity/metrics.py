"""How well scores agree with votes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Each value's rank, from 1 for the lowest. Equal values share the mean of their ranks."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2).take(groups)


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    """Spearman's rank correlation. None if either side is empty, or all equal."""
    first, second = (ranked - (len(ranked) + 1) / 2 for ranked in (ranks(a), ranks(b)))
    spread = np.sqrt((first @ first) * (second @ second))
    return float(np.clip(first @ second / spread, -1, 1)) if spread else None
