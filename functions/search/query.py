"""Answers a query. It loads numpy, so modules that also serve plain lists import it late."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import NamedTuple

from functions.search.manifest import IndexStore
from functions.search.ranking import Order, Ranking, rank
from functions.search.reading import IndexReader
from functions.search.snippets import Highlighter
from functions.search.syntax import Phrase, muted_options, parse
from shared.core.cursors import Cursors, Unsigned, short_id
from shared.core.errors import ExpiredCursorError
from shared.core.records import Article, Body, Listing
from shared.models.reader.mutes import Mutes
from shared.services.lists import Lists
from shared.storage.store import Store

__all__ = ["Hit", "Order", "Ranking", "Results", "search"]

# Edits can shift ranks between pages. Look this many ranks either way for the cursor's article.
_DRIFT = 20
# Pages' worth of hits read to fill one when summaries have muted words. Then it is left short.
_MAX_FILLS = 10
_NO_MUTES = Mutes()

# On AWS each read is a round trip, so independent reads run concurrently.
_pool = ThreadPoolExecutor(thread_name_prefix="search")


class Hit(NamedTuple):
    listing: Listing  # with its votes as of now
    score: float  # higher is better; comparable within one query only
    snippet: str  # escaped text with <mark>, and so safe as HTML


class Results(NamedTuple):
    hits: list[Hit]
    total: int
    next_cursor: str | None
    muted: int  # matches that the reader's mutes hide, which the total leaves out
    notes: list[str]  # what was not understood


class _Position(NamedTuple):
    """Where a page starts. Later pages ignore articles indexed since the first page."""

    generation: Unsigned
    offset: Unsigned = 0
    last: str = ""  # the id of the previous page's last article
    muted: Unsigned = 0  # hits that earlier pages dropped for a word in their summaries


def search(
    store: Store,
    lists: Lists,
    text: str,
    *,
    limit: int = 20,
    cursor: str | None = None,
    order: Order = Order.RELEVANCE,
    ranking: Ranking = Ranking.BM25,
    snippets: bool = True,
    mutes: Mutes = _NO_MUTES,
    now: int | None = None,
) -> Results:
    """A page of the articles that match. Without snippets, no article's text is read."""
    text = text.encode(errors="replace").decode()
    query, reader = parse(text, int(time.time()) if now is None else now), _reader(store)
    board = _pool.submit(lists.current)
    manifest = reader.stored.manifest()
    cursors = Cursors(_Position, short_id(text, order, ranking))
    generation, offset, last, dropped = cursors.decode(cursor) or _Position(manifest.generation)
    if generation < manifest.rebuilt:
        raise ExpiredCursorError(
            "The cursor has expired, as the index was rebuilt. Start again from the first page."
        )

    muted = muted_options(mutes)
    options = [*query.options, *muted]
    words = {word for option in options if isinstance(option, Phrase) for word in option.words}
    tags = {option for option in options if isinstance(option, str)}
    view, found = reader.look_up(manifest, generation, words, tags)
    depth = offset + limit * (_MAX_FILLS if mutes else 1) + (_DRIFT if cursor else 0)
    ranked = rank(view, query, found, ranking, order, depth, muted)
    nearby = range(max(offset - _DRIFT, 0), min(offset + _DRIFT, len(ranked.rows)))
    after_last = (at + 1 for at in nearby if view.catalogue.id_of(ranked.rows[at]) == last)
    start = next(after_last, offset) if cursor else 0
    highlighter = cache(partial(Highlighter, query.sought))

    def hits_of(page: slice) -> list[Hit]:
        rows = {view.catalogue.id_of(row): row for row in ranked.rows[page]}
        scores = dict(zip(rows, ranked.scores[page], strict=True))
        bodies = _pool.submit(store.articles.bodies, rows if snippets else ())

        def snippet(article: Article) -> str:
            body = bodies.result().get(article.id, Body())
            language = view.catalogue.languages[rows[article.id]].decode()
            return highlighter(language).snippet(body.text or article.summary or article.title)

        return [
            Hit(listing, scores[listing.article.id], snippet(listing.article) if snippets else "")
            for listing in lists.listings(rows, board.result())
        ]

    hits: list[Hit] = []
    for _ in range(_MAX_FILLS if mutes else 1):
        if len(hits) == limit or start >= len(ranked.rows):
            break
        stop = min(start + limit - len(hits), len(ranked.rows))
        read = hits_of(slice(start, stop))
        unmuted = [hit for hit in read if not (mutes and mutes.matches(hit.listing.article))]
        hits += unmuted
        start, dropped = stop, dropped + len(read) - len(unmuted)
    following = None
    if start < ranked.total:
        last = view.catalogue.id_of(ranked.rows[start - 1])
        following = cursors.encode(_Position(generation, start, last, dropped))
    total = max(ranked.total - dropped, len(hits))
    return Results(hits, total, following, ranked.muted + dropped, query.notes)


@lru_cache(1)
def _reader(store: Store) -> IndexReader:
    return IndexReader(IndexStore(store.table))
