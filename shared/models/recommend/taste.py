"""A reader's taste: kernel ridge regression on what they voted on, opened, passed over and typed.

It is fitted on request and never stored, so each vote counts at once.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from shared.models import kernel
from shared.models.features.context import Context
from shared.models.features.features import Features, read_features
from shared.models.popularity.interface import Draft
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Mark
from shared.models.sparse import Floats
from shared.text.languages import DEFAULT_LANGUAGE

# Loads the analysis of each article id, leaving out articles that no longer exist.
Analyses = Callable[[Iterable[str]], Mapping[str, Features]]

# The latest examples kept, which bounds a fit. Older reading lives on in the reader's terms.
MAX_VOTED, MAX_OPENED, MAX_PASSED_OVER = 150, 50, 240
# Without examples of what a reader does not choose, the most ordinary news would score highest.
# If what they passed over weighs less than this in all, a sample of the board makes up the weight.
_MIN_CONTRAST = 20

# A target and a weight for each mark. Of an article's marks, the first listed here decides.
_LABELS = {
    Mark.DISLIKED: (kernel.DOWNVOTE, kernel.VOTE_WEIGHT),
    Mark.HIDDEN: (kernel.DOWNVOTE, kernel.VOTE_WEIGHT),
    Mark.LIKED: (kernel.UPVOTE, kernel.VOTE_WEIGHT),
    Mark.BOOKMARKED: (kernel.UPVOTE, kernel.VOTE_WEIGHT),
    Mark.SHARED: (kernel.UPVOTE, kernel.VOTE_WEIGHT),
    Mark.OPENED: (kernel.UPVOTE / 2, kernel.SKIPPED_WEIGHT),
}
_SAMPLE_WEIGHT = 0.5
# A reader who acts on little of what they see skips much that they like. What they skipped has
# its full weight only if they act on this many articles for each, and less in proportion.
_KEEN_SHARE = 0.12
_MIN_SKIPPED_WEIGHT = 0.25
# A few typed words resemble any article less than a whole article does, so their target is higher.
_TYPED_TARGET = 2 * kernel.UPVOTE
# They are read in this many of the examples' commonest languages.
_LANGUAGES = 2
# Fitted tastes kept in a process, at up to 2 MB each.
_CACHED = 16


class Examples(NamedTuple):
    """All that a taste is fitted on."""

    acted: tuple[tuple[str, Mark], ...]
    passed_over: tuple[tuple[str, float], ...]  # with each one's weight
    sampled: tuple[str, ...]
    typed: tuple[str, ...]
    dismissed_terms: frozenset[str]

    @classmethod
    def of(cls, reader_profile: ReaderProfile, sample: Iterable[str], now: int) -> "Examples":
        """`sample` has the ids of random articles from the board."""
        state = reader_profile.state
        acted = {
            article: next(filter(reading.marks.__contains__, _LABELS))
            for article, reading in state.readings.items()
            if reading.marks
        }
        voted = [pair for pair in acted.items() if pair[1] is not Mark.OPENED]
        opened = [pair for pair in acted.items() if pair[1] is Mark.OPENED]
        skipped = state.skipped()
        keenness = min(len(acted) / max(len(skipped), 1) / _KEEN_SHARE, 1)
        skipped_weight = max(keenness * kernel.SKIPPED_WEIGHT, _MIN_SKIPPED_WEIGHT)
        passed = {
            article: skipped_weight if article in skipped else kernel.SEEN_WEIGHT
            for article in state.passed_over(now)
            if article not in acted
        }
        kept = sorted(passed.items(), key=itemgetter(1))[-MAX_PASSED_OVER:]
        lacking = max(_MIN_CONTRAST - sum(weight for _, weight in kept), 0)
        unlabelled = (id_ for id_ in sample if id_ not in acted and id_ not in passed)
        return cls(
            (*voted[-MAX_VOTED:], *opened[-MAX_OPENED:]),
            tuple(kept),
            tuple(islice(unlabelled, round(lacking / _SAMPLE_WEIGHT))),
            reader_profile.choices.wanted_texts,
            frozenset(state.dismissed_terms),
        )

    @property
    def articles(self) -> list[str]:
        return [*(article for article, _ in (*self.acted, *self.passed_over)), *self.sampled]


class Favourite(NamedTuple):
    """An example that the reader liked: an article with what they did to it, or a typed text."""

    text: str  # the article's title, or what was typed
    features: Features
    article: str | None = None
    mark: Mark | None = None


class Taste:
    def __init__(self, examples: Examples, analyses: Analyses) -> None:
        self._analyses = analyses
        found = analyses(examples.articles)
        sampled = [article for article in examples.sampled if article in found]
        rows = [(found[article], kernel.PASSED_OVER, _SAMPLE_WEIGHT) for article in sampled]
        rows += [
            (found[article], kernel.PASSED_OVER, weight)
            for article, weight in examples.passed_over
            if article in found
        ]
        contrast = len(rows)
        self._favourites: dict[int, Favourite] = {}  # by row
        for article, mark in examples.acted:
            if article in found and not _is_dismissed(found[article], mark, examples):
                if _LABELS[mark][0] > 0:
                    self._favourites[len(rows)] = Favourite(
                        found[article].title, found[article], article, mark
                    )
                rows.append((found[article], *_LABELS[mark]))
        common = Counter(article.language for article in found.values()).most_common(_LANGUAGES)
        for text in examples.typed:
            for typed in _typed_features(text, *sorted(language for language, _ in common)):
                self._favourites[len(rows)] = Favourite(text, typed)
                rows.append((typed, _TYPED_TARGET, kernel.VOTE_WEIGHT))

        features, targets, weights = zip(*rows, strict=True) if rows else ((), (), ())
        self._model = kernel.KernelRidge(features, targets, weights)
        self.usual_scores = self._model.leave_one_out()[:contrast]
        # The reader did not pass over a sampled article, so its own label must not count.
        self._scores = dict(zip(sampled, self.usual_scores.tolist(), strict=False))

    def scores(self, ids: Sequence[str]) -> Floats:
        """Near 0 for an unfamiliar article, and towards 1 for one like those that were upvoted."""
        if new := self._analyses(id_ for id_ in ids if id_ not in self._scores):
            self._scores |= zip(new, self._model.predict(list(new.values())).tolist(), strict=True)
        return np.array([self._scores.get(id_, 0.0) for id_ in ids])

    def nearest(self, ids: Sequence[str], limit: int) -> dict[str, list[tuple[float, Favourite]]]:
        """For each article, the favourites most like it with their similarities, nearest first."""
        if not self._favourites:
            return {}
        found, favourites = self._analyses(ids), list(self._favourites.values())
        similarities = self._model.similarities(list(found.values()))[:, list(self._favourites)]
        similarities *= [1 if favourite.article else _TYPED_TARGET for favourite in favourites]
        return {
            article: [(float(row[at]), favourites[at]) for at in (-row).argsort()[:limit]]
            for article, row in zip(found, similarities, strict=True)
        }


fitted = lru_cache(_CACHED)(Taste)


def _is_dismissed(features: Features, mark: Mark, examples: Examples) -> bool:
    """Whether the article is about an interest that the reader removed. A vote counts anyway."""
    is_about = not examples.dismissed_terms.isdisjoint(features.terms[: features.title_terms])
    return is_about and mark in (Mark.OPENED, Mark.BOOKMARKED, Mark.SHARED)


@lru_cache(1024)
def _typed_features(text: str, *languages: str) -> tuple[Features, ...]:
    """A few words do not show their language, so they are also read in each of those given."""
    context, draft = Context(), Draft("", "", 0, text)
    detected = read_features(context.peek(draft))
    if detected.language != DEFAULT_LANGUAGE:
        return (detected,)
    others = (read_features(context.peek(draft, language)) for language in languages)
    return detected, *(other for other in others if other.terms != detected.terms)
