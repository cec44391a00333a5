"""Articles' stored analyses, cached in the process. Import it where it is used: it loads numpy."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from shared.models.features.features import Features, read_features
from shared.models.features.schema import SCHEMA
from shared.storage.store import Store

# About 30 MB. Past this many, the older half is dropped.
_MAX_CACHED = 8000


class StoredAnalyses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cached: dict[str, Features] = {}

    def __call__(self, ids: Iterable[str]) -> dict[str, Features]:
        """The analyses by id, in the order given. Those not cached are read in one round."""
        cached, ids = self._cached, list(ids)
        if missing := [id_ for id_ in ids if id_ not in cached]:
            arrivals = self._store.articles.arrivals(missing)
            loaded = {id_: read_features(arrival.features) for id_, arrival in arrivals.items()}
            # The dict is replaced and never changed, as other threads may be reading it.
            cached = cached | loaded
            start = _MAX_CACHED // 2 if len(cached) > _MAX_CACHED else 0
            self._cached = {
                id_: features
                for id_, features in islice(cached.items(), start, None)
                if features.schema == SCHEMA  # others are being backfilled
            }
        return {id_: cached[id_] for id_ in ids if id_ in cached}


analyses_of = lru_cache(1)(StoredAnalyses)
