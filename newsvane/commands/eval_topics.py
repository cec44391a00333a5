"""`newsvane eval topics`: how well each classifier assigns a file's articles to categories."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table
from shared.core.errors import InvalidInputError

if TYPE_CHECKING:
    from newsvane.evaluation.topics import ModelResult


def topics(
    file: Annotated[Path, typer.Argument(help="CSV, JSON Lines or a JSON array; may be gzipped.")],
    model: Annotated[
        str, typer.Option(help="Whose choices go to --out: margins or naive-bayes.")
    ] = "margins",
    out: Annotated[
        Path | None, typer.Option(help="Write {id, category} here for every test row.")
    ] = None,
    column: files.Headings = None,
    encoding: files.Encoding = Dialect.encoding,
    as_json: AsJson = False,
) -> None:
    """Train the category classifiers on a file's train rows, and measure them on its test rows.

    Needs title and category, and takes id, text and split (train or test).
    Without split, it tests on 30% of the rows and on those that have no category.
    """
    from msgspec import to_builtins

    from newsvane.evaluation.outputs import check_outputs, write_rows
    from newsvane.evaluation.topics import measure, predict, read_split
    from shared.models.categories.models import MODELS

    if (model := model.lower()) not in MODELS:
        raise InvalidInputError(f"There is no topic model {model}. Choose {' or '.join(MODELS)}.")
    check_outputs([file], out)
    split = read_split(file, files.dialect_of(column, encoding))
    files.tell_remarks([split.sheet])

    chosen = predict(split, MODELS)
    if out:
        choices = zip(split.test, chosen[model], strict=True)
        write_rows(out, ({"id": text.id, "category": category} for text, category in choices))
    results = {name: result for name in chosen if (result := measure(split.test, chosen[name]))}
    rows = {
        "train": len(split.train),
        "test": len(split.test),
        "scored": sum(text.category is not None for text in split.test),
    }
    if as_json:
        print_json({"model": model, "rows": rows, "models": to_builtins(results)})
    else:
        print("Rows: {train:,} to train on, {test:,} to test, {scored:,} scored.".format(**rows))
        if results:
            _print_results(results, model)
    files.fail_on_bad_rows([split.sheet])


def _print_results(results: "Mapping[str, ModelResult]", model: str) -> None:
    print_table(
        ["Model", "Accuracy %", "Standard error"],
        [(name, 100 * row.accuracy, 100 * row.standard_error) for name, row in results.items()],
    )
    print_table(
        ["Category", "Rows", "Precision %", "Recall %"],
        [
            (name, row.rows, _percent(row.precision), _percent(row.recall))
            for name, row in results[model].categories.items()
        ],
        title=f"By category: {model}",
    )


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share
