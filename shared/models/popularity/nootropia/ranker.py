"""Spiliopoulos's ranker, in its simple and its improved version."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from shared.core.records import category_key
from shared.models.features.features import Features, pairs, read_features
from shared.models.popularity.display import largest_reasons, spellings_in
from shared.models.popularity.feedback import Feedback, votes_of
from shared.models.popularity.interface import Draft, Interests, Outcome, Reason, TrainingExample
from shared.models.popularity.nootropia.network import Change, WeightedTerms
from shared.models.popularity.nootropia.profile import JudgedArticle, Profile
from shared.models.popularity.percentiles import WinRate, win_rates
from shared.models.popularity.profile_set import ProfileSet

# Until a category has this many liked articles, its prediction is mixed with the shared profile's.
SELF_RELIANT_FROM = 20

# Votes credited to a feed's most popular article at its publisher, until it gets a vote here.
_BEST_OUTSIDE = 0.25

# Drops a term used once that occurs in half of 1,000 articles, or a third of 50,000.
TF_IDF_THRESHOLD = 0.1


def extract_simple(article: Features) -> WeightedTerms:
    """Every term weighs the same, and all co-occur."""
    size = len(article.terms)
    weights = np.full(size, 1 / max(article.length, 1))
    return WeightedTerms(article.terms, weights, np.ones(len(pairs(size)[0]), np.bool_))


def extract_improved(article: Features) -> WeightedTerms:
    """Terms above the threshold weigh their tf-idf, and co-occur within a window."""
    weights = article.tf_idf()
    kept = weights > TF_IDF_THRESHOLD
    first, second = pairs(len(kept))
    together = article.nearby_pairs()[kept[first] & kept[second]]
    return WeightedTerms(list(compress(article.terms, kept.tolist())), weights[kept], together)


class _Batch(NamedTuple):
    """One day's training data for one profile."""

    changes: list[Change]
    judged: list[JudgedArticle]
    liked: list[Features]


class Nootropia:
    def __init__(
        self,
        extract: Callable[[Features], WeightedTerms],
        stored: Mapping[str, bytes],
        feedback: Feedback,
    ) -> None:
        self._extract = extract
        self._feedback = feedback
        self._profiles = ProfileSet(stored, Profile, Profile)

    def predict(self, features: Sequence[bytes]) -> list[float]:
        return self._predict([read_features(stored) for stored in features])

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        """A term's effect is what the prediction would lose without it."""
        article, spellings = read_features(features), spellings_in(draft)
        terms = [term for term in article.terms if term in spellings]
        without = [
            replace(article, terms=[other for other in article.terms if other != term])
            for term in terms
        ]
        whole, *ablated = self._predict([article, *without])
        return largest_reasons(
            Reason("term", spellings[term], whole - without_term)
            for term, without_term in zip(terms, ablated, strict=True)
        )

    def interests(self, category: str | None) -> Interests:
        own = None if category is None else self._profiles.own(category_key(category))
        return (own if own and own.network else self._profiles.shared).interests()

    def has_learned(self) -> bool:
        return bool(self._profiles.shared.network)

    def knowing(self, unlearned: Sequence[TrainingExample]) -> "Nootropia":
        """Spiliopoulos's method learns an article's votes after a day, and no sooner."""
        return self

    def learn(self, examples: Sequence[TrainingExample], now: int) -> None:
        examples = list(filter(self._is_informative, examples))
        if not any(self._votes(item.outcome) or self._votes(item.learned) for item in examples):
            return
        shared = _Batch([], [], [])
        own: dict[str, _Batch] = defaultdict(lambda: _Batch([], [], []))
        for example, win_rate in zip(examples, self._win_rates(examples), strict=True):
            article = read_features(example.features)
            votes, learned = self._votes(example.outcome), self._votes(example.learned)
            change = Change(self._extract(article), votes, learned) if votes != learned else None
            for batch in (shared, own[article.category]):
                if change:
                    batch.changes.append(change)
                if example.learned is None:
                    batch.judged.append(JudgedArticle(article, votes, win_rate))
                if votes > 0 >= learned:
                    batch.liked.append(article)

        if any(shared):
            self._profiles.shared_to_train().learn(*shared)
        for category, batch in own.items():
            if any(batch) and (profile := self._profiles.own_to_train(category)):
                profile.learn(*batch)

    def changed_profiles(self) -> Mapping[str, bytes]:
        return self._profiles.changed()

    def _predict(self, articles: Sequence[Features]) -> list[float]:
        by_profile = defaultdict(list)
        for index, article in enumerate(articles):
            own = self._profiles.own(article.category)
            share = own.liked_articles / SELF_RELIANT_FROM if own and own.network else 0
            if own and share > 0:
                by_profile[own].append((index, min(share, 1)))
            if share < 1:
                by_profile[self._profiles.shared].append((index, 1 - max(share, 0)))

        percentiles = np.zeros(len(articles))
        for profile, entries in by_profile.items():
            indexes, shares = zip(*entries, strict=True)
            predicted = profile.predict([articles[index] for index in indexes])
            percentiles[list(indexes)] += predicted * shares
        return list(map(float, np.clip(percentiles, 0, 100)))

    def _votes(self, outcome: Outcome | None) -> float:
        if outcome is None:
            return 0
        above_average = max(2 * (outcome.outside or 0) - 1, 0)
        return votes_of(outcome, self._feedback) or _BEST_OUTSIDE * above_average

    def _is_informative(self, example: TrainingExample) -> bool:
        """False for a new article that nobody saw: it must not count against its category."""
        return bool(example.learned or example.outcome.seen != 0 or self._votes(example.outcome))

    def _win_rates(self, examples: Sequence[TrainingExample]) -> list[WinRate]:
        """How each example's votes rank among those of all categories' recent articles."""
        votes = np.array([self._votes(example.outcome) for example in examples], np.float64)
        is_new = np.array([example.learned is None for example in examples], np.bool_)
        return win_rates(votes, np.concatenate([self._profiles.shared.recent_votes, votes[is_new]]))
