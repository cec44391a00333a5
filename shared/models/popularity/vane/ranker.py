"""Vane: a kernel ridge on the latest votes, mixed with a linear model of all that was learned."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import compress
from typing import Self

import numpy as np

from shared.core.batches import batched, grouped
from shared.core.records import category_key
from shared.models.features.embedding import DIMENSIONS, unpack_embeddings
from shared.models.features.features import Features, read_features
from shared.models.popularity.display import summed
from shared.models.popularity.feedback import Feedback
from shared.models.popularity.interface import Draft, Interests, Outcome, Reason, TrainingExample
from shared.models.popularity.profile_set import ProfileSet
from shared.models.popularity.vane import signals
from shared.models.popularity.vane.hashed_features import HashedFeatures, Mask, hash_features
from shared.models.popularity.vane.interests import find_interests
from shared.models.popularity.vane.labels import SPREAD, Labels
from shared.models.popularity.vane.neighbours import Vectors
from shared.models.popularity.vane.profiles import Profile, SharedProfile
from shared.models.popularity.vane.reasons import kernel_effects, linear_effects
from shared.models.popularity.vane.recent_votes import RecentVotes
from shared.models.sparse import Floats

# Articles per learning step. All are predicted before any is learned, as they were on arrival.
_LEARNING_BATCH = 512
_SCORING_BATCH = 256


class Vane:
    def __init__(self, stored: Mapping[str, bytes], feedback: Feedback) -> None:
        self._profiles = ProfileSet(stored, SharedProfile, Profile)
        self._feedback = feedback
        self._solved: dict[Profile | None, Floats] = {}  # each profile's blend coefficients
        self._solved_embedding: list[Floats] = []
        self._with_unlearned: RecentVotes | None = None

    def predict(self, features: Sequence[bytes]) -> list[float]:
        weights = self._profiles.shared.mixture.weights()
        percentiles: list[float] = []
        for articles in batched(map(read_features, features), _SCORING_BATCH):
            scores = weights.kernel * self._recent_votes.scores(articles) + weights.constant
            if self._profiles.shared.table.today:
                scores += weights.linear * self._linear(articles, self._analyse(articles)[2])
            percentiles += _to_percentiles(scores).tolist()
        return percentiles

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        """The effects on the prediction, which sum to its distance from 50."""
        article, weights = read_features(features), self._profiles.shared.mixture.weights()
        own = self._profiles.own(article.category)
        hashed, _, [values] = self._analyse([article])
        coefficients = self._coefficients(own) * weights.linear
        coefficients[signals.CONSTANT] += weights.constant
        [by_kernel] = self._recent_votes.scores([article])
        score = (values * coefficients).sum() + weights.kernel * by_kernel
        if not score:
            return []
        points = (_to_percentiles(score) - 50) / score
        scaled = coefficients * points
        linear = linear_effects(article, draft, self._effects(hashed, own, scaled), values * scaled)
        kernel = kernel_effects(article, draft, self._recent_votes, weights.kernel * points)
        return summed([*linear, *kernel])

    def interests(self, category: str | None) -> Interests:
        own = None if category is None else self._profiles.own(category_key(category))
        return find_interests(self._profiles.shared, own)

    def has_learned(self) -> bool:
        return self._profiles.shared.table.today > 0 or bool(self._recent_votes)

    def knowing(self, unlearned: Sequence[TrainingExample]) -> Self:
        ranker = copy(self)
        ranker._with_unlearned = self._recent_votes.extended(unlearned)
        return ranker

    def learn(self, examples: Sequence[TrainingExample], now: int) -> None:
        labels = self._profiles.shared.labeller.label(examples, self._feedback)
        begun: set[Profile] = set()
        informative = np.flatnonzero(labels.weights).tolist()
        for batch in batched(informative, _LEARNING_BATCH):
            articles = [read_features(examples[index].features) for index in batch]
            shared = self._profiles.shared_to_train()
            owns = [self._profiles.own_to_train(article.category) for article in articles]
            for profile in {shared, *filter(None, owns)} - begun:
                profile.begin_day(shared.labeller.epoch)
                begun.add(profile)
            outcomes = [examples[index].outcome for index in batch]
            self._learn(articles, outcomes, labels.part(np.array(batch)))
            self._solved.clear()
            self._solved_embedding.clear()
        if informative:
            shared = self._profiles.shared_to_train()
            shared.recent_votes = shared.recent_votes.extended(examples[at] for at in informative)

    def changed_profiles(self) -> Mapping[str, bytes]:
        return self._profiles.changed()

    @property
    def _recent_votes(self) -> RecentVotes:
        known = self._with_unlearned
        return self._profiles.shared.recent_votes if known is None else known

    def _learn(
        self, articles: Sequence[Features], outcomes: Sequence[Outcome], labels: Labels
    ) -> None:
        shared = self._profiles.shared
        hashed, vectors, values = self._analyse(articles)
        self._learn_mixture(articles, outcomes, labels, values)
        # The blend skips corrections: their signals have already seen the label, and would leak it.
        scaled, first_weights = values * signals.SCALES, labels.weights * labels.is_new
        shared.blend.learn(scaled, labels.targets, first_weights)
        residuals = labels.errors(values[:, signals.WEIGHTS].sum(axis=1))
        shared.neighbours.learn(vectors, labels, residuals)
        embeddings = _embeddings(articles)
        for ridge, outcome in zip(shared.by_embedding, (labels.targets, residuals), strict=True):
            ridge.learn(embeddings, outcome, first_weights)
        shared.keep_titles(articles, labels)
        shared.table.learn(hashed, labels)
        explained = hashed.total(shared.table.look_up(hashed).weight)
        unexplained = labels._replace(targets=labels.targets - explained)

        for own, mask in self._by_category(articles):
            own_labels = labels.part(mask)
            own.blend.learn(scaled[mask], own_labels.targets, first_weights[mask])
            own.table.learn(own.table.modelled(hashed.of_articles(mask)), unexplained.part(mask))
            own.keep_titles(list(compress(articles, mask)), own_labels)

    def _learn_mixture(
        self,
        articles: Sequence[Features],
        outcomes: Sequence[Outcome],
        labels: Labels,
        values: Floats,
    ) -> None:
        mixture, weights = self._profiles.shared.mixture, labels.weights * labels.is_new
        is_imported = np.array([outcome.history is not None for outcome in outcomes])
        has_outside = np.array([outcome.outside is not None for outcome in outcomes])
        mixture.count(weights, is_imported | has_outside)
        if not is_imported.all():
            kernel, linear = self._recent_votes.scores(articles), self._linear(articles, values)
            mixture.learn(kernel, linear, labels.targets, weights * ~is_imported)

    def _linear(self, articles: Sequence[Features], values: Floats) -> Floats:
        owns = [self._profiles.own(article.category) for article in articles]
        scores: Floats = (values * np.array([self._coefficients(own) for own in owns])).sum(axis=1)
        return scores

    def _analyse(self, articles: Sequence[Features]) -> tuple[HashedFeatures, Vectors, Floats]:
        """The articles' hashed features, term vectors and signal values."""
        shared, hashed = self._profiles.shared, hash_features(articles)
        vectors, parts = Vectors.of(articles, hashed), shared.table.look_up(hashed)
        values = np.zeros((len(articles), signals.COUNT))
        values[:, signals.WEIGHTS] = hashed.total_by_kind(parts.weight)
        values[:, signals.MEANS] = hashed.total_by_kind(parts.mean)
        values[:, signals.TRENDS] = hashed.total_by_kind(parts.trend)
        values[:, signals.NEIGHBOURS] = shared.neighbours.signals(vectors)
        values[:, signals.EMBEDDING] = self._embedding_signals(articles)
        values[:, signals.RECENCY] = signals.recency_features(articles)
        values[:, signals.CONSTANT] = 1
        for own, mask in self._by_category(articles):
            modelled = own.table.modelled(hashed.where(mask[hashed.rows]))
            values[:, signals.OWN] += modelled.total(own.table.look_up(modelled).weight)[:, None]
        return hashed, vectors, values

    def _embedding_signals(self, articles: Sequence[Features]) -> Floats:
        if not self._solved_embedding:
            ridges = self._profiles.shared.by_embedding
            self._solved_embedding += [ridge.coefficients(np.zeros(DIMENSIONS)) for ridge in ridges]
        embeddings = _embeddings(articles)
        return np.column_stack([(embeddings * row).sum(axis=1) for row in self._solved_embedding])

    def _effects(self, hashed: HashedFeatures, own: Profile | None, coefficients: Floats) -> Floats:
        """Each hashed feature's part of the score."""
        parts = self._profiles.shared.table.look_up(hashed)
        effects: Floats = parts.weight * coefficients[signals.WEIGHTS][hashed.kinds]
        effects += parts.mean * coefficients[signals.MEANS][hashed.kinds]
        effects += parts.trend * coefficients[signals.TRENDS][hashed.kinds]
        if own:
            effects += own.table.look_up(hashed).weight * coefficients[signals.OWN]
        return effects

    def _coefficients(self, own: Profile | None) -> Floats:
        """A category's blend coefficients, with the shared ones (`own` is None) as their prior."""
        if own not in self._solved:
            prior = self._coefficients(None) if own else signals.PRIOR
            blend = (own or self._profiles.shared).blend
            self._solved[own] = blend.coefficients(prior / signals.SCALES) * signals.SCALES
        return self._solved[own]

    def _by_category(self, articles: Sequence[Features]) -> Iterator[tuple[Profile, Mask]]:
        by_category = grouped((article.category, row) for row, article in enumerate(articles))
        for category, rows in by_category.items():
            if own := self._profiles.own(category):
                yield own, np.bincount(rows, minlength=len(articles)) > 0


def _embeddings(articles: Sequence[Features]) -> Floats:
    return unpack_embeddings([article.embedding for article in articles]).astype(np.float64)


def _to_percentiles(scores: Floats) -> Floats:
    """Rescales scores linearly to percentiles, and squashes those near 0 and 100 into range."""
    centred = scores / SPREAD
    percentiles: Floats = 50 + 50 * centred / (1 + centred**6) ** (1 / 6)
    return np.clip(percentiles, 0, 100)
