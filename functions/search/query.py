"""Search, for everything that shows results. Import it where it is used: it loads numpy."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import Annotated, NamedTuple

from msgspec import Meta

from functions.search.manifest import IndexStore
from functions.search.ranking import Order, Ranking, rank
from functions.search.reading import IndexReader
from functions.search.snippets import Highlighter
from functions.search.syntax import MAX_QUERY_LENGTH, parse
from shared.core.cursors import NOT_THIS_LIST, from_cursor, to_cursor
from shared.core.errors import ExpiredCursorError, InvalidInputError
from shared.core.records import Article, Body, Listing, stable_id
from shared.services.lists import Lists
from shared.storage.store import Store

__all__ = ["MAX_QUERY_LENGTH", "Hit", "Order", "Ranking", "Results", "search"]

# How far the last article of a page may have sunk, through edits, and still be found again.
_DRIFT = 20

# On AWS each read is a round trip, so those that do not depend on each other go side by side.
_beside = ThreadPoolExecutor(thread_name_prefix="search")


class Hit(NamedTuple):
    listing: Listing  # with its votes as of now
    score: float  # higher is better; comparable within one query only
    snippet: str  # escaped text with <mark>, and so safe as HTML


class Results(NamedTuple):
    hits: list[Hit]
    total: int
    next_cursor: str | None


class _Place(NamedTuple):
    """Where a page starts. Later pages ignore what was indexed after the first."""

    search_id: str
    generation: Annotated[int, Meta(ge=0, lt=2**32)]
    offset: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    last: str = ""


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
    board = _beside.submit(lists.current)
    manifest = reader.stored.manifest()
    search_id = stable_id(text, order, ranking)[:8]
    place = from_cursor(cursor, _Place) if cursor else _Place(search_id, manifest.generation)
    if place.search_id != search_id:
        raise InvalidInputError(NOT_THIS_LIST)
    if place.generation < manifest.rebuilt:
        raise ExpiredCursorError(
            "The cursor has expired, as the index was rebuilt. Start again from the first page."
        )

    words = {word for clause in query.clauses for word in clause.words}
    tags = {one for one in query.options if isinstance(one, str)}
    view, found = reader.look_up(manifest, place.generation, words, tags)
    depth = place.offset + limit + (_DRIFT if cursor else 0)
    ranked = rank(view, query, found, ranking, order, depth)
    nearby = range(max(place.offset - _DRIFT, 0), min(place.offset + _DRIFT, len(ranked.rows)))
    after_last = (at + 1 for at in nearby if view.catalogue.id_of(ranked.rows[at]) == place.last)
    start = next(after_last, place.offset) if cursor else 0
    page = slice(start, start + limit)
    rows = {view.catalogue.id_of(row): row for row in ranked.rows[page]}
    scores = dict(zip(rows, ranked.scores[page], strict=True))

    bodies = _beside.submit(store.articles.bodies, rows if snippets else ())
    listings = lists.listings(rows, board.result())
    highlighter = cache(partial(Highlighter, {*query.words, *query.characters}))

    def snippet(article: Article) -> str:
        body = bodies.result().get(article.id, Body())
        language = view.catalogue.languages[rows[article.id]].decode()
        return highlighter(language).snippet(body.text or article.summary or article.title)

    hits = [
        Hit(one, scores[one.article.id], snippet(one.article) if snippets else "")
        for one in listings
    ]
    if page.stop >= ranked.total:
        return Results(hits, ranked.total, None)
    return Results(
        hits, ranked.total, to_cursor(place._replace(offset=page.stop, last=[*rows][-1]))
    )


@lru_cache(1)
def _reader(store: Store) -> IndexReader:
    return IndexReader(IndexStore(store.table))
