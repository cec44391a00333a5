"""`newsvane eval readers`: how well each personal ranking predicts what readers read."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table, progress_bar, tell
from shared.core.times import DAY, system_clock
from shared.models.recommend.methods import Method

# The choices for --ranker: the personal ranking methods, then two baselines.
Ranker = StrEnum("Ranker", [*(method.value for method in Method), "hot", "newest"])  # type: ignore[misc]


def readers(
    path: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds files of articles, events and requests.")
    ],
    window_days: Annotated[
        float, typer.Option(min=0.001, max=3650, help="Candidates are at most so many days old.")
    ] = 14,
    ranker: Annotated[
        Ranker | None, typer.Option(case_sensitive=False, help="Measure only this one.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Gets each request's top ten, of --ranker or the blend."),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=KIND", help="What a kind of event stands for: tap=open."),
    ] = None,
    column: files.FolderHeadings = None,
    date_order: files.Order = None,
    decimal_mark: files.Mark = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Replay a community's events, and measure the personal list at each request.

    Requests without relevant are ranked and not scored. Stores nothing.
    """
    from newsvane.runner import tune_process_for_jobs

    tune_process_for_jobs()
    from newsvane.evaluation.folder import Folder
    from newsvane.evaluation.outputs import check_outputs, write_rows
    from newsvane.evaluation.readers.logs import FILES, read_logs
    from newsvane.evaluation.readers.report import evaluate

    folder = Folder(path, FILES, files.dialect_of(column, encoding, date_order, decimal_mark))
    check_outputs(folder.paths.values(), out)
    kinds = files.pairs_of(kind, "--kind takes NAME=KIND, as in --kind tap=open.")
    logs = read_logs(folder, system_clock(), kinds)
    files.tell_remarks(folder.sheets)
    rankers = [str(name) for name in ([ranker] if ranker else Ranker)]
    with progress_bar("requests") as progress:
        report = evaluate(logs, int(window_days * DAY), rankers, progress)

    if out:
        tops = report.lists[rankers[0]]
        articles = {request: [logs.row_ids[id_] for id_ in top] for request, top in tops.items()}
        write_rows(out, ({"id": asked.id, "articles": articles[asked]} for asked in logs.requests))
    mae, mae_of_zero = report.attention_errors or (None, None)
    if as_json:
        measures = {name: row._asdict() for name, row in report.measures.items()}
        print_json({"rankers": measures, "attention_mae": mae, "zero_mae": mae_of_zero})
    elif report.measures:
        print_table(
            ["Ranker", "nDCG@10", "Precision", "Recall", "Coverage"],
            ([name, *(f"{value:.3f}" for value in row)] for name, row in report.measures.items()),
        )
        if mae is not None:
            print(f"MAE of predicted attention: {mae:.3f}. Always predicting 0: {mae_of_zero:.3f}.")
    else:
        tell(f"Ranked {len(logs.requests):,} requests. None says what was relevant.")
    files.fail_on_bad_rows(folder.sheets)
