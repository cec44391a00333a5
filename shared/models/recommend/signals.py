"""What the blend knows about one reader and each article. Each signal is roughly -1 to 3."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from shared.core.times import DAY, HOUR, MINUTE
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Mark
from shared.models.recommend.neighbours import (
    ReaderSimilarity,
    predicted_attention,
    reader_similarity,
)
from shared.models.recommend.trends import Trends, decay
from shared.models.sparse import Flags, Floats

Signals = dict[str, Floats]
# Some signals are of the reader or the moment, and so the same for every article.
_Found = dict[str, Floats | float]

# Keeps the logarithm of a share finite, and makes little of one open long ago.
_FEW = 0.02
# So many actions' worth of doubt keeps one open from making a favourite source.
_DOUBT = 6
# About the size at which trends begin to say something.
_SMALL_COMMUNITY = 20


def signals(trends: Trends, reader_profile: ReaderProfile, eligible: Flags, now: int) -> Signals:
    """Shares are taken among the candidates, so that no other article has any effect."""
    found = {
        **_of_time(trends, reader_profile, now),
        **_of_community(trends, eligible, now),
        **_of_neighbours(trends, reader_profile, eligible, now),
        **_of_content(trends, reader_profile, eligible),
    }
    return {
        name: values if isinstance(values, np.ndarray) else np.full(len(eligible), values)
        for name, values in found.items()
    }


def as_table(found: Signals, places: NDArray[np.intp]) -> NDArray[np.float32]:
    """A row for each of the places and a column for each signal."""
    return np.array([values[places] for values in found.values()], np.float32).T


def _of_time(trends: Trends, reader_profile: ReaderProfile, now: int) -> _Found:
    state, listed_at = reader_profile.state, trends.candidates.listed_at
    age, left_at = np.maximum(now - listed_at, 0), state.left_at(now)
    return {
        "age": np.log1p(age / HOUR) / 2,
        "minutes old": 1 / (1 + age / (5 * MINUTE)),
        "idle": np.log1p(np.maximum(now - trends.last_opened, 0) / (5 * MINUTE)) / 3,
        "since last visit": (listed_at > left_at).astype(np.float64),
        "unopened since last visit": (trends.last_opened < left_at).astype(np.float64),
        "passed over": trends.candidates.among(
            article for article, time in state.seen.items() if time <= left_at
        ).astype(np.float64),
        "absence": math.log1p(min(max(now - left_at, 0), 100 * DAY) / HOUR) / 3 - 1,
        "experience": math.log1p(state.opens) / 2 - 1,
        "reads at once": (state.fresh_opens + 0.5) / (state.opens + 2) * 2,
        "reads late": (state.late_opens + 0.5) / (state.opens + 2) * 2,
    }


def _of_community(trends: Trends, eligible: Flags, now: int) -> _Found:
    found: _Found = {}
    for name, trend in trends.decayed_counts(now).items():
        total = float(trend[eligible].sum())
        found[name] = np.log1p(trend / _FEW) / 3
        found[f"{name} share"] = 2 * np.sqrt(trend / (total + _FEW))
        if name.startswith("trend"):
            found[f"{name} bustle"] = math.log1p(total) / 3
    totals = [np.log1p(np.maximum(total, 0)) for total in trends.totals]
    return found | {
        "opens": totals[Mark.OPENED] / 2,
        "likes": totals[Mark.LIKED],
        "dislikes": totals[Mark.DISLIKED],
        "bookmarks": totals[Mark.BOOKMARKED],
        "shares": totals[Mark.SHARED],
        "predicted": trends.candidates.predicted / 50 - 1,
        "breaking": trends.candidates.breaking.astype(np.float64),
    }


def _of_neighbours(
    trends: Trends, reader_profile: ReaderProfile, eligible: Flags, now: int
) -> _Found:
    found: _Found = {}
    kin, opens = reader_similarity(trends, reader_profile, now), trends.candidate_rows[Mark.OPENED]
    opens = opens.at(np.flatnonzero((kin.lately > 0)[opens.reader]))
    fresh, today = (decay(opens, life, now) for life in (HOUR, DAY))
    for name, closeness in zip(ReaderSimilarity._fields, kin, strict=True):
        weights = closeness[opens.reader] / (closeness.max(initial=0) or 1)
        overall = trends.sum_by_article(opens, weights)
        found[name] = np.log1p(3 * overall) / 2
        found[f"{name} mean"] = 3 * overall / (1 + trends.totals[Mark.OPENED])
        found[f"{name} this hour"] = np.sqrt(trends.sum_by_article(opens, weights * fresh))
        by_day = trends.sum_by_article(opens, weights**2 * today)
        found[f"{name} share"] = 2 * np.sqrt(by_day / (by_day[eligible].sum() + _FEW))
    return found | {"attention": np.sqrt(predicted_attention(trends, reader_profile))}


def _of_content(trends: Trends, reader_profile: ReaderProfile, eligible: Flags) -> _Found:
    candidates, state, topics = (
        trends.candidates,
        reader_profile.state,
        reader_profile.choices.topics,
    )
    cosines = candidates.cosines(reader_profile.terms)
    # The fewer readers there are to follow, the more a reader's own taste has to do.
    solitude = _SMALL_COMMUNITY / (_SMALL_COMMUNITY + np.count_nonzero(trends.opened_by_reader))
    best = np.abs(cosines[eligible]).max(initial=0) + _FEW
    return {
        "terms": 2 * np.sign(cosines) * np.sqrt(np.abs(cosines)),
        "terms alone": solitude * cosines / best,
        "concepts": 2 * np.sqrt(np.maximum(candidates.cosines(reader_profile.concept_terms), 0)),
        "off topic": (~candidates.classified_as(topics)).astype(np.float64) if topics else 0.0,
        "source": candidates.sources.look_up(_shares(state.sources)),
        "category": candidates.categories.look_up(_shares(state.categories)),
    }


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    whole = _DOUBT + max(map(abs, weights.values()), default=0)
    return {name: weight / whole for name, weight in weights.items()}
