"""Shared by the commands that read users' files: their options, and reporting bad rows."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.importing.dialect import DateOrder, DecimalMark, Dialect
from newsvane.terminal import tell
from shared.core.errors import InvalidInputError

if TYPE_CHECKING:
    from newsvane.importing.sheet import Sheet

_PANEL = "How the file is written"


def _option(text: str, metavar: str | None = None) -> object:
    return typer.Option(help=text, metavar=metavar, case_sensitive=False, rich_help_panel=_PANEL)


Headings = Annotated[
    list[str] | None, _option("The file's name for a column: title=Headline.", "NAME=HEADING")
]
FolderHeadings = Annotated[
    list[str] | None,
    _option("A file's name for a column: articles.title=Headline.", "FILE.NAME=HEADING"),
]
Order = Annotated[DateOrder | None, _option("How to read 01/02/2024, if no other date shows it.")]
Mark = Annotated[DecimalMark | None, _option("With comma, 1.234 is over a thousand.")]
Encoding = Annotated[str, _option("Such as cp1252 or utf-16.")]


def dialect_of(
    headings: list[str] | None,
    encoding: str,
    order: DateOrder | None = None,
    mark: DecimalMark | None = None,
) -> Dialect:
    columns = pairs_of(headings, "--column takes NAME=HEADING, as in --column votes=Points.")
    return Dialect(encoding, order, mark, columns)


def pairs_of(given: list[str] | None, usage: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in given or []]
    if not all(name and value for name, _, value in pairs):
        raise InvalidInputError(usage)
    return {name.strip().lower(): value for name, _, value in pairs}


def tell_remarks(sheets: "Sequence[Sheet]") -> None:
    for sheet in sheets:
        for remark in sheet.remarks():
            tell(f"{sheet.path.name}: {remark}" if len(sheets) > 1 else remark)


def fail_on_bad_rows(sheets: "Iterable[Sheet]") -> None:
    """Raises if any row was invalid. Call it last, so that the valid rows are still used."""
    if count := sum(len(sheet.faults) for sheet in sheets):
        raise InvalidInputError(f"Bad rows left out: {count:,}. Mend them and run this again.")
