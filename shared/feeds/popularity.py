"""From the counts of comments, points or views in a feed to percentiles within that feed."""

import math
import re
from collections.abc import Sequence
from statistics import StatisticsError, linear_regression
from typing import NamedTuple

from shared.core.times import DAY, MINUTE

# Fewer entries give a rank that is mostly chance.
_MIN_ENTRIES = 5
# A site's audience changes over the years, so an entry is compared with those nearest in age.
_PEERS = 60
# Ages are clamped to this range when adjusting for growth: counts barely grow after two days.
_YOUNGEST, _SETTLED = 10 * MINUTE, 2 * DAY

# Points that hnrss, Lemmy and Discourse write into the text: a cheap substring test, and a pattern.
# The test is fastest if it ends in a rare character.
_POINTS_IN_TEXT = (
    ("Points:", re.compile(r"(?:^|<p>|\n)Points: (\d{1,9})\s*(?:</p>|$|(?=\n|<br|# Comments))")),
    ("points |", re.compile(r"(?<=>)(-?\d{1,9}) points \| <a [^<>]*>\d+ comments</a>")),
    ("<small>", re.compile(r"<p><small>(\d{1,9}) posts? - \d+ participants?</small></p>")),
)
_HNRSS_DETAILS = re.compile(
    r"<p>(?:Article|Comments) URL: <a [^<>]*>[^<>]*</a></p>|# Comments: \d+"
)


class Counted(NamedTuple):
    amount: int
    age: int | None  # seconds


class Rating(NamedTuple):
    percentile: float
    is_final: bool


def take_points(content: str) -> tuple[int | None, str]:
    """Splits the points from the content, where they would look like edits and leak to models."""
    for sign, pattern in _POINTS_IN_TEXT:
        if sign in content and (found := pattern.search(content)):
            rest = content[: found.start()] + content[found.end() :]
            return max(int(found[1]), 0), _HNRSS_DETAILS.sub("", rest)
    return None, content


def read_count(written: str) -> int | None:
    digits = re.sub(r"[,.\s](?=\d{3}\b)", "", written.strip())
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None


def rate(entries: Sequence[Counted]) -> dict[int, Rating]:
    """Percentiles by index in `entries`. An entry that ties with all its peers is left out.

    A rating is final once the entry is a day old, or in the older half of a feed that moves faster.
    """
    if len(entries) < _MIN_ENTRIES:
        return {}
    order = sorted(range(len(entries)), key=lambda index: entries[index].age or 0)
    by_age = [entries[index] for index in order]
    adjusted = _without_growth(by_age)
    ratings = {}
    for place, entry in enumerate(by_age):
        start = max(0, min(place - _PEERS // 2, len(order) - _PEERS))
        if any(peer.amount != entry.amount for peer in by_age[start : start + _PEERS]):
            peers, own = adjusted[start : start + _PEERS], adjusted[place]
            below = sum(peer < own for peer in peers) + peers.count(own) / 2
            is_final = (entry.age or 0) >= DAY or place >= len(order) / 2
            ratings[order[place]] = Rating(below / len(peers), is_final)
    return ratings


def _without_growth(entries: Sequence[Counted]) -> list[float]:
    """Log counts adjusted for age, assuming that a count grows as a power of its age."""
    ages = (_SETTLED if entry.age is None else entry.age for entry in entries)
    log_ages = [math.log(min(max(age, _YOUNGEST), _SETTLED) / _SETTLED) for age in ages]
    counts = [math.log1p(entry.amount) for entry in entries]
    try:
        power = min(max(linear_regression(log_ages, counts).slope, 0), 1)
    except StatisticsError:  # all are of one age
        power = 0
    return [count - power * log_age for count, log_age in zip(counts, log_ages, strict=True)]
