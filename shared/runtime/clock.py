"""Notices that the clock has been set back, and stops trusting the times stored meanwhile."""

import logging

from shared.core.times import CLOCK_SKEW, DAY, HOUR
from shared.storage.jobs import rewinding
from shared.storage.jobs.runs import Gap
from shared.storage.store import Store

logger = logging.getLogger(__name__)


def follow_clock(store: Store, now: int) -> None:
    """Compares the time with the latest run's. Called before every run."""
    runs = store.runs.last_successes()
    latest = max((run.started_at for run in runs.values()), default=None)
    if latest is None or now > latest + CLOCK_SKEW:
        store.runs.save_gap(Gap(latest, now))
    elif latest > now + CLOCK_SKEW:
        logger.error("The clock has gone back by %s hours.", (latest - now) // HOUR)
        # If the clock is behind now, the articles' times are right and must be kept.
        was_ahead = any(is_leap(gap, latest, now) for gap in store.runs.gaps())
        rewind(store, now, articles_too=was_ahead)


def rewind(store: Store, now: int, *, articles_too: bool) -> None:
    if articles_too:
        rewinding.redate_articles(store, now)
    rewinding.relist_recent(store, now)
    rewinding.reschedule(store, now)
    store.runs.forget_after(now + CLOCK_SKEW)  # last, so that an interrupted rewind is repeated


def is_leap(gap: Gap, latest: int, now: int) -> bool:
    """Whether a gap between runs is explained by the clock leaping ahead, and now being right.

    If so, the present lies in the gap, and the runs after it fit in the time that really passed.
    """
    passed = DAY if gap.start is None else now - gap.start
    return now < gap.end and passed >= 0 and latest - gap.end <= passed + CLOCK_SKEW
