"""Where the board is kept: one blob, named by the score job's head."""

from collections.abc import Iterator

from shared.models.lists.board import Board
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Blobs
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.heads import Head, Heads, could_hold

JOB = "score"
CONTEXT = "context"  # the name of the score head's part that holds the feature context
_PART = "board"
_BOARD = Codec(Board, version=1)


class Boards:
    def __init__(self, heads: Heads, blobs: Blobs) -> None:
        self._heads = heads
        self._blobs = blobs

    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"blobs/{JOB}", Origin.DERIVED, Backup.CHECKPOINT)

    def name(self, head: Head | None = None) -> str | None:
        """The name of the head's board, or of the current one. None before there is any."""
        return (head or self._heads.read(JOB)).blobs.get(_PART)

    def load(self, name: str | None) -> Board:
        """Raises MissingBlobError for a board that was replaced over an hour ago."""
        return Board([], written_at=0) if name is None else _BOARD.decode(self._blobs.get(name))

    @staticmethod
    def is_name(name: str) -> bool:
        return could_hold(name, JOB, _PART)

    @staticmethod
    def parts(board: Board) -> dict[str, bytes]:
        return {_PART: _BOARD.encode(board)}
