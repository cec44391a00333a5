"""Results as rows of text, for the terminal and the page alike."""

from typing import NamedTuple

from newsvane.evaluation.popularity.measures import MEASURES
from newsvane.evaluation.popularity.results import Estimate, Part, Results

_DECIMALS = {"spearman": 3, "ndcg": 3, "lift": 2, "discordance": 0}

NOTES = (
    "Lift is the top ten's votes over those of ten average articles. ± is a standard error.",
    "Lower discordance is better, but it rewards a score's shape: compare it with the constant's.",
)


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def method(results: Results) -> str:
    return (
        f"{results.articles:,} articles with votes, replayed in time order with "
        f"{results.feedback} feedback. The first {results.warm_up:,} only warm up; the rest are "
        f"measured in blocks of {results.overall.block} against their votes after a day."
    )


def tables(results: Results) -> list[Table]:
    groups = {"Overall": [results.overall], "By half": results.halves}
    if [part.articles for part in results.categories] != [results.overall.articles]:
        groups["By category"] = results.categories
    columns = ["Articles", "Ranker", *MEASURES.values()]
    return [
        Table(title, columns, [row for part in parts for row in _rows(part)])
        for title, parts in groups.items()
        if parts
    ]


def format_estimate(measure: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return "n/a"
    mean, error, decimals = estimate.mean, estimate.standard_error, _DECIMALS[measure]
    return f"{mean:z,.{decimals}f}" + ("" if error is None else f" ± {error:,.{decimals}f}")


def _rows(part: Part) -> list[list[str]]:
    return [
        [
            "" if index else f"{part.name} ({part.articles:,})",
            ranker,
            *(format_estimate(measure, estimates.get(measure)) for measure in MEASURES),
        ]
        for index, (ranker, estimates) in enumerate(part.rankers.items())
    ]
