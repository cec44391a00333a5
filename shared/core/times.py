"""Times are whole seconds since the Unix epoch, and are text only in input, output and keys."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Clocks may differ by this much. A stored time further in the future is not trusted.
CLOCK_SKEW = HOUR

Clock = Callable[[], int]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)  # twice as quick to format
_YEAR_ONE = -62_135_596_800


def system_clock() -> int:
    return int(time.time())


def to_datetime(moment: int) -> datetime:
    return _EPOCH + timedelta(seconds=moment)


def to_iso(moment: int) -> str:
    return f"{(_NAIVE_EPOCH + timedelta(0, moment)).isoformat()}Z"


def sortable(moment: int) -> str:
    """The time as a fixed-width string that sorts chronologically, for storage keys."""
    return f"{moment - _YEAR_ONE:012d}"


def last_midnight(moment: int) -> int:
    """The latest midnight UTC that is not after the moment."""
    return moment - moment % DAY


def next_midnight(moment: int) -> int:
    """The earliest midnight UTC that is not before the moment."""
    return moment + -moment % DAY
