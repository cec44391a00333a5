"""SVG charts for the insight page and the evaluation report, which add labels and styles."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Point = tuple[float, float]

_MOST_STEPS = 5


class Axis(NamedTuple):
    """A linear scale, from the first and last ticks to the SVG coordinates `start` and `end`."""

    ticks: Sequence[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        share = (value - low) / (high - low) if high > low else 1
        return round(self.start + (self.end - self.start) * share, 1)


class Plot(NamedTuple):
    """Draws SVG on two axes. Only numbers are interpolated, so templates need not escape it."""

    x: Axis
    y: Axis

    def grid(self) -> str:
        return "".join(
            f'<path class="{"grid" if tick else "axis"}" d="M{self.x.start} {y}H{self.x.end}"/>'
            f'<text x="{self.x.start - 8}" y="{y}" dy=".32em" text-anchor="end">{tick:,.10g}</text>'
            for tick, y in zip(self.y.ticks, map(self.y.at, self.y.ticks), strict=True)
        )

    def line(self, points: Iterable[Point]) -> str:
        placed = " ".join(f"{self.x.at(x)},{self.y.at(y)}" for x, y in points)
        return f'<polyline points="{placed}"/>'


def round_ticks(values: Sequence[float]) -> list[float]:
    """Ticks that span the values, in steps of 1, 2 or 5 times a power of ten."""
    low, high = min(values), max(values)
    high = high if high > low else low + 1
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    steps = (power * factor for factor in (1, 2, 5, 10))
    step = next(step for step in steps if step * _MOST_STEPS >= high - low)
    ticks = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [round(tick * step, 10) for tick in ticks]
