"""Matches queries for alerts. Nobody is there to skip a weak match, so every word is needed."""

from collections.abc import Sequence

import numpy as np

from functions.search.manifest import IndexStore
from functions.search.ranking import Order, Ranking, rank
from functions.search.reading import IndexReader
from functions.search.resolving import resolved_query
from functions.search.syntax import Phrase, Query, Role
from functions.search.unindexed import MemoryIndex, NewestArticles
from shared.core.errors import DamagedError
from shared.services.lists import Lists
from shared.storage.store import Store


def matches_among(store: Store, lists: Lists, text: str, ids: Sequence[str], now: int) -> set[str]:
    """Those of the articles that match, whether or not the search job has indexed them yet."""
    return set(_newest(MemoryIndex(store, ids, 1), _strict(store, lists, text, now), len(ids)))


def newest_matches(store: Store, lists: Lists, text: str, limit: int, now: int) -> list[str]:
    query = _strict(store, lists, text, now)
    try:
        return _newest(IndexStore(store.table), query, limit)
    except DamagedError:
        return _newest(NewestArticles(store, 1), query, limit)


def _strict(store: Store, lists: Lists, text: str, now: int) -> Query:
    query = resolved_query(store, lists, text, now)
    query.clauses = [
        clause._replace(role=Role.MUST) if clause.role is Role.PLAIN else clause
        for clause in query.clauses
    ]
    return query


def _newest(index: IndexStore, query: Query, limit: int) -> list[str]:
    reader, manifest = IndexReader(index), index.manifest()
    phrases = [option.words for option in query.options if isinstance(option, Phrase)]
    found = reader.look_up(
        manifest,
        manifest.generation,
        {word for phrase in phrases for word in phrase},
        {option for option in query.options if isinstance(option, str)},
        exact=any(len(phrase) > 1 for phrase in phrases),
        timed=True,
    )
    ranked = rank(found, query, (), Ranking.BM25, Order.NEW, limit, lambda _, by: np.zeros_like(by))
    return [row.id.hex() for row in reader.rows(found.view, ranked.rows)]
