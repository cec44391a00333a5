"""Read-only access to the serving profiles' predictions, reasons and interests.

The models are imported lazily, so that idle jobs and non-personal lists do not load numpy.
"""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from shared.core.records import Article, Body
from shared.core.settings import Settings
from shared.models.popularity.interface import Draft, Interests, Ranker, Reason
from shared.storage.backends.protocols import Blobs
from shared.storage.snapshots.boards import CONTEXT, JOB
from shared.storage.snapshots.profiles import ModelVersion
from shared.storage.store import Store

if TYPE_CHECKING:
    from shared.models.features.context import Context

# Interests take tens of milliseconds to find, and change only once a day.
_CACHED_INTERESTS = 64


@lru_cache(maxsize=1)
def serving_ranker(profiles: ModelVersion) -> Ranker:
    """The ranker for this model version. It is cached and shared, so callers must not train it."""
    from shared.models.popularity.rankers import open_ranker

    return open_ranker(profiles.ranker, profiles)


@lru_cache(_CACHED_INTERESTS)
def _interests(profiles: ModelVersion, category: str | None) -> Interests:
    return serving_ranker(profiles).interests(category)


def draft_of(article: Article, body: Body) -> Draft:
    return Draft(
        article.title, article.category, article.listed_at, body.text, article.url, article.source
    )


def load_context(blobs: Blobs, name: str | None) -> "Context":
    from shared.models.features.context import Context

    return Context.from_bytes(blobs.get(name)) if name else Context()


class Predictor:
    """Makes and explains predictions. Keep one per process, as it caches the feature context."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._profiles = partial(store.profiles.serving, settings.ranker)
        self._context = lru_cache(maxsize=1)(partial(load_context, store.blobs))

    def predict(self, draft: Draft) -> tuple[float, list[Reason]]:
        name = self._store.heads.read(JOB).blobs.get(CONTEXT)
        features, ranker = self._context(name).peek(draft), self._ranker()
        return ranker.predict([features])[0], ranker.explain(features, draft)

    def reasons(self, article: Article, body: Body) -> list[Reason]:
        arrival = self._store.articles.arrivals([article.id]).get(article.id)
        return self._ranker().explain(arrival.features, draft_of(article, body)) if arrival else []

    def interests(self, category: str | None) -> Interests:
        return _interests(self._profiles(), category)

    def _ranker(self) -> Ranker:
        return serving_ranker(self._profiles())
