"""The blend's input features for one reader and each candidate, scaled to roughly -1 to 3."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from shared.core.times import DAY, HOUR, MINUTE
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Mark
from shared.models.recommend.neighbours import predicted_attention, reader_similarity
from shared.models.recommend.trends import Trends, decay
from shared.models.sparse import Flags, Floats

Signals = dict[str, Floats]
# A signal that depends only on the reader or the time is one number for all articles.
_Raw = dict[str, Floats | float]

# Added to denominators: it avoids division by 0, and keeps one old open from getting a big share.
_EPSILON = 0.02
# Smoothing prior, in opens, so that one click does not make a source a favourite.
_PRIOR_ACTIONS = 6
# The number of readers at which trends start to be informative.
_SMALL_COMMUNITY = 60
# Today's and yesterday's articles are news. Staleness rises steeply around this age, then stays.
_STALE_AFTER = 54 * HOUR
# In standard deviations. The bound keeps any match from being good enough to lead with old news.
_MAX_STANDARD_SCORE = 4
# Added to the scores' spread, so that differences too small to mean anything stay small.
_MIN_TASTE_SPREAD, _MIN_PREDICTED_SPREAD = 0.005, 0.02


def signals(trends: Trends, reader_profile: ReaderProfile, eligible: Flags, now: int) -> Signals:
    """Each signal's value for every candidate. Shares are relative to the eligible ones only."""
    values = {
        **_time_signals(trends, reader_profile, now),
        **_community_signals(trends, eligible, now),
        **_neighbour_signals(trends, reader_profile, eligible, now),
        **_content_signals(trends, reader_profile),
    }
    return {
        name: value if isinstance(value, np.ndarray) else np.full(len(eligible), value)
        for name, value in values.items()
    }


def taste_signals(trends: Trends, scores: Floats, usual: Floats) -> Signals:
    """The taste's scores, standardised by the usual ones. NaN marks an article without one."""
    taste = _standardised(scores, usual, _MIN_TASTE_SPREAD)
    return {"taste": taste, "taste on a small site": _smallness(trends) * taste}


def as_table(columns: Signals, places: NDArray[np.intp]) -> NDArray[np.float32]:
    """A matrix with a row for each candidate index in `places` and a column for each signal."""
    return np.array([column[places] for column in columns.values()], np.float32).T


def _time_signals(trends: Trends, reader_profile: ReaderProfile, now: int) -> _Raw:
    state, listed_at = reader_profile.state, trends.candidates.listed_at
    age, left_at = np.maximum(now - listed_at, 0), state.previous_visit_end(now)
    return {
        "age": np.log1p(age / HOUR) / 2,
        "minutes old": 1 / (1 + age / (5 * MINUTE)),
        "idle": np.log1p(np.maximum(now - trends.last_opened, 0) / (5 * MINUTE)) / 3,
        "since last visit": (listed_at > left_at).astype(np.float64),
        "unopened since last visit": (trends.last_opened < left_at).astype(np.float64),
        "passed over": trends.candidates.among(state.passed_over(now)).astype(np.float64),
        "stale on a small site": _smallness(trends) * np.tanh((age / _STALE_AFTER) ** 12),
        "absence": math.log1p(min(max(now - left_at, 0), 100 * DAY) / HOUR) / 3 - 1,
        "experience": math.log1p(state.opens) / 2 - 1,
        "reads at once": (state.fresh_opens + 0.5) / (state.opens + 2) * 2,
        "reads late": (state.late_opens + 0.5) / (state.opens + 2) * 2,
    }


def _community_signals(trends: Trends, eligible: Flags, now: int) -> _Raw:
    values: _Raw = {}
    for name, trend in trends.decayed_counts(now).items():
        total = float(trend[eligible].sum())
        values[name] = np.log1p(trend / _EPSILON) / 3
        values[f"{name} share"] = 2 * np.sqrt(trend / (total + _EPSILON))
        if name.startswith("trend"):
            values[f"{name} bustle"] = math.log1p(total) / 3
    totals = [np.log1p(np.maximum(total, 0)) for total in trends.totals]
    predicted = trends.candidates.predicted / 50 - 1
    standing = _standardised(predicted, predicted[eligible], _MIN_PREDICTED_SPREAD)
    return values | {
        "opens": totals[Mark.OPENED] / 2,
        "likes": totals[Mark.LIKED],
        "likes on a small site": _smallness(trends) * totals[Mark.LIKED],
        "dislikes": totals[Mark.DISLIKED],
        "bookmarks": totals[Mark.BOOKMARKED],
        "shares": totals[Mark.SHARED],
        "predicted": predicted,
        "predicted on a small site": _smallness(trends) * standing,
        "breaking": trends.candidates.breaking.astype(np.float64),
    }


def _neighbour_signals(
    trends: Trends, reader_profile: ReaderProfile, eligible: Flags, now: int
) -> _Raw:
    values: _Raw = {}
    similarity = reader_similarity(trends, reader_profile, now)
    opens = trends.candidate_rows[Mark.OPENED]
    opens = opens.at(np.flatnonzero((similarity.lately > 0)[opens.reader]))
    fresh, today = (decay(opens, half_life, now) for half_life in (HOUR, DAY))
    for name, closeness in similarity._asdict().items():
        weights = closeness[opens.reader] / (closeness.max(initial=0) or 1)
        overall = trends.sum_by_article(opens, weights)
        values[name] = np.log1p(3 * overall) / 2
        values[f"{name} mean"] = 3 * overall / (1 + trends.totals[Mark.OPENED])
        values[f"{name} this hour"] = np.sqrt(trends.sum_by_article(opens, weights * fresh))
        by_day = trends.sum_by_article(opens, weights**2 * today)
        values[f"{name} share"] = 2 * np.sqrt(by_day / (by_day[eligible].sum() + _EPSILON))
    return values | {"attention": np.sqrt(predicted_attention(trends, reader_profile))}


def _content_signals(trends: Trends, reader_profile: ReaderProfile) -> _Raw:
    candidates, state = trends.candidates, reader_profile.state
    chosen = reader_profile.choices.topics
    off_topic = (~candidates.on_topic(chosen)).astype(np.float64) if chosen else 0.0
    cosines = candidates.cosines(reader_profile.terms)
    known_stories = dict.fromkeys(candidates.stories_of(state.marked()), 1)
    return {
        "terms": 2 * np.sign(cosines) * np.sqrt(np.abs(cosines)),
        "story read": candidates.stories.look_up(known_stories),
        "concepts": 2 * np.sqrt(np.maximum(candidates.cosines(reader_profile.concept_terms), 0)),
        "off topic": off_topic,
        "off topic on a small site": _smallness(trends) * off_topic,
        "source": candidates.sources.look_up(_shares(state.sources)),
        "category": candidates.categories.look_up(_shares(state.categories)),
    }


def _standardised(scores: Floats, usual: Floats, min_spread: float) -> Floats:
    centre, spread = (usual.mean(), usual.std()) if len(usual) else (0, 0)
    standard = np.nan_to_num((scores - centre) / (spread + min_spread))
    bounded: Floats = _MAX_STANDARD_SCORE * np.tanh(standard / _MAX_STANDARD_SCORE)
    return bounded


def _smallness(trends: Trends) -> float:
    """1 for a few readers, and towards 0 as there are enough for trends to lead."""
    return 1 / (1 + (int(np.count_nonzero(trends.opened_by_reader)) / _SMALL_COMMUNITY) ** 2)


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    scale = _PRIOR_ACTIONS + max(map(abs, weights.values()), default=0)
    return {name: weight / scale for name, weight in weights.items()}
