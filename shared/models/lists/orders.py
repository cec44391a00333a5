"""The orders that a list can have."""

from shared.core.records import Listing
from shared.core.times import DAY
from shared.models.lists.board import Board, is_within
from shared.models.lists.coverage import folded
from shared.models.lists.hot import hot
from shared.models.lists.sorts import Period, Sort

# Predicted ranks the articles of this long a period together: enough for a missed day.
_PERIOD = 2 * DAY


def ordered(board: Board, sort: Sort, period: Period = Period.FORTNIGHT) -> list[Listing]:
    """The board's listings in the given order. Ties stay newest first. `period` is for `top`."""
    match sort:
        case Sort.HOT:
            return hot(board)
        case Sort.PREDICTED:
            return folded(_by_prediction(board.listings))
        case Sort.TOP:
            recent = (item for item in board.listings if is_within(period, item, board.written_at))
            return folded(sorted(recent, key=lambda item: item.weighted_votes, reverse=True))
        case Sort.NEW:
            return board.listings


def _by_prediction(listings: list[Listing]) -> list[Listing]:
    """The period up to the newest article first, then each earlier one, the best first in each."""
    newest = max((item.article.listed_at for item in listings), default=0)
    return sorted(
        listings, key=lambda item: ((newest - item.article.listed_at) // _PERIOD, -item.predicted)
    )
