"""Results as a self-contained HTML file."""

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined

from newsvane.evaluation.popularity import tables
from newsvane.evaluation.popularity.measures import MEASURES
from newsvane.evaluation.popularity.results import BY_DATE, Results
from shared.core.charts import Axis, Plot, Point, round_ticks

# The most points on a learning curve. Each is the mean of a run of blocks.
_POINTS = 24


class Chart(NamedTuple):
    title: str
    x_label: str
    plot: Plot
    lines: dict[str, list[Point]]  # by name; the evaluated ranker comes first
    shaded_until: float = 0


def render_page(results: Results, file_name: str) -> str:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    calibration = {
        results.ranker: [(tenth.predicted, tenth.actual) for tenth in results.calibration],
        "perfect": [(0.0, 0.0), (100.0, 100.0)],
    }
    return environment.from_string(source).render(
        file_name=file_name,
        results=results,
        measures=MEASURES,
        by_date=BY_DATE,
        text=tables,
        curves=[_learning_curve(results, measure) for measure in MEASURES],
        calibration=Chart(
            "Actual percentile", "Predicted percentile", _plot(100, [100]), calibration
        ),
    )


def _learning_curve(results: Results, measure: str) -> Chart:
    lines = {
        ranker: _smoothed(curves[measure], results.overall.block)
        for ranker, curves in results.curves.items()
    }
    plot = _plot(results.articles, [y for line in lines.values() for _, y in line])
    return Chart(MEASURES[measure], "Articles", plot, lines, results.warm_up)


def _plot(last_x: float, ys: Sequence[float]) -> Plot:
    """Both axes include zero. The coordinates leave room for labels in page.html's viewBox."""
    return Plot(Axis(round_ticks([0, last_x]), 48, 436), Axis(round_ticks([0, *ys]), 210, 10))


def _smoothed(blocks: Sequence[float | None], size: int) -> list[Point]:
    points = [((at + 0.5) * size, value) for at, value in enumerate(blocks) if value is not None]
    runs = np.array_split(np.array(points), min(len(points), _POINTS)) if points else []
    return [(float(run[:, 0].mean()), float(run[:, 1].mean())) for run in runs]
