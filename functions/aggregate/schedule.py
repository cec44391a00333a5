"""When a feed is next polled. Nothing here does I/O or reads a clock."""

from msgspec.structs import replace

from shared.core.records import stable_id
from shared.core.times import DAY, HOUR, MINUTE
from shared.storage.content.feeds import SITE_LIMIT_FEEDS, HostBackOffs, PollState

MIN_INTERVAL = 15 * MINUTE
MAX_INTERVAL = 6 * HOUR
# Multipliers for the interval. They balance when about one poll in four finds news.
_AFTER_NEWS, _AFTER_NONE = 0.5, 1.25
# Healthy feeds fall due together, in rounds, as a commit costs much the same for 5 articles or 50.
_ROUND = MIN_INTERVAL
# The longest wait after failures, so a feed that recovers is noticed in about half a day.
MAX_BACKOFF = 12 * HOUR
# The wait after a rate limit that names no time, and the cap on one that does.
DEFAULT_RETRY_AFTER, MAX_RETRY_AFTER = HOUR, 7 * DAY
# Some servers answer 304 although the feed has changed, so they are believed only for this long.
_TRUST_VALIDATORS_FOR = DAY


def may_be_conditional(state: PollState, now: int) -> bool:
    return 0 <= now - state.downloaded_at < _TRUST_VALIDATORS_FOR


def succeeded(feed_id: str, state: PollState, now: int, *, had_news: bool) -> PollState:
    interval = state.interval
    if state.succeeded_at is not None:  # the first poll's backlog does not show the feed's pace
        interval = int(interval * (_AFTER_NEWS if had_news else _AFTER_NONE))
        interval = min(max(interval, MIN_INTERVAL), MAX_INTERVAL)
    return replace(
        state,
        due=round(_jittered(interval, feed_id, now) / _ROUND) * _ROUND,
        interval=interval,
        polled_at=now,
        succeeded_at=now,
        failures=0,
        error=None,
    )


def failed(feed_id: str, state: PollState, now: int, error: str, *, delay: int = 0) -> PollState:
    wait = min(MIN_INTERVAL << min(state.failures, 16), MAX_BACKOFF)
    return replace(
        state,
        due=max(_jittered(wait, feed_id, now), now + delay),
        polled_at=now,
        failures=state.failures + 1,
        error=error,
    )


def rate_limited(earlier: HostBackOffs | None, feed_id: str, until: int) -> HostBackOffs:
    others = [other for other in (earlier.feeds if earlier else ()) if other != feed_id]
    return HostBackOffs([*others, feed_id][-SITE_LIMIT_FEEDS:], until)


def is_backing_off(back_offs: HostBackOffs | None, now: int) -> bool:
    return back_offs is not None and back_offs.is_in_force(now)


def _jittered(wait: int, feed_id: str, now: int) -> int:
    """The time `wait` from now, give or take a quarter, so that feeds added together spread out."""
    return now + wait * 3 // 4 + int(stable_id(feed_id, str(now)), 16) % (wait // 2)
