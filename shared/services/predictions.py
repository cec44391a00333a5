"""Read-only access to the serving profiles' predictions, reasons and interests.

The models are imported lazily, so that idle jobs and non-personal lists do not load numpy.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, TypeVar

from shared.core.records import Article, Body
from shared.core.settings import Settings
from shared.models.popularity.interface import Draft, Interests, Ranker, Reason, TrainingExample
from shared.models.popularity.profile_set import DamagedProfileError
from shared.storage.content.articles import article_key
from shared.storage.jobs.heads import Head, head_key
from shared.storage.snapshots.boards import CONTEXT, JOB, UNLEARNED
from shared.storage.snapshots.profiles import JOB as ADAPT_JOB
from shared.storage.snapshots.profiles import ModelVersion
from shared.storage.store import Store

if TYPE_CHECKING:
    from shared.models.features.context import Context

T = TypeVar("T")

# Interests take tens of milliseconds to find, and change only once a day.
_CACHED_INTERESTS = 64


class ServingRanker:
    """A ranker's read-only side. If a profile cannot be used, an untrained ranker takes over."""

    def __init__(self, profiles: ModelVersion, unlearned: Sequence[TrainingExample] = ()) -> None:
        self._profiles = profiles
        self._unlearned = unlearned
        self._ranker: Ranker | None = None

    def predict(self, features: Sequence[bytes]) -> list[float]:
        return self._ask(lambda ranker: ranker.predict(features))

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        return self._ask(lambda ranker: ranker.explain(features, draft))

    def interests(self, category: str | None) -> Interests:
        return self._ask(lambda ranker: ranker.interests(category))

    def has_learned(self) -> bool:
        return self._ask(lambda ranker: ranker.has_learned())

    def _ask(self, question: Callable[[Ranker], T]) -> T:
        from shared.models.popularity.rankers import open_ranker

        try:
            self._ranker = self._ranker or _opened(self._profiles).knowing(self._unlearned)
            return question(self._ranker)
        except DamagedProfileError as error:
            self._profiles.mark_damaged(error)
            self._ranker = open_ranker(self._profiles.ranker, {}).knowing(self._unlearned)
            return question(self._ranker)


serving_ranker = lru_cache(maxsize=1)(ServingRanker)


@lru_cache(maxsize=1)
def _opened(profiles: ModelVersion) -> Ranker:
    """Cached apart from ServingRanker, so that new votes do not make it read the profiles again."""
    from shared.models.popularity.rankers import open_ranker

    return open_ranker(profiles.ranker, profiles)


@lru_cache(_CACHED_INTERESTS)
def _interests(profiles: ModelVersion, category: str | None) -> Interests:
    return ServingRanker(profiles).interests(category)


def draft_of(article: Article, body: Body) -> Draft:
    return Draft(
        article.title, article.category, article.listed_at, body.text, article.url, article.source
    )


def current_context(store: Store) -> "Context":
    return _load_context(store, store.heads.read(JOB).blobs.get(CONTEXT))


def _load_context(store: Store, name: str | None) -> "Context":
    from shared.models.features.context import Context

    return store.heads.load(name, Context.from_bytes, otherwise=Context)


class Predictor:
    """Makes and explains predictions. Keep one per process, as it caches the feature context."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._profiles = partial(store.profiles.serving, settings.ranker)
        self._context = lru_cache(maxsize=1)(partial(_load_context, store))
        self._unlearned = lru_cache(maxsize=1)(store.boards.unlearned)

    def predict(self, draft: Draft, reader: str | None = None) -> tuple[float, list[Reason]]:
        scored, adapted = self._store.heads.read_many(JOB, ADAPT_JOB)
        features = self._context(scored.blobs.get(CONTEXT)).peek(draft)
        ranker = self._ranker(scored, adapted)
        effects = ranker.explain(features, draft)
        return ranker.predict([features])[0], self._readable(effects, draft, adapted, reader)

    def read_ahead(self, article_id: str) -> None:
        """What reasons() will want, beyond the head that every list reads."""
        self._store.table.get_many([article_key(article_id, "arrival"), head_key(ADAPT_JOB)])

    def reasons(self, article: Article, body: Body, reader: str | None = None) -> list[Reason]:
        draft = draft_of(article, body)
        if not (arrival := self._store.articles.arrivals([article.id]).get(article.id)):
            return self.predict(draft, reader)[1]  # it waits to be scored
        scored, adapted = self._store.heads.read_many(JOB, ADAPT_JOB)
        effects = self._ranker(scored, adapted).explain(arrival.features, draft)
        return self._readable(effects, draft, adapted, reader)

    def interests(self, category: str | None) -> Interests:
        from shared.models.popularity.wording import readable_interests

        adapted = self._store.heads.read(ADAPT_JOB)
        interests = _interests(self._profiles(adapted), category)
        return readable_interests(interests, self._store.profiles.glossary(adapted))

    def _ranker(self, scored: Head, adapted: Head) -> ServingRanker:
        return serving_ranker(self._profiles(adapted), self._unlearned(scored.blobs.get(UNLEARNED)))

    def _readable(
        self, effects: list[Reason], draft: Draft, adapted: Head, reader: str | None
    ) -> list[Reason]:
        from shared.models.popularity.wording import readable_reasons

        nameable = self._own_votes_among(effects, reader) if reader else ()
        return readable_reasons(effects, draft, self._store.profiles.glossary(adapted), nameable)

    def _own_votes_among(self, effects: list[Reason], reader: str) -> Collection[str]:
        """The articles that a reason may name: still listed, and voted that way by this reader.

        Naming any other would tell them how someone else voted.
        """
        effect_of = {reason.article: reason.effect for reason in effects if reason.article}
        votes = self._store.votes.of_reader(reader, effect_of) if effect_of else {}
        own = [article for article, vote in votes.items() if vote * effect_of[article] > 0]
        return self._store.articles.listings(own) if own else ()
