"""When a failed message is tried again."""

from shared.core.times import DAY, HOUR

GIVE_UP_AFTER = 3 * DAY
LONGEST_WAIT = HOUR

_FIRST_WAIT, _GROWTH = 5, 4


def wait_after(failures: int) -> int:
    """5, 20 and 80 seconds, then 5 and 21 minutes, then an hour each time."""
    return min(_FIRST_WAIT * int(_GROWTH ** (failures - 1)), LONGEST_WAIT)


def has_come(time: int, now: int) -> bool:
    """Whether a wait is over. An impossibly long one was set by a clock that was ahead."""
    return time <= now or time > now + 2 * LONGEST_WAIT
