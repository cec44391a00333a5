"""`newsvane eval stories`: how well articles about one event are grouped."""

from pathlib import Path
from typing import Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table
from shared.core.times import system_clock


def stories(
    file: Annotated[Path, typer.Argument(help="CSV, JSON Lines or a JSON array; may be gzipped.")],
    out: Annotated[Path | None, typer.Option(help="Write {id, story} here for every row.")] = None,
    column: files.Headings = None,
    date_order: files.Order = None,
    decimal_mark: files.Mark = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Group a file's articles as they would arrive, and measure the pairs. Stores nothing.

    Needs title and story, and takes published, source and text.
    """
    from msgspec import to_builtins

    from newsvane.evaluation.outputs import check_outputs, write_rows
    from newsvane.evaluation.stories import in_arrival_order, measure, replay, true_stories
    from newsvane.importing.articles import read_articles

    check_outputs([file], out)
    dialect = files.dialect_of(column, encoding, date_order, decimal_mark)
    with read_articles(file, system_clock(), dialect, needs_links=False) as rows:
        try:
            labels, articles = true_stories(rows), in_arrival_order(rows)
        finally:
            files.tell_remarks([rows.sheet])
    found = dict(replay(articles))

    if out:
        ids = rows.row_ids()
        write_rows(out, ({"id": ids[row], "story": ids[story]} for row, story in found.items()))
    quality = measure(labels, found)
    if as_json:
        print_json(to_builtins(quality))
    else:
        counts = (quality.true_pairs, quality.grouped_pairs, quality.correct_pairs)
        shares = (quality.precision, quality.recall)
        print_table(
            ["Pairs in the file", "Grouped", "Correct", "Precision", "Recall"],
            [(*counts, *(None if share is None else f"{share:.3f}" for share in shares))],
            title=f"{quality.articles:,} articles",
        )
    files.fail_on_bad_rows([rows.sheet])
