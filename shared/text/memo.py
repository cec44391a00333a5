"""Bounded caches whose hits run no Python code."""

from collections.abc import Callable
from itertools import count
from typing import TypeVar

V = TypeVar("V")

# Entries in all memos together, about 60 MB. On reaching it, all are cleared.
MAX_ENTRIES = 300_000
# Longer keys are not cached: most are sentences without spaces, which seldom recur.
MAX_KEY_BYTES = 48

_entries = count(1)
_clear_each: list[Callable[[], None]] = []


class Memo(dict[bytes, V]):
    """A dict that computes missing values, without locking. Never freed, so create at import."""

    def __init__(self, compute: Callable[[bytes], V]) -> None:
        self._compute = compute
        _clear_each.append(self.clear)

    def __missing__(self, key: bytes) -> V:
        value = self._compute(key)
        if len(key) <= MAX_KEY_BYTES:
            if next(_entries) % MAX_ENTRIES == 0:
                for clear in _clear_each:
                    clear()
            self[key] = value
        return value
