"""Answers a query. It loads numpy, so modules that also serve plain lists import it late."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import NamedTuple

from functions.search.manifest import IndexStore
from functions.search.ranking import Order, Ranking, rank
from functions.search.reading import IndexReader
from functions.search.snippets import Highlighter
from functions.search.syntax import parse
from shared.core.cursors import Cursors, Unsigned, short_id
from shared.core.errors import ExpiredCursorError
from shared.core.records import Article, Body, Listing
from shared.services.lists import Lists
from shared.storage.store import Store

__all__ = ["Hit", "Order", "Ranking", "Results", "search"]

# Edits can shift ranks between pages. Look this many ranks either way for the cursor's article.
_DRIFT = 20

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


class _Position(NamedTuple):
    """Where a page starts. Later pages ignore articles indexed since the first page."""

    generation: Unsigned
    offset: Unsigned = 0
    last: str = ""  # the id of the previous page's last article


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
) -> Results:
    """A page of the articles that match. Without snippets, no article's text is read."""
    text = text.encode(errors="replace").decode()
    query, reader = parse(text), _reader(store)
    board = _pool.submit(lists.current)
    manifest = reader.stored.manifest()
    cursors = Cursors(_Position, short_id(text, order, ranking))
    generation, offset, last = cursors.decode(cursor) or _Position(manifest.generation)
    if generation < manifest.rebuilt:
        raise ExpiredCursorError(
            "The cursor has expired, as the index was rebuilt. Start again from the first page."
        )

    words = {word for clause in query.clauses for word in clause.words}
    tags = {option for option in query.options if isinstance(option, str)}
    view, found = reader.look_up(manifest, generation, words, tags)
    depth = offset + limit + (_DRIFT if cursor else 0)
    ranked = rank(view, query, found, ranking, order, depth)
    nearby = range(max(offset - _DRIFT, 0), min(offset + _DRIFT, len(ranked.rows)))
    after_last = (at + 1 for at in nearby if view.catalogue.id_of(ranked.rows[at]) == last)
    start = next(after_last, offset) if cursor else 0
    page = slice(start, start + limit)
    rows = {view.catalogue.id_of(row): row for row in ranked.rows[page]}
    scores = dict(zip(rows, ranked.scores[page], strict=True))

    bodies = _pool.submit(store.articles.bodies, rows if snippets else ())
    listings = lists.listings(rows, board.result())
    highlighter = cache(partial(Highlighter, {*query.words, *query.characters}))

    def snippet(article: Article) -> str:
        body = bodies.result().get(article.id, Body())
        language = view.catalogue.languages[rows[article.id]].decode()
        return highlighter(language).snippet(body.text or article.summary or article.title)

    hits = [
        Hit(listing, scores[listing.article.id], snippet(listing.article) if snippets else "")
        for listing in listings
    ]
    if page.stop >= ranked.total:
        return Results(hits, ranked.total, None)
    following = _Position(generation, page.stop, [*rows][-1])
    return Results(hits, ranked.total, cursors.encode(following))


@lru_cache(1)
def _reader(store: Store) -> IndexReader:
    return IndexReader(IndexStore(store.table))
