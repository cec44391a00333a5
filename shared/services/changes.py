"""The change feed: the change log, with each article as it is now."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.cursors import Cursors
from shared.core.records import Listing
from shared.services.lists import Lists
from shared.storage.content.changes import LogEntry, Position
from shared.storage.jobs.pending import ChangeType
from shared.storage.store import Store

_CURSORS = Cursors(Position, "changes")


class Change(NamedTuple):
    type: ChangeType
    article_id: str
    listing: Listing | None  # None exactly if the type is REMOVED
    cursor: str  # just past this change; it is the same at every reading, and no other's
    is_news: bool  # the arrival of a submitted link, or of an article of a feed's later poll


class ChangePage(NamedTuple):
    changes: list[Change]
    next_cursor: str
    restarted: bool  # the cursor was from after a backup that has since been restored


class ChangeFeed:
    def __init__(self, store: Store, lists: Lists) -> None:
        self._store = store
        self._lists = lists

    def end(self) -> str:
        """The cursor past every change so far."""
        return _CURSORS.encode(self._store.changes.end())

    def page(self, cursor: str | None, limit: int) -> ChangePage:
        """The changes past a cursor, or from the start. The listings' votes may be a minute old."""
        start = _CURSORS.decode(cursor) or Position()
        entries = self._store.changes.read(start, limit)
        if entries is None:
            return self.page(None, limit)._replace(restarted=True)
        changes = self._changes(entries) if entries else []
        return ChangePage(changes, changes[-1].cursor if changes else _CURSORS.encode(start), False)

    def _changes(self, entries: Sequence[LogEntry]) -> list[Change]:
        # From the table: the board learns of an edit or a hiding only at score's next run.
        shown = self._store.articles.shown([entry.article_id for entry in entries])
        on_board = self._lists.current().by_id
        changes = []
        for kind, article_id, position, is_arrival in entries:
            cursor = _CURSORS.encode(position)
            if kind is ChangeType.REMOVED or article_id not in shown:
                changes.append(Change(ChangeType.REMOVED, article_id, None, cursor, is_news=False))
            elif (stored := shown[article_id]).story:
                # Without `also`, as no change would be logged when one of those is hidden.
                listing = replace(on_board.get(article_id, stored), article=stored.article, also=())
                is_news = is_arrival and listing.article.is_news
                changes.append(Change(kind, article_id, listing, cursor, is_news))
            else:
                break  # score has numbered it, and is about to store its first score
        return changes
