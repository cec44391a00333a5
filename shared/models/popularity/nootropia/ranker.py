"""The paper's ranker, in its simple and its improved version."""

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
from shared.models.popularity.nootropia.network import Change, Extract
from shared.models.popularity.nootropia.profile import Example, Profile
from shared.models.popularity.percentiles import Standing, standings
from shared.models.popularity.profile_set import ProfileSet

# Liked articles. With fewer, a category borrows from the profile for all, in proportion.
SELF_RELIANT_FROM = 20

# In votes: what the most popular article of a feed is worth, until it gets a vote of our own.
_BEST_OUTSIDE = 0.25

# Drops a term used once that occurs in half of 1,000 articles, or a third of 50,000.
TF_IDF_THRESHOLD = 0.1


def extract_simple(article: Features) -> Extract:
    """Every term weighs the same, and all co-occur."""
    size = len(article.terms)
    weights = np.full(size, 1 / max(article.length, 1))
    return Extract(article.terms, weights, np.ones(len(pairs(size)[0]), np.bool_))


def extract_improved(article: Features) -> Extract:
    """Terms above the threshold weigh their tf-idf, and co-occur within a window."""
    weights = article.tf_idf()
    kept = weights > TF_IDF_THRESHOLD
    first, second = pairs(len(kept))
    together = article.nearby_pairs()[kept[first] & kept[second]]
    return Extract(list(compress(article.terms, kept.tolist())), weights[kept], together)


class _Day(NamedTuple):
    """What one profile has to learn."""

    changes: list[Change]
    examples: list[Example]
    liked: list[Features]


class Nootropia:
    def __init__(
        self,
        extract: Callable[[Features], Extract],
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
        whole, *lesser = self._predict([article, *without])
        return largest_reasons(
            Reason("term", spellings[term], whole - less)
            for term, less in zip(terms, lesser, strict=True)
        )

    def interests(self, category: str | None) -> Interests:
        own = None if category is None else self._profiles.own(category_key(category))
        return (own if own and own.network else self._profiles.shared).interests()

    def has_learned(self) -> bool:
        return bool(self._profiles.shared.network)

    def learn(self, lessons: Sequence[TrainingExample], now: int) -> None:
        lessons = [lesson for lesson in lessons if lesson.learned or self._is_informative(lesson)]
        if not any(self._votes(one.outcome) or self._votes(one.learned) for one in lessons):
            return
        shared = _Day([], [], [])
        own: dict[str, _Day] = defaultdict(lambda: _Day([], [], []))
        for lesson, standing in zip(lessons, self._standings(lessons), strict=True):
            article = read_features(lesson.features)
            votes, learned = self._votes(lesson.outcome), self._votes(lesson.learned)
            change = Change(self._extract(article), votes, learned) if votes != learned else None
            for day in (shared, own[article.category]):
                if change:
                    day.changes.append(change)
                if lesson.learned is None:
                    day.examples.append(Example(article, votes, standing))
                if votes > 0 >= learned:
                    day.liked.append(article)

        if any(shared):
            self._profiles.shared_to_teach().learn(*shared)
        for category, day in own.items():
            if any(day) and (profile := self._profiles.own_to_teach(category)):
                profile.learn(*day)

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

    def _is_informative(self, lesson: TrainingExample) -> bool:
        """An article that nobody saw must not count against its category."""
        return lesson.outcome.seen != 0 or self._votes(lesson.outcome) != 0

    def _standings(self, lessons: Sequence[TrainingExample]) -> list[Standing]:
        """How each lesson's votes rank among those of all categories' recent articles."""
        votes = np.array([self._votes(lesson.outcome) for lesson in lessons], np.float64)
        is_new = np.array([lesson.learned is None for lesson in lessons], np.bool_)
        return standings(votes, np.concatenate([self._profiles.shared.recent_votes, votes[is_new]]))
