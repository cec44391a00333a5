"""The orders that a list can have."""

from shared.core.records import Listing
from shared.models.lists.board import Board, is_open
from shared.models.lists.coverage import folded
from shared.models.lists.hot import hot
from shared.models.lists.sorts import Sort


def ordered(board: Board, sort: Sort) -> list[Listing]:
    """The board's listings in the given order. Ties stay newest first."""
    match sort:
        case Sort.HOT:
            return hot(board)
        case Sort.PREDICTED:
            return folded(sorted(board.listings, key=lambda item: item.predicted, reverse=True))
        case Sort.TOP:
            still_open = (item for item in board.listings if is_open(item, board.written_at))
            return folded(sorted(still_open, key=lambda item: item.weighted_votes, reverse=True))
        case Sort.NEW:
            return board.listings
