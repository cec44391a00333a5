"""`newsvane eval popularity`: how well a ranker would have predicted a history's votes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table, progress_bar, tell
from shared.core.errors import InvalidInputError
from shared.core.times import system_clock

if TYPE_CHECKING:
    from newsvane.evaluation.popularity.results import Results


def popularity(
    file: Annotated[Path, typer.Argument(help="A history, as `articles import` reads it.")],
    ranker: Annotated[
        str | None,
        typer.Option(help="vane, nootropia or nootropia-simple.", show_default="NEWSVANE_RANKER"),
    ] = None,
    feedback: Annotated[
        str | None,
        typer.Option(help="Learn day, hour, initial or gain.", show_default="NEWSVANE_FEEDBACK"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write {id, score} here for every row.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with learning curves and calibration here.")
    ] = None,
    column: files.Headings = None,
    date_order: files.Order = None,
    decimal_mark: files.Mark = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Replay a history as if it happened live, and measure the predictions. Stores nothing.

    Needs title, published and votes. Rows without votes are scored and not learned.
    """
    from msgspec import to_builtins

    from newsvane.evaluation.outputs import check_outputs, write_rows, write_text
    from newsvane.evaluation.popularity.replay import check_replayable, in_time_order, replay
    from newsvane.evaluation.popularity.results import MIN_ARTICLES, assess
    from newsvane.importing.articles import read_articles
    from shared.core.settings import load_settings
    from shared.models.popularity.feedback import feedback_named
    from shared.models.popularity.rankers import open_ranker

    settings = load_settings()
    name, kind = (ranker or settings.ranker).lower(), feedback_named(feedback or settings.feedback)
    model = open_ranker(name, {}, kind)
    check_outputs([file], out, report)

    dialect = files.dialect_of(column, encoding, date_order, decimal_mark)
    with read_articles(file, system_clock(), dialect, needs_links=False) as rows:
        files.tell_remarks([rows.sheet])
        check_replayable([article for article, _ in rows], kind)
        scored = []
        with progress_bar("replay") as progress:
            for prediction in replay(in_time_order(rows), model):
                scored.append(prediction)
                progress(1, len(rows) - len(scored))

    if out:
        ids = rows.row_ids()
        write_rows(out, ({"id": ids[article.id], "score": score} for article, score in scored))
    if results := assess(scored, name, kind):
        if report:
            from newsvane.evaluation.popularity.page import render_page

            write_text(report, render_page(results, file.name))
        if not model.has_learned():
            tell("Nothing was learned: that takes votes that differ, and rows over a day later.")
        if as_json:
            print_json(to_builtins(results))
        else:
            _print(results)
    else:
        too_few = f"Measuring needs {MIN_ARTICLES} rows with votes; found {rows.with_votes}."
        if report or not out:
            raise InvalidInputError(too_few)
        tell(f"{too_few} The scores are in {out}.")
        if as_json:
            print_json(None)
    files.fail_on_bad_rows([rows.sheet])


def _print(results: "Results") -> None:
    from newsvane.evaluation.popularity.tables import NOTES, method, tables

    print(method(results), end="\n\n")
    for table in tables(results):
        print_table(table.columns, table.rows, title=table.title)
    print(*NOTES, sep="\n")
