"""Articles' stored analyses, cached in the process. Import it where it is used: it loads numpy."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from shared.core.records import Article, Body, Reader
from shared.models.features.context import Context
from shared.models.features.features import Features, read_features
from shared.models.features.schema import SCHEMA
from shared.services.predictions import draft_of
from shared.storage.store import Store

# About 30 MB. Past this many, the older half is dropped.
_MAX_CACHED = 8000
# Readers whose private copies' analyses are cached: as many as there are fitted tastes.
_CACHED_READERS = 16


class StoredAnalyses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cached: dict[str, Features] = {}

    def __call__(self, ids: Iterable[str]) -> dict[str, Features]:
        """The analyses by id, in the order given. Those not cached are read in one round."""
        cached, ids = self._cached, list(ids)
        if missing := [id_ for id_ in ids if id_ not in cached]:
            stored = self._store.articles.features(missing)
            loaded = {id_: read_features(stored[id_]) for id_ in missing if id_ in stored}
            # The dict is replaced and never changed, as other threads may be reading it.
            cached = cached | loaded
            start = _MAX_CACHED // 2 if len(cached) > _MAX_CACHED else 0
            self._cached = {
                id_: features
                for id_, features in islice(cached.items(), start, None)
                if features.schema == SCHEMA  # others are being backfilled
            }
        return {id_: cached[id_] for id_ in ids if id_ in cached}


class OwnAnalyses:
    """The site's analyses, and those of one reader's private copies."""

    def __init__(self, store: Store, reader: Reader) -> None:
        self._store, self._reader = store, reader.id
        self._own: dict[str, Features] = {}

    def __call__(self, ids: Iterable[str]) -> dict[str, Features]:
        own, ids = self._own, list(ids)
        found = analyses_of(self._store)(id_ for id_ in ids if id_ not in own)
        if missing := [id_ for id_ in ids if id_ not in own and id_ not in found]:
            copies = self._store.copies.features(self._reader, missing)
            self._own = own = own | {card.id: _of_copy(card, stored) for card, stored in copies}
        return {id_: features for id_ in ids if (features := found.get(id_) or own.get(id_))}


def _of_copy(article: Article, stored: bytes) -> Features:
    """No job backfills a copy, so one without current features is analysed from its summary."""
    if stored and (features := read_features(stored)).schema == SCHEMA:
        return features
    return read_features(Context().peek(draft_of(article, Body(article.summary))))


analyses_of = lru_cache(1)(StoredAnalyses)
own_analyses_of = lru_cache(_CACHED_READERS)(OwnAnalyses)
