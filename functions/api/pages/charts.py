"""The data and scales of the insight page's charts, which parts/charts.html draws."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from shared.core.charts import Axis, Plot, Point
from shared.services.insight import WeekOut

PLOT_WIDTH, PLOT_HEIGHT = 300, 130


class Bar(NamedTuple):
    votes: int  # per 100 articles: on a small site, a mean would round to nothing
    top: float
    height: float


def votes_by_fifth(week: WeekOut) -> tuple[list[Bar], float]:
    """The bars, and the y coordinate of zero votes."""
    means = week.votes_by_fifth
    y = Axis(sorted([0, *means]), PLOT_HEIGHT, 0)
    bars = [
        Bar(round(100 * mean), y.at(max(mean, 0)), round(abs(y.at(mean) - y.at(0)), 1))
        for mean in means
    ]
    return bars, y.at(0)


def correlations(weeks: Sequence[WeekOut]) -> tuple[Plot, list[Point]]:
    """Plots weekly Spearman correlations. The y axis covers 0 to 1, so weak results look weak."""
    lowest = min(0, math.floor(2 * min(week.spearman for week in weeks)) / 2)
    ticks = [tick for tick in (-1, -0.5, 0, 0.5, 1) if tick >= lowest]
    points = [(datetime.fromisoformat(week.ended).timestamp(), week.spearman) for week in weeks]
    x = Axis([time for time, _ in points], 0, PLOT_WIDTH)
    return Plot(x, Axis(ticks, PLOT_HEIGHT, 0)), points
