"""nDCG, the measure that the evaluations of popularity, search and personal lists share."""

import math
from collections.abc import Iterable

TOP = 10


def ndcg(gains: Iterable[float], possible: Iterable[float]) -> float:
    """nDCG@10 with linear gain. The ideal list is the best order of the `possible` gains."""
    return _discounted(gains) / _discounted(sorted(possible, reverse=True))


def _discounted(gains: Iterable[float]) -> float:
    places = range(1, TOP + 1)
    return sum(gain / math.log2(place + 1) for place, gain in zip(places, gains, strict=False))
