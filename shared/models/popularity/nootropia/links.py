"""The links of a term network: how often each pair of terms occurred together."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import Arrays
from shared.models.sparse import top_k

# Takes 4 MB, and holds the links of 400 full-length articles with no term in common.
MAX_LINKS = 500_000

# A link's key holds its two terms' slots, the lower one first.
_SLOT_BITS = 16
_SLOT_MASK = 2**_SLOT_BITS - 1

Slots = NDArray[np.intp]


def _keys(first: Slots, second: Slots) -> NDArray[np.uint32]:
    keys: Slots = np.minimum(first, second) << _SLOT_BITS | np.maximum(first, second)
    return keys.astype(np.uint32)


class Links:
    """Co-occurrence counts, sorted by term pair. Additions are buffered until `compact`."""

    def __init__(self) -> None:
        self._keys = np.zeros(0, np.uint32)
        self._counts = np.zeros(0, np.uint32)
        self._added: list[NDArray[np.uint32]] = []

    def __len__(self) -> int:
        return len(self._keys)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        links = cls()
        links._keys, links._counts = arrays["link_keys"], arrays["link_counts"]
        return links

    def to_arrays(self) -> Arrays:
        return {"link_keys": self._keys, "link_counts": self._counts}

    def counts(self, first: Slots, second: Slots) -> NDArray[np.uint32]:
        keys = _keys(first, second)
        if not len(self):
            return np.zeros_like(keys)
        places = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[places] == keys, self._counts[places], 0)

    def add(self, first: Slots, second: Slots) -> None:
        self._added.append(_keys(first, second))

    def compact(self, alive: NDArray[np.bool_], weights: NDArray[np.float64]) -> None:
        """Merges additions, drops the links of removed terms, and renumbers the remaining slots."""
        self._merge_added()
        lower, higher = self._keys >> _SLOT_BITS, self._keys & _SLOT_MASK
        kept = np.flatnonzero(alive.take(lower) & alive.take(higher))
        lower, higher = lower[kept], higher[kept]
        if len(kept) > MAX_LINKS:
            worth = self._counts[kept] * np.minimum(weights.take(lower), weights.take(higher))
            best = top_k(worth, MAX_LINKS)
            kept, lower, higher = kept[best], lower[best], higher[best]
        new_slots = np.cumsum(alive) - 1
        self._keys = _keys(new_slots.take(lower), new_slots.take(higher))
        self._counts = self._counts[kept]

    def _merge_added(self) -> None:
        if not self._added:
            return
        keys, counts = np.unique(np.concatenate(self._added), return_counts=True)
        self._added.clear()
        places = np.searchsorted(self._keys, keys)
        known = places < np.searchsorted(self._keys, keys, side="right")
        self._counts[places[known]] += counts[known].astype(np.uint32)
        self._keys = np.insert(self._keys, places[~known], keys[~known])
        self._counts = np.insert(self._counts, places[~known], counts[~known])
