"""Vane: clues become signals, signals are blended, and every part learns from the error."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.core.batches import batched
from shared.core.records import category_key
from shared.models.features.features import Features, read_features
from shared.models.popularity.feedback import Feedback
from shared.models.popularity.interface import Draft, Interests, Reason, TrainingExample
from shared.models.popularity.percentiles import Floats
from shared.models.popularity.profile_set import ProfileSet
from shared.models.popularity.vane import signals
from shared.models.popularity.vane.hashed_features import HashedFeatures, hash_features
from shared.models.popularity.vane.interests import find_interests
from shared.models.popularity.vane.labels import SPREAD, Labels
from shared.models.popularity.vane.neighbours import Vectors
from shared.models.popularity.vane.profiles import Profile, SharedProfile
from shared.models.popularity.vane.reasons import find_reasons

# Articles that are all predicted before any of them is learned, as they were on arrival.
_LEARNING_BATCH = 512
_SCORING_BATCH = 256


class _Reading(NamedTuple):
    clues: HashedFeatures
    vectors: Vectors
    signals: Floats


class Vane:
    def __init__(self, stored: Mapping[str, bytes], feedback: Feedback) -> None:
        self._profiles = ProfileSet(stored, SharedProfile, Profile)
        self._feedback = feedback
        self._trusts: dict[Profile | None, Floats] = {}

    def predict(self, features: Sequence[bytes]) -> list[float]:
        percentiles: list[float] = []
        for articles in batched(map(read_features, features), _SCORING_BATCH):
            trusts = np.array([self._trust(self._profiles.own(one.category)) for one in articles])
            scores = (self._read(articles).signals * trusts).sum(axis=1)
            percentiles += _to_percentiles(scores).tolist()
        return percentiles

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        """The score is a sum, so all effects together make up the distance from 50."""
        article = read_features(features)
        own = self._profiles.own(article.category)
        clues, _, [found] = self._read([article])
        trust = self._trust(own)
        score = (found * trust).sum()
        if not score:
            return []
        trust = trust * (_to_percentiles(score) - 50) / score
        return find_reasons(article, draft, self._effects(clues, own, trust), found * trust)

    def interests(self, category: str | None) -> Interests:
        own = None if category is None else self._profiles.own(category_key(category))
        return find_interests(self._profiles.shared, own)

    def has_learned(self) -> bool:
        return self._profiles.shared.table.today > 0

    def learn(self, lessons: Sequence[TrainingExample], now: int) -> None:
        verdicts = self._profiles.shared.evidence.weigh(lessons, self._feedback)
        begun: set[Profile] = set()
        for batch in batched(np.flatnonzero(verdicts.weights).tolist(), _LEARNING_BATCH):
            articles = [read_features(lessons[at].features) for at in batch]
            shared = self._profiles.shared_to_teach()
            owns = [self._profiles.own_to_teach(article.category) for article in articles]
            for profile in {shared, *filter(None, owns)} - begun:
                profile.begin_day(shared.evidence.era)
                begun.add(profile)
            self._learn(articles, verdicts.part(np.array(batch)))
            self._trusts.clear()

    def changed_profiles(self) -> Mapping[str, bytes]:
        return self._profiles.changed()

    def _learn(self, articles: Sequence[Features], verdicts: Labels) -> None:
        shared = self._profiles.shared
        clues, vectors, found = self._read(articles)
        # A corrected article has been learned, so its signals would flatter themselves.
        first_weights = verdicts.weights * verdicts.is_new
        shared.blend.learn(found * signals.SCALES, verdicts.targets, first_weights)
        surprises = verdicts.errors(found[:, signals.WEIGHTS].sum(axis=1))
        shared.neighbours.learn(vectors, verdicts, surprises)
        shared.note_titles(articles, verdicts)
        shared.table.learn(clues, verdicts)
        explained = clues.total(shared.table.look_up(clues).weight)
        left_over = verdicts._replace(targets=verdicts.targets - explained)

        for own, its in self._by_category(articles):
            own.blend.learn(found[its] * signals.SCALES, verdicts.targets[its], first_weights[its])
            own.table.learn(own.table.heeded(clues.of_articles(its)), left_over.part(its))
            own.note_titles(list(compress(articles, its)), verdicts.part(its))

    def _read(self, articles: Sequence[Features]) -> _Reading:
        shared, clues = self._profiles.shared, hash_features(articles)
        vectors, views = Vectors.of(articles, clues), shared.table.look_up(clues)
        found = np.zeros((len(articles), signals.COUNT))
        found[:, signals.WEIGHTS] = clues.total_by_kind(views.weight)
        found[:, signals.MEANS] = clues.total_by_kind(views.mean)
        found[:, signals.TRENDS] = clues.total_by_kind(views.trend)
        found[:, signals.NEIGHBOURS] = shared.neighbours.signals(vectors)
        found[:, signals.MOMENT] = signals.moments(articles)
        found[:, signals.CONSTANT] = 1
        for own, its in self._by_category(articles):
            heeded = own.table.heeded(clues.where(its[clues.rows]))
            found[:, signals.OWN] += heeded.total(own.table.look_up(heeded).weight)[:, None]
        return _Reading(clues, vectors, found)

    def _effects(self, clues: HashedFeatures, own: Profile | None, trust: Floats) -> Floats:
        """Each clue's part of the score."""
        views = self._profiles.shared.table.look_up(clues)
        effects: Floats = views.weight * trust[signals.WEIGHTS][clues.kinds]
        effects += views.mean * trust[signals.MEANS][clues.kinds]
        effects += views.trend * trust[signals.TRENDS][clues.kinds]
        return effects + own.table.look_up(clues).weight * trust[signals.OWN] if own else effects

    def _trust(self, own: Profile | None) -> Floats:
        """A category's blend starts from the shared one, and so borrows until it knows better."""
        if own not in self._trusts:
            prior = self._trust(None) if own else signals.PRIOR
            blend = (own or self._profiles.shared).blend
            self._trusts[own] = blend.trust(prior / signals.SCALES) * signals.SCALES
        return self._trusts[own]

    def _by_category(
        self, articles: Sequence[Features]
    ) -> Iterator[tuple[Profile, NDArray[np.bool_]]]:
        numbers: dict[str, int] = {}
        numbered = np.array([numbers.setdefault(one.category, len(numbers)) for one in articles])
        for category, number in numbers.items():
            if own := self._profiles.own(category):
                yield own, numbered == number


def _to_percentiles(scores: Floats) -> Floats:
    """The score is the expected percentile, rescaled. This only bends it short of the ends."""
    leaning = scores / SPREAD
    percentiles: Floats = 50 + 50 * leaning / (1 + leaning**6) ** (1 / 6)
    return np.clip(percentiles, 0, 100)
