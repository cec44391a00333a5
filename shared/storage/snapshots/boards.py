"""Where the board is kept: one blob, named by the score job's head."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from shared.core.errors import MissingBlobError
from shared.core.records import Listing, Tally
from shared.models.lists.board import Board
from shared.models.popularity.interface import TrainingExample
from shared.storage.backends.codec import Codec
from shared.storage.content.articles import Articles
from shared.storage.content.votes import Votes
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.heads import Head, Heads, could_hold
from shared.storage.snapshots.board_codec import BoardCodec

JOB = "score"
CONTEXT = "context"  # the name of the score head's part that holds the feature context
UNLEARNED = "unlearned"  # and of the part with the outcomes that adapt has yet to learn
_PART = "board"
_UNLEARNED = Codec(tuple[TrainingExample, ...], version=1)
# Articles on the board that stands in for a damaged one: few enough to read within a request.
_STAND_IN = 300


class Boards:
    def __init__(self, heads: Heads, articles: Articles, votes: Votes) -> None:
        self._heads = heads
        self._articles = articles
        self._votes = votes
        self._codec = BoardCodec()

    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"blobs/{JOB}", Origin.DERIVED, Backup.CHECKPOINT)

    def name(self, head: Head | None = None) -> str | None:
        """The name of the head's board, or of the current one. None before there is any."""
        return (head or self._heads.read(JOB)).blobs.get(_PART)

    def load(self, name: str | None) -> Board:
        """The board or, while it is damaged, one of the newest articles.

        Raises MissingBlobError for a board that was replaced over an hour ago.
        """
        if name is None:
            return Board([], written_at=0)
        return self.intact(name) or self._stand_in(name)

    def intact(self, name: str | None) -> Board | None:
        return self._heads.load(name, self._codec.decode, otherwise=lambda: None)

    def listings(self, ids: Sequence[str]) -> list[Listing]:
        """The listed articles among these, from the table, with first scores and current votes."""
        tallies = self._votes.tallies(ids)
        return [
            replace(listing, tally=tallies.get(article_id, Tally()))
            for article_id, listing in self._articles.listings(ids).items()
        ]

    def unlearned(self, name: str | None) -> tuple[TrainingExample, ...]:
        """The outcomes that predictions count before adapt has learned them."""
        return self._heads.load(name, _UNLEARNED.decode, otherwise=tuple)

    @staticmethod
    def unlearned_part(examples: tuple[TrainingExample, ...]) -> dict[str, bytes | None]:
        return {UNLEARNED: _UNLEARNED.encode(examples) if examples else None}

    def _stand_in(self, name: str) -> Board:
        if name != self.name():
            raise MissingBlobError(f"The board {name} has been replaced.")
        newest = self.listings([id_ for _, id_ in self._articles.newest(None, limit=_STAND_IN)])
        return Board(
            newest, written_at=max((item.article.first_seen for item in newest), default=0)
        )

    @staticmethod
    def is_name(name: str) -> bool:
        return could_hold(name, JOB, _PART)

    def parts(self, board: Board) -> dict[str, bytes]:
        return {_PART: self._codec.encode(board)}
