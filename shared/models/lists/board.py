"""The board: the bounded set of articles that the ranked lists are made from."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest

from shared.core.records import Listing, Record, category_key
from shared.core.times import DAY

# So long an article competes in `top`, and is rescored when the profiles change.
OPEN_FOR = 14 * DAY

# A day's articles at the size that the cost estimate assumes.
_NEWEST_OPEN = 5_000
# A category's share: its newest, however old, and its best of those still open. The shares
# shrink when there are so many categories that the board would outgrow the budget.
_NEWEST_EACH = 500
_BEST_EACH = 200
_BUDGET = 20_000


class Board(Record, frozen=True):
    listings: list[Listing]
    written_at: int
    learned: bool = False  # whether the predictions rest on any votes


def is_open(listing: Listing, now: int) -> bool:
    return listing.article.listed_at > now - OPEN_FOR


def recency(listing: Listing) -> tuple[int, str]:
    return listing.article.listed_at, listing.article.id


def worth_keeping(listings: Iterable[Listing], now: int) -> list[Listing]:
    """Those that have a place on the board, the newest first."""
    newest_first = sorted(listings, key=recency, reverse=True)
    categories = defaultdict(list)
    for listing in newest_first:
        categories[category_key(listing.article.category)].append(listing)
    share = min(1, _BUDGET / (_NEWEST_EACH + 2 * _BEST_EACH) / max(len(categories), 1))
    newest, best = int(_NEWEST_EACH * share) or 1, int(_BEST_EACH * share)

    kept = [one for one in newest_first[:_NEWEST_OPEN] if is_open(one, now)]
    for members in categories.values():
        still_open = [one for one in members if is_open(one, now)]
        kept += members[:newest]
        kept += nlargest(best, still_open, key=lambda one: one.predicted)
        kept += nlargest(best, still_open, key=lambda one: one.weighted_votes)
    ids = {listing.article.id for listing in kept}
    return [listing for listing in newest_first if listing.article.id in ids]
