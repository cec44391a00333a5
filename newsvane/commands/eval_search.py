"""`newsvane eval search`: how well each ranking finds what is known to be relevant."""

from pathlib import Path
from typing import Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table, progress_bar


def search(
    path: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds files of articles and queries.")
    ],
    column: files.FolderHeadings = None,
    date_order: files.Order = None,
    decimal_mark: files.Mark = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Measure each ranking on queries whose relevant articles are known. Stores nothing.

    A query has text, and relevant: its articles' ids, with or without grades.
    """
    from newsvane.evaluation.folder import Folder
    from newsvane.evaluation.search import FILES, evaluate

    folder = Folder(path, FILES, files.dialect_of(column, encoding, date_order, decimal_mark))
    try:
        with progress_bar("queries") as progress:
            report = evaluate(folder, progress)
    finally:
        files.tell_remarks(folder.sheets)
    if as_json:
        print_json({name: quality._asdict() for name, quality in report.qualities.items()})
    else:
        print_table(
            ["Ranking", "nDCG@10", "MRR@10", "Recall@100"],
            [(name, *(f"{value:.3f}" for value in row)) for name, row in report.qualities.items()],
            title=f"{report.articles:,} articles, {report.queries:,} queries",
        )
    files.fail_on_bad_rows(folder.sheets)
