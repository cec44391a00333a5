"""The latest articles that readers voted on or passed over, and a kernel ridge on them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import msgpack

from shared.models import kernel
from shared.models.archive import Arrays, to_array
from shared.models.features.features import Features, read_features
from shared.models.kernel import KernelRidge
from shared.models.popularity.interface import TrainingExample
from shared.models.sparse import Floats

# Articles kept of each kind, voted and unvoted: together about 0.6 MB.
_KEPT_EACH = kernel.MAX_EXAMPLES // 2
# A vote's weight halves after this many newer voted articles, so that new interests take over.
_HALF_LIFE = 200
# The weight of an unvoted article where no client reports views: most were never read.
_UNREPORTED_WEIGHT = 0.5
# Smoothing prior, in views without a vote, so that one view decides little.
_PRIOR_VIEWS = 2
# The share of voted articles in the average that scores are measured from, as in the labels.
_VOTED_SHARE = 0.25
# The similarity, with drift, from which a reader would see that two articles share a subject.
_ALIKE = 0.16

_Key = tuple[int, str, str, str]


class _Remembered(NamedTuple):
    article: str
    features: bytes
    rate: float  # net votes per view, scaled so that one vote from one viewer is 1
    is_seen: bool
    is_skipped: bool = False

    @property
    def unvoted_weight(self) -> float:
        if not self.is_seen:
            return _UNREPORTED_WEIGHT
        return kernel.SKIPPED_WEIGHT if self.is_skipped else kernel.SEEN_WEIGHT


class VotedArticle(NamedTuple):
    """A voted article that a score rests on."""

    id: str
    title: str
    effect: float  # above 0 if it was upvoted, below if it was downvoted


class RecentVotes:
    """Immutable. The kernel ridge is fitted when it is first needed."""

    def __init__(self, oldest_first: Sequence[_Remembered] = ()) -> None:
        self._voted = [example for example in oldest_first if example.rate][-_KEPT_EACH:]
        unvoted = [example for example in oldest_first if not example.rate][-_KEPT_EACH:]
        self._examples = self._voted + unvoted

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(msgpack.decode(arrays["recent_votes"].tobytes(), type=list[_Remembered]))

    def to_arrays(self) -> Arrays:
        return {"recent_votes": to_array(self._examples)}

    def __bool__(self) -> bool:
        return bool(self._voted)

    def extended(self, examples: Iterable[TrainingExample]) -> Self:
        """With these outcomes as well. Each replaces any earlier outcome of its article."""
        kept = dict(zip(self._rows, self._examples, strict=True))
        for example in examples:
            tally, history, seen, _, skipped = example.outcome
            votes = tally.weighted
            if history and not votes and example.learned is None:
                continue
            key = _key(read_features(example.features))
            kept.pop(key, None)
            if votes or not (history or seen == 0):
                views = 1 if seen is None else max(seen, abs(votes))
                rate = votes * (1 + _PRIOR_VIEWS) / (views + _PRIOR_VIEWS)
                kept[key] = _Remembered(
                    example.article, example.features, rate, bool(seen), bool(skipped)
                )
        return type(self)(list(kept.values()))

    def scores(self, articles: Sequence[Features]) -> Floats:
        """Each article's lead over the average one, where 1 is a usual upvote."""
        if not self:
            return np.zeros(len(articles))
        scores = self._model.predict(articles)
        for at, article in enumerate(articles):
            if (row := self._left_out(article)) is not None:
                scores[at] = self._held_out[row]
        return scores - self._baseline

    def voted_like(self, article: Features, limit: int) -> list[VotedArticle]:
        """The voted articles that resemble it and move its score most, the way they were voted."""
        if not self:
            return []
        [supports] = self._model.supports([article], limit, without=self._left_out(article))
        [similarities] = self._model.similarities([article])
        return [
            VotedArticle(self._examples[row].article, self._features[row].title, effect)
            for row, effect in supports
            if effect * self._examples[row].rate > 0 and similarities[row] >= _ALIKE
        ]

    def term_effects(self, article: Features) -> Floats:
        if not self:
            return np.zeros(len(article.terms))
        return self._model.term_effects(article, without=self._left_out(article))

    def _left_out(self, article: Features) -> int | None:
        """The article's own row, which must not count, unless it shows that it was passed over."""
        row = self._rows.get(_key(article))
        if row is None or (self._examples[row].is_seen and not self._examples[row].rate):
            return None
        return row

    @cached_property
    def _features(self) -> list[Features]:
        return [read_features(example.features) for example in self._examples]

    @cached_property
    def _rows(self) -> dict[_Key, int]:
        return {_key(article): row for row, article in enumerate(self._features)}

    @cached_property
    def _model(self) -> KernelRidge:
        rates = np.array([example.rate for example in self._voted])
        # The square root keeps one much-voted article from drowning the rest.
        sizes = np.sqrt(np.abs(rates))
        targets = sizes / sizes.mean() * np.where(rates > 0, kernel.UPVOTE, kernel.DOWNVOTE)
        weights = kernel.VOTE_WEIGHT * 0.5 ** (np.arange(len(rates))[::-1] / _HALF_LIFE)
        unvoted_weights = [example.unvoted_weight for example in self._examples[len(rates) :]]
        return KernelRidge(
            self._features,
            [*targets, *[kernel.PASSED_OVER] * len(unvoted_weights)],
            [*weights, *unvoted_weights],
            drifts=True,
        )

    @cached_property
    def _held_out(self) -> Floats:
        return self._model.leave_one_out()

    @cached_property
    def _baseline(self) -> float:
        voted, unvoted = np.split(self._held_out, [len(self._voted)])
        usual_unvoted = unvoted.mean() if len(unvoted) else 0
        return float(_VOTED_SHARE * voted.mean() + (1 - _VOTED_SHARE) * usual_unvoted)


def _key(article: Features) -> _Key:
    """Identifies an article by its features, in a way that outlasts a new analysis."""
    return article.time, article.title, article.address, article.category
