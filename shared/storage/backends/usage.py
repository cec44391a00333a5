"""Counts what AWS would bill, on either back end.

The embedded count is exact. On DynamoDB, a write is counted by the bytes that it sends, which is
too few if it deletes, updates or shrinks a large item.
"""

import threading
from collections import Counter
from collections.abc import Iterable

# DynamoDB's capacity units.
_READ_UNIT_BYTES = 4096
_WRITE_UNIT_BYTES = 1024


class Usage:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.requests: Counter[str] = Counter()  # by AWS operation, such as "GetItem"
        self.read_units = 0.0
        self.write_units = 0

    def count(self, operation: str, requests: int = 1) -> None:
        with self._lock:
            self.requests[operation] += requests

    def count_reads(self, sizes: Iterable[int], *, consistent: bool = True) -> None:
        """Adds read units. `sizes` has the bytes of each requested item, or of each query page."""
        units = read_units(sizes, consistent=consistent)
        with self._lock:
            self.read_units += units

    def count_writes(self, sizes: Iterable[int], *, transactional: bool = False) -> None:
        units = _units(sizes, _WRITE_UNIT_BYTES) * (2 if transactional else 1)
        with self._lock:
            self.write_units += units


def read_units(sizes: Iterable[int], *, consistent: bool) -> float:
    return _units(sizes, _READ_UNIT_BYTES) * (1 if consistent else 0.5)


def _units(sizes: Iterable[int], unit: int) -> int:
    return sum(-(-size // unit) or 1 for size in sizes)
