"""Notices that the clock has been set back, and stops trusting the times stored meanwhile."""

import logging

from shared.core.times import CLOCK_SKEW, DAY, HOUR, Clock
from shared.storage.jobs import rewinding
from shared.storage.jobs.runs import Gap
from shared.storage.store import Store

logger = logging.getLogger(__name__)

# A clock this far behind has been reset, as when its battery is flat.
_RESET = 365 * DAY


def follow_clock(store: Store, clock: Clock) -> bool:
    """Compares the time with the latest run's. False if it is too wrong for a job to run."""
    latest = store.runs.latest_time()
    now = clock()  # second, or a process that slept in between would see the clock go back
    if latest is None or now > latest + CLOCK_SKEW:
        store.runs.save_gap(Gap(latest, now))
    elif latest > now + CLOCK_SKEW:
        logger.error("The clock has gone back by %s hours.", (latest - now) // HOUR)
        # Without a leap, the clock may be behind now, and the articles' times right.
        leaps = [gap.end for gap in store.runs.gaps() if _is_leap(gap, latest, now)]
        if leaps:
            rewinding.redate_articles(store, now, since=min(leaps))
        elif latest > now + _RESET:
            return False
        _start_from(store, now, latest)
    return True


def trust_clock(store: Store, now: int) -> None:
    """For an operator who knows that the clock is right: brings back every time in the future."""
    rewinding.redate_articles(store, now, since=now)
    _start_from(store, now, store.runs.latest_time() or now)


def _start_from(store: Store, now: int, latest: int) -> None:
    rewinding.relist_recent(store, now)
    rewinding.reschedule(store, now)
    # Last, so that an interrupted rewind is repeated.
    store.runs.forget(after=now + CLOCK_SKEW, until=latest)


def _is_leap(gap: Gap, latest: int, now: int) -> bool:
    """Whether a gap between runs is explained by the clock leaping ahead, and now being right.

    If so, the present lies in the gap, and the runs after it fit in the time that really passed.
    """
    passed = DAY if gap.start is None else now - gap.start
    return now < gap.end and passed >= 0 and latest - gap.end <= passed + CLOCK_SKEW
