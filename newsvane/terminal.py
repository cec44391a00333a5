"""Data goes to standard output and everything else to standard error, always as plain text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

# Control characters and direction overrides, which a feed could use to manipulate a terminal.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def tell(message: str) -> None:
    print(inert(message), file=sys.stderr)


def complain(message: str) -> None:
    typer.secho(f"Error: {inert(message)}", fg="red", err=True)


def describe(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{label}: {count:,}" for label, count in counts.items()) or "nothing to do"


def log_to_terminal() -> None:
    import logging

    class InertFormatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return inert(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(InertFormatter("%(asctime)s %(message)s", "%H:%M:%S"))
    # Silence libraries: their warnings, such as urllib3's, can quote URLs that hold secrets.
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL)
    for package in ("functions", "shared", "waitress"):
        logging.getLogger(package).setLevel(logging.ERROR)
    logging.getLogger("newsvane").setLevel(logging.INFO)


def print_json(value: object) -> None:
    """Prints one line of JSON, also escaping the terminal control characters that JSON allows."""
    line = json.dumps(value, ensure_ascii=False)
    print(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line))


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None
) -> None:
    """Columns of numbers align right. Floats get one decimal, and None is left blank."""
    from rich import box  # imported late, like logging above, so that commands start quickly
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, title=title and Text(inert(title)), title_justify="left")
    for index, column in enumerate(columns):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(column, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    # A pipe has no width to wrap at.
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function to call with the work just done and, if it is known, the work left."""
    if not sys.stderr.isatty():
        yield lambda done, left: None
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)

        def advance(done: int, left: int | None) -> None:
            completed = bar.tasks[task].completed + done
            bar.update(task, completed=completed, total=None if left is None else completed + left)

        yield advance


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return "" if value is None else inert(str(value))
