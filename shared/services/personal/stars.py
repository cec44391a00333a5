"""Stars from another feed reader become a reader's bookmarks and first training.

Every step may be repeated, and a bookmark is written last, so a second import finishes the first.
Import this where it is used: it loads numpy and the HTML parsers.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace
from pyroaring import BitMap

from shared.core.batches import batched
from shared.core.errors import ConflictError, InvalidInputError
from shared.core.records import Article, Body, Listing, Reader, category_key
from shared.core.times import DAY, HOUR
from shared.feeds.conversion import as_article
from shared.feeds.stars.files import Export, Limits, read_export
from shared.feeds.stars.items import Star
from shared.models.reader.events import Batch, Event, Kind, Mark
from shared.models.reader.marks import Change
from shared.net.links import page_key
from shared.services.lists import Lists
from shared.services.personal.events import latest_state
from shared.services.predictions import current_context, draft_of
from shared.storage.jobs.pending import Entry, Work
from shared.storage.readers.copies import Copy
from shared.storage.readers.rates import Rate
from shared.storage.store import Store

# The latest stars that train. A taste has room for 150 votes, so some is left for the reader's own.
TRAINED = 100
# Stars per round of writes.
_BATCH = 50

UPLOAD_LIMITS = Limits(unzipped_bytes=40 * 2**20, items=20_000)
# The bookmarks that uploads can bring a reader to.
MAX_BOOKMARKS, MAX_BOOKMARKS_ON_PROBATION = 5000, 200
# No round of writes starts after this long, as the gateway on AWS waits for 29 seconds.
UPLOAD_SECONDS = 15
_RATE = Rate("stars", 10, HOUR, "A reader may upload 10 files an hour. Try again in {wait}.")
_PROBATION_RATE = Rate(
    "stars on probation", 3, DAY, "A new reader may upload 3 files a day. Try again in {wait}."
)


class Imported(NamedTuple):
    added: int
    already_there: int
    unfinished: int = 0  # for which time ran out
    over_limit: int = 0


def upload_stars(
    store: Store, lists: Lists, reader: Reader, content: bytes, now: int
) -> tuple[Export, Imported]:
    """Imports a file within a reader's limits."""
    deadline = time.monotonic() + UPLOAD_SECONDS
    if not content:
        raise InvalidInputError("Choose a file that is not empty.")
    store.rates.spend(_PROBATION_RATE if reader.on_probation else _RATE, reader.id, now)
    export = read_export(content, now, UPLOAD_LIMITS)
    imported = StarImport(store, lists, export.stars, now).for_reader(
        reader.id,
        most=MAX_BOOKMARKS_ON_PROBATION if reader.on_probation else MAX_BOOKMARKS,
        is_late=lambda: time.monotonic() > deadline,
    )
    return export, imported


class StarImport:
    def __init__(self, store: Store, lists: Lists, stars: Mapping[str, Star], now: int) -> None:
        """`stars` are by article id, the last starred first."""
        self._store, self._lists, self._now = store, lists, now
        self._snapshot = lists.current()
        # An article from a table of history has an id that does not follow from its link.
        listed = (listing.article for listing in self._snapshot.board.listings)
        by_page = {(page_key(card.url), card.title): card.id for card in listed if card.url}
        self._stars = {
            by_page.get((page_key(star.entry.link or ""), star.entry.title), id_): star
            for id_, star in stars.items()
        }

    def for_everyone(self) -> Imported:
        """Adds them to the site's articles, and to nobody's bookmarks."""
        added = self._store.articles.add(map(self._article, reversed(self._stars)))
        return Imported(added, len(self._stars) - added)

    def for_reader(
        self, reader: str, *, most: int | None = None, is_late: Callable[[], bool] = lambda: False
    ) -> Imported:
        """Bookmarks the latest first, until the reader has `most` bookmarks or it is late."""
        saved = {article for _, article in self._store.bookmarks.of(reader)}
        new = [id_ for id_ in self._stars if id_ not in saved]
        allowed = new if most is None else new[: max(most - len(saved), 0)]
        latest, added = set(islice(self._stars, TRAINED)), 0
        trained = [id_ for id_ in allowed if id_ in latest]
        for ids in (trained, *batched(allowed[len(trained) :], _BATCH)):
            if added and is_late():
                break
            if ids:
                self._save(reader, ids, trains=ids is trained)
            added += len(ids)
        known = len(self._stars) - len(new)
        return Imported(added, known, len(allowed) - added, len(new) - len(allowed))

    def _save(self, reader: str, ids: Sequence[str], *, trains: bool) -> None:
        store = self._store
        stored = {item.article.id: item for item in self._lists.uncounted(ids, self._snapshot)}
        copies = [Copy(*self._article(id_)) for id_ in ids if id_ not in stored]
        store.copies.add(reader, list(self._analysed(copies)) if trains else copies)
        self._mark(reader, list(stored.values()))
        if trains:
            articles = {id_: listing.article for id_, listing in stored.items()}
            # A copy's category is mostly the default, which says nothing of the reader's taste.
            articles |= {copy.article.id: replace(copy.article, category="") for copy in copies}
            self._train(reader, [articles[id_] for id_ in reversed(ids)])
        store.bookmarks.change(reader, {id_: self._starred_at(id_) for id_ in ids})

    def _mark(self, reader: str, listings: Sequence[Listing]) -> None:
        numbers = BitMap(listing.number for listing in listings if listing.number)
        self._store.marks.change(reader, [(Change.READ, numbers), (Change.SAVE, numbers)])
        unscored = (listing.article.id for listing in listings if not listing.number)
        entries = (Entry.of(Work.MARK, [reader, id_], self._now) for id_ in unscored)
        self._store.table.write_many([entry.put() for entry in entries])

    def _train(self, reader: str, articles: Sequence[Article]) -> None:
        """Logs the stars as bookmark events, which stay out of the site's trends."""
        logs, by_id = self._store.event_logs, {article.id: article for article in articles}
        while True:
            latest = latest_state(self._store, logs.get(reader))
            learned = set(latest.state.marked(Mark.BOOKMARKED))
            new = (id_ for id_ in by_id if id_ not in learned)
            events = [Event(id_, Kind.BOOKMARK, self._starred_at(id_)) for id_ in new]
            if not events:
                return
            actions = latest.state.apply_events(events, by_id, {}, self._now).actions
            batch = Batch(self._now, actions, is_import=True)
            with suppress(ConflictError):  # another request by this reader appended first
                logs.append(latest.stored, latest.through + 1, batch, shared=False)
                return

    def _analysed(self, copies: Sequence[Copy]) -> Iterator[Copy]:
        context = current_context(self._store)
        return (Copy(card, body, context.peek(draft_of(card, body))) for card, body, _ in copies)

    def _article(self, article_id: str) -> tuple[Article, Body]:
        star, categories = self._stars[article_id], self._snapshot.categories
        published = star.published or star.starred_at
        article, body = as_article(article_id, star.entry, star.origin, published, self._now)
        known = filter(None, (categories.get(category_key(name)) for name in star.folders))
        return replace(article, category=next(known, article.category)), body

    def _starred_at(self, article_id: str) -> int:
        star = self._stars[article_id]
        return min(star.starred_at or star.published or self._now, self._now)
