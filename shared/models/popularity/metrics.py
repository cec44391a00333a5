"""How well scores agree with votes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def ranks(values: ArrayLike) -> NDArray[np.float64]:
    """From 1 for the lowest. Equal values share the mean of their ranks."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    shared: NDArray[np.float64] = (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
    return shared


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    """None where either side has no order: it is empty, or all alike."""
    one, other = (ranked - (len(ranked) + 1) / 2 for ranked in (ranks(a), ranks(b)))
    spread = np.sqrt((one @ one) * (other @ other))
    return float(np.clip(one @ other / spread, -1, 1)) if spread else None
