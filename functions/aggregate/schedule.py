"""When a feed is next polled. Nothing here does I/O or reads a clock."""

from msgspec.structs import replace

from shared.core.records import stable_id
from shared.core.times import DAY, HOUR, MINUTE
from shared.storage.content.feeds import HostBackOffs, PollState

MIN_INTERVAL = 15 * MINUTE
MAX_INTERVAL = 6 * HOUR
# Together these settle where one poll in four finds news.
_AFTER_NEWS, _AFTER_NONE = 0.5, 1.25
# A feed that has recovered is noticed within half a day.
MAX_BACKOFF = 12 * HOUR
# For a server that asks for a rest and does not say how long, or names an absurd time.
DEFAULT_REST, MAX_REST = HOUR, 7 * DAY
# One or two feeds may have limits of their own. More, and the limit is the site's.
_REFUSALS_OF_A_SITE = 3


def succeeded(feed_id: str, state: PollState, now: int, *, had_news: bool) -> PollState:
    interval = state.interval
    if state.succeeded_at is not None:  # a backlog says nothing of a feed's pace
        interval = int(interval * (_AFTER_NEWS if had_news else _AFTER_NONE))
        interval = min(max(interval, MIN_INTERVAL), MAX_INTERVAL)
    return replace(
        state,
        due=_after(interval, feed_id, now),
        interval=interval,
        polled_at=now,
        succeeded_at=now,
        failures=0,
        error=None,
    )


def failed(feed_id: str, state: PollState, now: int, error: str, *, rest: int = 0) -> PollState:
    wait = min(MIN_INTERVAL << min(state.failures, 16), MAX_BACKOFF)
    return replace(
        state,
        due=max(_after(wait, feed_id, now), now + rest),
        polled_at=now,
        failures=state.failures + 1,
        error=error,
    )


def refused(earlier: HostBackOffs | None, feed_id: str, until: int) -> HostBackOffs:
    others = [one for one in (earlier.feeds if earlier else ()) if one != feed_id]
    return HostBackOffs([*others, feed_id][-_REFUSALS_OF_A_SITE:], until)


def is_resting(refusals: HostBackOffs | None, now: int) -> bool:
    return bool(refusals and len(refusals.feeds) >= _REFUSALS_OF_A_SITE and now < refusals.until)


def _after(wait: int, feed_id: str, now: int) -> int:
    """Give or take a quarter, so that feeds that were added together spread out."""
    return now + wait * 3 // 4 + int(stable_id(feed_id, str(now)), 16) % (wait // 2)
