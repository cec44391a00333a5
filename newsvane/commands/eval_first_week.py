"""`newsvane eval first-week`: how good the lists are after a few days of a few votes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, inert, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from newsvane.evaluation.first_week.protocol import Visit
    from newsvane.evaluation.first_week.results import Result

_HEADINGS = {"hot": "Hot", "predicted": "Predicted", "for-you": "For you"}


def first_week(
    file: Annotated[Path, typer.Argument(help="Articles with title, text and category.")],
    weeks: Annotated[
        Path, typer.Option(help="JSON Lines: each week's first row, liked and disliked categories.")
    ],
    week: Annotated[
        list[int] | None, typer.Option(help="Play only this week, counted from 1. Repeatable.")
    ] = None,
    readers: Annotated[
        int,
        typer.Option(min=1, max=1000, help="One casts ten votes a day; several, two each."),
    ] = 1,
    pages: Annotated[
        bool, typer.Option("--pages", help="Also print the first reader's pages, with reasons.")
    ] = False,
    column: files.Headings = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Play a new site's first week through the real jobs, and measure its first pages.

    Simulated readers vote by each article's category, which the site is not told. Stores nothing.
    """
    from newsvane.runner import tune_process_for_jobs

    tune_process_for_jobs()
    from newsvane.evaluation.first_week.protocol import play
    from newsvane.evaluation.first_week.results import mean, measure
    from newsvane.evaluation.first_week.weeks import DAYS, read_labelled, read_weeks
    from shared.core.settings import load_settings

    chosen, settings = read_weeks(weeks, week or ()), load_settings()
    rows = max(plan.end for plan in chosen.values())
    articles = read_labelled(file, files.dialect_of(column, encoding), rows)
    visits: dict[int, list[Visit]] = {number: [] for number in chosen}
    with progress_bar("visits") as progress:
        progress(0, left := len(chosen) * DAYS * readers)
        for number, plan in chosen.items():
            for visit in play(plan, articles, readers, settings):
                visits[number].append(visit)
                progress(1, left := left - 1)

    results = {number: measure(visits[number]) for number in chosen}
    overall = mean(list(results.values()))
    shown = {
        number: [visit for visit in visits[number] if pages and visit.reader == 1]
        for number in chosen
    }
    if as_json:
        by_week = [
            {"week": number, **results[number]._asdict()}
            | ({"pages": list(map(_as_json, shown[number]))} if pages else {})
            for number in chosen
        ]
        print_json({"readers": readers, **overall._asdict(), "weeks": by_week})
        return
    for number in chosen:
        for visit in shown[number]:
            _print_pages(number, visit)
    print_table(
        ["Week", "Chance", *_HEADINGS.values(), f"For you beats Hot, of {readers}"],
        [*(_row(str(number), result) for number, result in results.items()), _row("Mean", overall)],
    )


def _row(label: str, result: "Result") -> list[str]:
    shares = result.chance, *(result.precision[name] for name in _HEADINGS)
    return [label, *(f"{share:.3f}" for share in shares), f"{round(result.readers_ahead, 1):g}"]


def _as_json(visit: "Visit") -> dict[str, object]:
    pages = {name: [shown._asdict() for shown in page] for name, page in visit.pages.items()}
    return {"day": visit.day, **pages}


def _print_pages(week: int, visit: "Visit") -> None:
    for name, page in visit.pages.items():
        print(f"\nWeek {week}, day {visit.day}, {_HEADINGS[name]}: {visit.precision(name):.2f}")
        for shown in page:
            facts = f"{shown.source}, {shown.hours_old} h, {shown.category}"
            print(inert(f"{'+' if shown.liked else ' '} {shown.title} ({facts})"))
            for reason in shown.reasons:
                print(inert(f"      {reason}"))
