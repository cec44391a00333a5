"""Bounded caches whose hits run no Python code."""

from collections.abc import Callable
from itertools import count
from typing import TypeVar

V = TypeVar("V")

# Entries in all memos together, about 60 MB. On reaching it, all are cleared.
MAX_ENTRIES = 300_000
# Longer keys are mostly sentences without spaces, which seldom come twice.
MAX_KEY_BYTES = 48

_entries = count(1)
_clear_each: list[Callable[[], None]] = []


class Memo(dict[bytes, V]):
    """Create at import only: memos are never freed. Racing threads just compute a value twice."""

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
