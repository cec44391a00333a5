"""A week's interests: their scores and the week's pattern (Su et al., sections 2.2 and 3.2)."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from shared.core.times import MINUTE
from shared.models.reader.concepts.profile import Pattern, Visit

K = TypeVar("K")

# All from Su et al., sections 5.1 and 5.2. Times are in minutes.
MIN_MINUTES_ON_PAGE = 1
DWELL_WEIGHT = 82
VISIT_WEIGHT = 105
BOOKMARK_WEIGHT = 4500
STRONG_SCORE = 4500
WEAK_SCORE = 1200
MIN_VISITS = 4
MIN_DWELL = 12


def score(visits: Sequence[Visit]) -> float:
    """A concept's score, from its visits in time order. Too few or too brief visits score 0."""
    dwell = sum([visit.minutes for visit in visits])
    bookmarks = len({visit.title for visit in visits if visit.bookmarked})
    if not bookmarks and (len(visits) < MIN_VISITS or dwell < MIN_DWELL):
        return 0.0
    span = (visits[-1].time - visits[0].time) / MINUTE
    return span + DWELL_WEIGHT * dwell + VISIT_WEIGHT * len(visits) + BOOKMARK_WEIGHT * bookmarks


def find_interests(
    visits: Sequence[Visit], places: Mapping[K, Sequence[int]]
) -> tuple[Pattern, list[K]]:
    """Su et al.'s Find_Set, best first. `places` has each concept's sorted indexes in `visits`."""
    scores = {key: score([visits[place] for place in found]) for key, found in places.items()}
    weak = sorted((key for key in scores if scores[key] >= WEAK_SCORE), key=lambda k: -scores[k])
    if strong := [key for key in weak if scores[key] >= STRONG_SCORE]:
        return Pattern.SINGLE if len(strong) == 1 else Pattern.MULTIPLE, strong
    if 2 * len({place for key in weak for place in places[key]}) <= len(visits):
        return Pattern.NOISE, []
    peak = last_peak([(places[key][0], places[key][-1]) for key in weak])
    return Pattern.DRIFTING, [key for key in weak if places[key][-1] >= peak]


def last_peak(spans: Sequence[tuple[int, int]]) -> int:
    """Su et al.'s check_DI: the last peak in the number of overlapping spans (the latest start)."""
    return max(first for first, _ in spans)
