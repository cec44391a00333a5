"""The board: the bounded set of articles that the ranked lists are made from."""

from bisect import bisect
from collections.abc import Callable, Iterable
from functools import cache, partial

from shared.core.batches import grouped
from shared.core.records import Listing, Record, category_key
from shared.core.times import DAY
from shared.models.lists.sorts import Period
from shared.models.popularity.track_record import ASSUMED_SKILL

# How long an article is open: it competes in For you, and is rescored when the profiles change.
OPEN_FOR = 14 * DAY

# The board keeps this many of the newest open articles, in any category: a busy site's day.
_NEWEST_OPEN = 5_000
# Each category keeps its newest articles, however old, and its best open ones by prediction and by
# votes, and the month's most voted. These quotas shrink to keep the board near _BUDGET articles.
_NEWEST_EACH = 500
_BEST_EACH = 200
_BUDGET = 20_000


class Board(Record, frozen=True):
    listings: list[Listing]
    written_at: int
    learned: bool = False  # whether the ranker had learned anything when it predicted
    skill: float = ASSUMED_SKILL  # how far its predictions have proved right, from the track record


def is_open(listing: Listing, now: int) -> bool:
    return listing.article.listed_at > now - OPEN_FOR


def is_within(period: Period, listing: Listing, now: int) -> bool:
    return listing.article.listed_at > now - period.seconds


def recency(listing: Listing) -> tuple[int, str]:
    return listing.article.listed_at, listing.article.id


def worth_keeping(listings: Iterable[Listing], now: int) -> list[Listing]:
    """The listings that stay on the board, the newest first."""
    newest_first = sorted(listings, key=recency, reverse=True)
    keys = map(cache(category_key), [listing.article.category for listing in newest_first])
    categories = grouped(zip(keys, newest_first, strict=True))
    share = min(1, _BUDGET / (_NEWEST_EACH + 2 * _BEST_EACH) / max(len(categories), 1))
    newest, best = int(_NEWEST_EACH * share) or 1, int(_BEST_EACH * share)

    kept = _while(newest_first, partial(is_open, now=now))[:_NEWEST_OPEN]
    for members in categories.values():
        kept += members[:newest]
        if len(members) > newest:
            still_open = _while(members, partial(is_open, now=now))
            this_month = _while(members, partial(is_within, Period.MONTH, now=now))
            votes = [listing.weighted_votes for listing in this_month]
            kept += _best(best, still_open, [listing.predicted for listing in still_open])
            kept += _best(best, still_open, votes)
            kept += (item for item in _best(best, this_month, votes) if item.weighted_votes > 0)
    ids = {listing.article.id for listing in kept}
    return [listing for listing in newest_first if listing.article.id in ids]


def _while(newest_first: list[Listing], is_recent: Callable[[Listing], bool]) -> list[Listing]:
    return newest_first[: bisect(newest_first, False, key=lambda item: not is_recent(item))]


def _best(count: int, listings: list[Listing], merits: list[float]) -> list[Listing]:
    """The earlier listing wins a tie. This runs every minute, and is faster than nlargest."""
    order = sorted(range(len(listings)), key=merits.__getitem__, reverse=True)
    return [listings[at] for at in order[:count]]
