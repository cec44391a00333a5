"""How well the predictions made on arrival matched the votes that the articles later got."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from msgspec.structs import replace

from shared.core.batches import grouped
from shared.core.records import Record
from shared.core.times import DAY
from shared.models.popularity.interface import Origin

WEEK = 7 * DAY
ALL_CATEGORIES = ""  # no category's key is empty

_KEPT_FOR = 13 * WEEK
# With fewer articles, a correlation is mostly chance.
_FEWEST_ARTICLES = 10
_BANDS = 5
# Smoothing prior: the skill assumed until votes show otherwise, and its weight in voted articles.
ASSUMED_SKILL = 0.3
_PRIOR_VOTED = 20
# The most skill that counts where views are unknown. Readers vote on what they are shown, so there
# a prediction makes itself come true.
_UNVERIFIED_SKILL = 0.05
# Smoothing prior, in views without a vote, so that one view decides little.
_PRIOR_VIEWS = 2


class JudgedPrediction(Record, frozen=True, array_like=True):
    category: str  # as category_key gives it
    predicted: float
    votes: float
    views: int | None = None  # None where unknown; 1 for imported votes, which no list here swayed


class Week(Record, frozen=True):
    ended: int
    articles: int
    spearman: float
    votes_by_fifth: Sequence[float]  # the mean votes, from the lowest predictions to the highest


class TrackRecord(Record, frozen=True):
    last_week: Mapping[int, Sequence[JudgedPrediction]] = {}  # keyed by the midnight of evaluation
    weeks: Mapping[str, Sequence[Week]] = {}  # by category; a rolling week for each day
    origins: Mapping[str, Sequence[Origin]] = {}  # by category, of all the labels ever learned

    def extended(self, midnight: int, predictions: Iterable[JudgedPrediction]) -> "TrackRecord":
        days = {**self.last_week, midnight: [*self.last_week.get(midnight, ()), *predictions]}
        latest = max(days)
        days = {day: judged for day, judged in days.items() if day > latest - WEEK}
        last_week = [prediction for judged in days.values() for prediction in judged]
        by_category = grouped((prediction.category, prediction) for prediction in last_week)
        by_category[ALL_CATEGORIES] = last_week

        weeks = {}
        for category in sorted(self.weeks.keys() | by_category.keys()):
            earlier = self.weeks.get(category, ())
            kept = [week for week in earlier if latest - _KEPT_FOR < week.ended < latest]
            if week := _summarise(latest, by_category.get(category, ())):
                kept.append(week)
            if kept:
                weeks[category] = kept
        return replace(self, last_week=days, weeks=weeks)

    def with_origins(self, learned: Iterable[tuple[str, Origin]]) -> "TrackRecord":
        """Takes each new label's category and origin."""
        pairs = {(category, origin) for category, found in self.origins.items() for origin in found}
        for category, origin in learned:
            pairs |= {(category, origin), (ALL_CATEGORIES, origin)}
        return replace(self, origins=grouped(sorted(pairs)))

    def skill(self) -> float:
        """How well the last week's predictions ordered the votes: 0 by chance, and 1 at best."""
        days = [_skill_of_day(judged) for judged in self.last_week.values()]
        total = sum(skill * voted for skill, voted in days) + ASSUMED_SKILL * _PRIOR_VOTED
        return total / (sum(voted for _, voted in days) + _PRIOR_VOTED)


def _skill_of_day(predictions: Sequence[JudgedPrediction]) -> tuple[float, int]:
    """The slope of the predictions' ranks on those of votes per view, and the articles voted on.

    Unlike Spearman's correlation, the slope does not shrink when few articles have a vote.
    """
    from shared.models.popularity.metrics import ranks

    shown = [judged for judged in predictions if judged.votes or judged.views != 0]
    middle = (len(shown) + 1) / 2
    predicted = ranks([judged.predicted for judged in shown]) - middle
    per_view = [judged.votes / ((judged.views or 1) + _PRIOR_VIEWS) for judged in shown]
    rates = ranks(per_view) - middle
    if not (predicted.any() and rates.any()):
        return 0, 0
    slope = float(predicted @ rates / (rates @ rates))
    if not any(judged.views for judged in shown):
        slope = min(slope, _UNVERIFIED_SKILL)
    return slope, sum(judged.votes != 0 for judged in shown)


def _summarise(ended: int, predictions: Sequence[JudgedPrediction]) -> Week | None:
    # Imported here, so that reading a track record needs no numpy.
    from shared.models.popularity.metrics import spearman

    if len(predictions) < _FEWEST_ARTICLES:
        return None
    ranked = sorted(predictions, key=lambda prediction: prediction.predicted)
    votes = [prediction.votes for prediction in ranked]
    if (correlation := spearman([prediction.predicted for prediction in ranked], votes)) is None:
        return None
    edges = [len(votes) * band // _BANDS for band in range(_BANDS + 1)]
    return Week(ended, len(votes), correlation, [fmean(votes[a:b]) for a, b in pairwise(edges)])
