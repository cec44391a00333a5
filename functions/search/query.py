"""Answers a query. It loads numpy, so modules that also serve plain lists import it late."""

import time
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Concatenate, NamedTuple, ParamSpec

from functions.search import meaning, unindexed
from functions.search.formulas import Scores
from functions.search.manifest import MANIFEST_KEY, IndexStore
from functions.search.pages import Row
from functions.search.ranking import Order, Ranking, rank
from functions.search.reading import IndexReader
from functions.search.resolving import narrow, resolved_query
from functions.search.snippets import Highlighter
from functions.search.syntax import Phrase, muted_options
from shared.core.cursors import Cursors, Unsigned, short_id
from shared.core.errors import DamagedError, ExpiredCursorError
from shared.core.records import Article, Listing
from shared.models.lists.filters import EVERYTHING, Filter
from shared.models.reader.marks import VISITOR, ReaderView
from shared.services.lists import Lists
from shared.services.personal.copies import own_copies
from shared.storage.store import Store

__all__ = ["Hit", "Order", "Ranking", "Results", "read_ahead", "search"]

P = ParamSpec("P")

# Edits can shift ranks between pages. Look this many ranks either way for the cursor's article.
_DRIFT = 20
# Pages' worth of hits read to fill one when summaries have muted words. Then it is left short.
_MAX_FILLS = 10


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


def _with_reader(
    answer: Callable[Concatenate[IndexReader, Store, P], Results],
) -> Callable[Concatenate[Store, P], Results]:
    """Supplies the store's index or, while that is damaged, one of the newest articles."""

    def ask(store: Store, /, *arguments: P.args, **options: P.kwargs) -> Results:
        reader = _reader(store)
        try:
            return answer(reader, store, *arguments, **options)
        except DamagedError:
            manifest = reader.stored.manifest()
            reader.stored.mark_suspect(manifest)
            results = answer(_stand_in(store, manifest.generation), store, *arguments, **options)
            return results._replace(notes=[*results.notes, unindexed.NOTE])

    return ask


@_with_reader
def search(
    reader: IndexReader,
    store: Store,
    lists: Lists,
    text: str,
    *,
    limit: int = 20,
    cursor: str | None = None,
    order: Order = Order.RELEVANCE,
    ranking: Ranking = Ranking.BM25,
    snippets: bool = True,
    view: ReaderView = VISITOR,
    wanted: Filter = EVERYTHING,
    now: int | None = None,
) -> Results:
    """A page of the articles that match. Without snippets, no article's text is read.

    The view's reader also finds their own private copies, and not what they have muted.
    """
    text = text.encode(errors="replace").decode()
    query = resolved_query(store, lists, text, int(time.time()) if now is None else now)
    narrow(query, wanted)
    board = store.table.start(lists.current)
    copies, mutes = own_copies(store, view), view.mutes
    owner = view.reader.id if view.reader and copies.saved else None
    manifest = unindexed.overlaid(reader.stored.manifest(), unindexed.segments_of(copies))
    narrowing = filter(None, (wanted.category, *wanted.conditions()))
    cursors = Cursors(_Position, short_id(text, order, ranking, *narrowing))
    generation, offset, last, dropped = cursors.decode(cursor) or _Position(manifest.generation)
    if generation < manifest.rebuilt:
        raise ExpiredCursorError(
            "The cursor has expired, as the index was rebuilt. Start again from the first page."
        )

    muted = muted_options(mutes)
    options = [*query.options, *muted]
    phrases = [option.words for option in options if isinstance(option, Phrase)]
    found = reader.look_up(
        manifest,
        generation,
        {word for phrase in phrases for word in phrase},
        {option for option in options if isinstance(option, str)},
        exact=ranking != Ranking.BM25 or any(len(phrase) > 1 for phrase in phrases),
        timed=order == Order.NEW or query.has_dates or not query.weights,
    )
    known_rows: dict[int, Row] = {}

    def rows_at(numbers: list[int]) -> list[Row]:
        if unknown := [number for number in numbers if number not in known_rows]:
            known_rows.update(zip(unknown, reader.rows(found.view, unknown), strict=True))
        return [known_rows[number] for number in numbers]

    def by_meaning(best: list[int], scores: Scores) -> Scores:
        return meaning.gains(
            " ".join(query.words), [row.embedding for row in rows_at(best)], scores
        )

    depth = offset + limit * (_MAX_FILLS if mutes else 1) + (_DRIFT if cursor else 0)
    ranked = rank(found, query, muted, ranking, order, depth, by_meaning)
    start = _resume(ranked.rows, rows_at, offset, last) if cursor else 0
    highlighter, snapshot = cache(partial(Highlighter, query.sought)), board()

    def hits_of(page: slice) -> list[Hit]:
        rows = {row.id.hex(): row for row in rows_at(ranked.rows[page])}
        scores = dict(zip(rows, ranked.scores[page], strict=True))
        texts = store.table.start(partial(store.articles.texts, rows if snippets else ()))
        listings = lists.listings(rows, snapshot, owner=owner)
        own_bodies = copies.bodies([it.article.id for it in listings if it.copy and snippets])

        def snippet(article: Article) -> str:
            own = own_bodies.get(article.id)
            text = own.text if own else texts().get(article.id)
            language = rows[article.id].language
            return highlighter(language).snippet(text or article.summary or article.title)

        return [
            Hit(listing, scores[listing.article.id], snippet(listing.article) if snippets else "")
            for listing in listings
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
        last = rows_at([ranked.rows[start - 1]])[0].id.hex()
        following = cursors.encode(_Position(generation, start, last, dropped))
    total = max(ranked.total - dropped, len(hits))
    return Results(hits, total, following, ranked.muted + dropped, query.notes)


def read_ahead(store: Store) -> None:
    """Within a request, this saves the search a round trip."""
    store.table.get(MANIFEST_KEY)


def _resume(
    ranked: list[int], rows_at: Callable[[list[int]], list[Row]], offset: int, last: str
) -> int:
    """The rank after the previous page's last article. It has seldom moved, so look there first."""
    for reach in (1, _DRIFT):
        first = max(offset - reach, 0)
        ids = [row.id.hex() for row in rows_at(ranked[first : offset + reach])]
        if last in ids:
            return first + ids.index(last) + 1
    return offset


@lru_cache(1)
def _reader(store: Store) -> IndexReader:
    return IndexReader(IndexStore(store.table))


@lru_cache(1)
def _stand_in(store: Store, generation: int) -> IndexReader:
    return IndexReader(unindexed.NewestArticles(store, generation))
