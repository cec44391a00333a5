"""The figures of a played week, or of several."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from newsvane.evaluation.first_week.protocol import FIRST_SCORED_DAY, LISTS, Visit
from newsvane.evaluation.first_week.site import FOR_YOU
from shared.core.batches import grouped


class Result(NamedTuple):
    chance: float
    precision: dict[str, float]  # by list
    readers_ahead: float  # readers whose For you beat their Hot


def measure(visits: Sequence[Visit]) -> Result:
    scored = [visit for visit in visits if visit.day >= FIRST_SCORED_DAY]
    leads = grouped(
        (visit.reader, visit.precision(FOR_YOU) - visit.precision("hot")) for visit in scored
    )
    return Result(
        fmean(visit.chance for visit in scored),
        {name: fmean(visit.precision(name) for visit in scored) for name in LISTS},
        sum(round(sum(lead), 6) > 0 for lead in leads.values()),
    )


def mean(results: Sequence[Result]) -> Result:
    return Result(
        fmean(result.chance for result in results),
        {name: fmean(result.precision[name] for result in results) for name in LISTS},
        fmean(result.readers_ahead for result in results),
    )
