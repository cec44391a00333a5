"""Parses single cells. Each function raises ValueError or AmbiguousError, naming the column."""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from msgspec import convert

from newsvane.importing.dialect import AmbiguousError
from newsvane.importing.rows import Row
from shared.core.records import MAX_TEXT_LENGTH, MAX_URL_LENGTH, Enclosure
from shared.feeds.media import MAX_ATTACHMENTS, whole_number
from shared.net.links import article_link

T = TypeVar("T")

# An id in the file's own type, so that output gives back 7 as 7 and "7" as "7".
RowId = str | int

# How databases, R, pandas and spreadsheets write that a date, a number or a link is missing.
_MISSING = frozenset({"", "-", "–", "—", "\\n", "#n/a", "n/a", "na", "nan", "nat", "none", "null"})
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Two mistakes in URLs that browsers tolerate: extra slashes, and a missing scheme.
_EXTRA_SLASHES = re.compile(r"(?:(?<=^http)|(?<=^https)):/{3,}", re.IGNORECASE)
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}/|www\.", re.IGNORECASE)
_MAX_TYPE_LENGTH = 100  # of a media type
_QUOTED_LENGTH = 60  # characters of a bad value that its error shows


def words(row: Row, column: str) -> str:
    return one_line(row.cells.get(column), column)


def needed_words(row: Row, column: str) -> str:
    if not (found := words(row, column)):
        raise ValueError(f"the {column} is missing.")
    return found


def one_line(value: object, column: str) -> str:
    return " ".join(_CONTROLS.sub(" ", _text(value, column)).split())


def body_text(row: Row) -> str:
    return _text(row.cells.get("text"), "text").strip()[:MAX_TEXT_LENGTH].rstrip()


def row_id(row: Row, otherwise: str) -> RowId:
    given = row.cells.get("id")
    return given if type(given) is int else words(row, "id") or otherwise


def optional(row: Row, column: str, read: Callable[[object], T]) -> T | None:
    value = row.cells.get(column)
    if _is_missing(value):
        return None
    try:
        return read(value)
    except (ValueError, AmbiguousError) as error:
        raise type(error)(f"{column} {str(value)[:_QUOTED_LENGTH]!r} {error}") from None


def read_link(value: object) -> str:
    written = _EXTRA_SLASHES.sub("://", _text(value, "url").strip())
    if _BARE_HOST.match(written):
        written = f"https://{written}"
    if link := article_link(written, base=""):
        return link
    raise ValueError(f"is not an http:// or https:// address of up to {MAX_URL_LENGTH} characters.")


def read_enclosures(value: object) -> tuple[Enclosure, ...]:
    """A list of files, as an export has it. In CSV, the cell holds that list as JSON."""
    try:
        if isinstance(value, str):
            value = json.loads(value)
        files = convert(value, tuple[Enclosure, ...])[:MAX_ATTACHMENTS]
    except (ValueError, RecursionError):
        raise ValueError("is not a JSON array of objects that have a url and a type.") from None
    return tuple(
        Enclosure(
            read_link(file.url),
            one_line(file.type, "type")[:_MAX_TYPE_LENGTH],
            whole_number(str(file.length)),
            whole_number(str(file.duration)),
        )
        for file in files
    )


def _text(value: object, column: str) -> str:
    if isinstance(value, str):
        # JSON can hold half a surrogate pair, which UTF-8 cannot.
        return unicodedata.normalize("NFC", value).encode(errors="replace").decode()
    if isinstance(value, list | dict):
        raise ValueError(f"{column} holds a JSON array or object, where text belongs.")
    # pandas writes the id 7 as 7.0 in a column that has gaps.
    return "" if _is_missing(value) else str(value).removesuffix(".0")


def _is_missing(value: object) -> bool:
    return value is None or (
        isinstance(value, str | float) and str(value).strip().lower() in _MISSING
    )
