"""A replay's measures, averaged over blocks of articles, beside those of the baselines."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from newsvane.evaluation.popularity.measures import MEASURES, measure
from newsvane.evaluation.popularity.replay import Scored
from shared.core.batches import grouped
from shared.core.records import category_key
from shared.models.popularity.metrics import ranks
from shared.models.sparse import Floats

WARM_UP = 1000
# Articles per block, as in Spiliopoulos.
BLOCK = 100
# Lift and nDCG look at the top ten, so they mean little in a block of fewer than twenty.
_SMALLEST_BLOCK = 20
MIN_ARTICLES = 2 * _SMALLEST_BLOCK
# An article's actual percentile is its rank by votes among about this many consecutive articles.
_CALIBRATION_BLOCK = 250
_CALIBRATION_BINS = 10

BY_DATE, CONSTANT = "by date", "constant"


class Estimate(Struct, frozen=True):
    mean: float
    standard_error: float | None  # None if there is only one block


Estimates = dict[str, Estimate]  # by measure


class Part(Struct, frozen=True):
    """The results for one subset of the measured articles: all, a half, or a category."""

    name: str
    articles: int
    block: int
    rankers: dict[str, Estimates]


class Bin(Struct, frozen=True):
    predicted: float
    actual: float


class Results(Struct, frozen=True):
    ranker: str
    feedback: str
    articles: int  # with votes
    warm_up: int
    overall: Part
    halves: list[Part]
    categories: list[Part]
    # For each ranker and measure, its value in each block, warm-up included.
    curves: dict[str, dict[str, list[float | None]]]
    calibration: list[Bin]


def assess(scored: Sequence[Scored], ranker: str, feedback: str) -> Results | None:
    """Measures against the votes after a day, whatever the feedback. None if too few have votes."""
    voted = [row for row in scored if row.article.history]
    if len(voted) < MIN_ARTICLES:
        return None
    votes = np.array([article.history.votes for article, _ in voted if article.history], np.float64)
    scores = {
        ranker: np.array([row.score for row in voted]),
        BY_DATE: np.array([row.article.listed_at for row in voted], np.float64),
        CONSTANT: np.zeros(len(voted)),
    }

    def part(name: str, members: NDArray[np.intp]) -> Part:
        block = min(BLOCK, len(members))
        rankers = {
            ranker: _estimates(_by_block(values[members], votes[members], block))
            for ranker, values in scores.items()
        }
        return Part(name, len(members), block, rankers)

    warm_up = min(WARM_UP, len(voted) // 2)
    measured = np.arange(warm_up, len(voted))
    halves = zip(("first half", "second half"), np.array_split(measured, 2), strict=True)
    categories = grouped((category_key(voted[at].article.category), at) for at in measured.tolist())
    overall = part("all", measured)
    return Results(
        ranker,
        feedback,
        len(voted),
        warm_up,
        overall,
        [part(name, half) for name, half in halves if len(half) >= _SMALLEST_BLOCK],
        [
            part(voted[members[0]].article.category, np.array(members))
            for members in sorted(categories.values(), key=len, reverse=True)
            if len(members) >= _SMALLEST_BLOCK
        ],
        {name: _by_block(values, votes, overall.block) for name, values in scores.items()},
        _calibration(scores[ranker][warm_up:], votes[warm_up:]),
    )


def _by_block(scores: Floats, votes: Floats, size: int) -> dict[str, list[float | None]]:
    """Each measure's value in each block of `size` articles. An incomplete block is left out."""
    starts = range(0, len(votes) - size + 1, size)
    blocks = [measure(scores[at : at + size], votes[at : at + size]) for at in starts]
    return {name: [block.get(name) for block in blocks] for name in MEASURES}


def _estimates(by_block: dict[str, list[float | None]]) -> Estimates:
    estimates = {}
    for name, blocks in by_block.items():
        if values := [value for value in blocks if value is not None]:
            error = float(np.std(values, ddof=1) / len(values) ** 0.5) if values[1:] else None
            estimates[name] = Estimate(float(np.mean(values)), error)
    return estimates


def _calibration(scores: Floats, votes: Floats) -> list[Bin]:
    blocks = np.array_split(votes, max(len(votes) // _CALIBRATION_BLOCK, 1))
    actual = np.concatenate([100 * (ranks(block) - 0.5) / len(block) for block in blocks])
    tenths = ((ranks(scores) - 0.5) * _CALIBRATION_BINS / len(scores)).astype(np.intp)
    return [
        Bin(float(scores[tenths == tenth].mean()), float(actual[tenths == tenth].mean()))
        for tenth in np.unique(tenths)
    ]
