"""Articles that have yet to follow their feed or category, and categories' former names."""

import secrets
import time
from collections.abc import Iterator

from msgspec.structs import replace

from shared.core.records import Article, Record, category_key
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Write
from shared.storage.content.articles import CARD, WITHDRAWN, article_key, timeline_keys
from shared.storage.holdings import Backup, Holding, Origin, Repository

_MOVES, _FORMER_NAMES = "moves", "former-categories"


class Move(Record, frozen=True):
    """Either one feed's articles go wherever it now is, or all of a category's go to `target`."""

    source: str  # the category that they leave
    feed: str | None = None
    target: str | None = None
    start: str | None = None  # the position on the timeline at which to go on


_MOVE = Codec(Move, version=1)


class Moves(Repository):
    def holdings(self) -> list[Holding]:
        return [
            Holding(_MOVES, Origin.PRECIOUS, Backup.LAST, live=True),
            Holding(_FORMER_NAMES, Origin.PRECIOUS, Backup.COPY),
        ]

    def renamed(self) -> dict[str, str]:
        """From the key of each name that a category has had, to the name that it has now."""
        return {key.sort: str(item["name"]) for key, item in self._table.query(_FORMER_NAMES)}

    def save_renaming(self, old_key: str, new: str) -> None:
        earlier = [key for key, name in self.renamed().items() if category_key(name) == old_key]
        keys = (Key(_FORMER_NAMES, key) for key in {old_key, *earlier})
        self._table.write_many([Put(key, {"name": new}) for key in keys])

    def waiting(self) -> Iterator[tuple[Key, Move]]:
        """In the order in which they were asked for."""
        return ((key, _MOVE.from_item(item)) for key, item in self._table.query(_MOVES))

    def seems_empty(self) -> bool:
        return not self._table.glance(_MOVES, limit=1)

    @staticmethod
    def add_write(move: Move) -> Put:
        key = Key(_MOVES, f"{time.time_ns():x}{secrets.token_hex(4)}")
        return Put(key, _MOVE.to_item(move))

    @staticmethod
    def advance_write(key: Key, move: Move, start: str | None) -> Write:
        """Ends the move if `start` is None. Conditional, so that overlapping runs take turns."""
        unchanged = _MOVE.to_item(move)
        if start is None:
            return Delete(key, unchanged)
        return Put(key, _MOVE.to_item(replace(move, start=start)), unchanged)

    @staticmethod
    def article_writes(listed: Article, card: Item, category: str) -> list[Write]:
        """Moves one article. Conditional on its card, so that no edit is undone."""
        moved = replace(listed, category=category, is_moved=True)
        key, unchanged = article_key(moved.id, "card"), {**card, WITHDRAWN: None}
        writes: list[Write] = [Put(key, {**card, **CARD.to_item(moved)}, unchanged)]
        (_, old), (_, new) = timeline_keys(listed), timeline_keys(moved)
        return writes if old == new else [*writes, Delete(old), Put(new, {})]
