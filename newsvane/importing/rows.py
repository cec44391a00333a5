"""Turns a CSV or JSON file into rows of named cells, without interpreting the values."""

import csv
import gzip
import io
import json
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from shared.core.errors import InvalidInputError

# In characters, after unzipping. A row may be 50 times the longest text that is kept.
MAX_ROW_LENGTH = 10_000_000
MAX_FILE_LENGTH = 4_000_000_000
# A lower limit for JSON arrays, which are parsed in memory while other formats are streamed.
MAX_ARRAY_LENGTH = 250_000_000
# About twice Excel's row limit. Blank rows count.
MAX_ROWS = 2_000_000
# Lines searched for the header: far more than any title and notes above it take.
_HEADER_WITHIN = 100

_SEPARATORS = ",;\t|"
_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STARTS_OBJECT = re.compile(r"\s*\{")
_STARTS_ARRAY = re.compile(r"\s*\[\s*(\{|\]?\s*$)")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")

Line = tuple[int, str]


class Row(NamedTuple):
    line: int
    cells: dict[str, object]


class Fault(NamedTuple):
    """Why a row cannot be used."""

    line: int
    cause: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.cause}"


class Columns:
    """Matches a file's headings to the wanted columns, ignoring case, spaces, "_" and "-"."""

    def __init__(self, required: str, wanted: Collection[str], renamed: Mapping[str, str]) -> None:
        """`renamed` gives the file's own names for wanted columns."""
        self.required = required
        self._by_letters = {_letters(name): name for name in wanted if name not in renamed}
        self._by_letters |= {_letters(heading): name for name, heading in renamed.items()}
        self.seen: dict[str, str | None] = {}

    def named(self, heading: str) -> str | None:
        return self._by_letters.get(_letters(heading))

    def register(self, headings: Collection[str]) -> list[str | None]:
        """The column that each heading names. Raises ValueError if two name the same."""
        for heading in headings:
            if heading not in self.seen:
                self.seen[heading] = self.named(heading)
        names = [self.seen[heading] for heading in headings]
        known = [name for name in names if name]
        if len(set(known)) < len(known):
            raise ValueError(f"two columns are named {max(known, key=known.count)}.")
        return names


def read_rows(path: Path, columns: Columns, encoding: str) -> Iterator[Row | Fault]:
    """Detects the format from the content, in one pass, so that the file may be a pipe."""
    try:
        with path.open("rb") as raw, _decoded(raw, encoding) as text:
            for count, row in enumerate(_parse(_lines(text), columns), start=1):
                if count > MAX_ROWS:
                    raise InvalidInputError(f"The file has over {MAX_ROWS:,} rows. Split it.")
                if row:
                    yield row
    except UnicodeError as error:
        raise InvalidInputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInputError(f"{path} is a damaged gzip file: {error}.") from error
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error


def _decoded(raw: io.BufferedReader, encoding: str) -> TextIO:
    start = raw.peek()
    if start.startswith(_WORKBOOK_MAGIC):
        raise InvalidInputError("The file is a workbook or a zip archive. Save the sheet as CSV.")
    unzipped = gzip.GzipFile(fileobj=raw) if start.startswith(_GZIP_MAGIC) else raw
    if unzipped.peek(2).startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        encoding = "utf-16"  # as Excel's "Unicode text" and PowerShell's ">" write
    try:
        return io.TextIOWrapper(unzipped, encoding=encoding)
    except LookupError:
        raise InvalidInputError(f"There is no text encoding named {encoding}.") from None


def _lines(text: TextIO) -> Iterator[Line]:
    number = length = 0
    while line := text.readline(MAX_ARRAY_LENGTH + 1):
        number += 1
        length += len(line)
        line = line.removeprefix("\ufeff")
        if len(line) > MAX_ROW_LENGTH and not _STARTS_ARRAY.match(line):
            raise InvalidInputError(f"Line {number} has over {MAX_ROW_LENGTH:,} characters.")
        if length > MAX_FILE_LENGTH:
            raise InvalidInputError(f"The file has over {MAX_FILE_LENGTH:,} characters. Split it.")
        yield number, line


def _parse(lines: Iterator[Line], columns: Columns) -> Iterator[Row | Fault | None]:
    """Detects CSV, JSON Lines or a JSON array, and parses it. Yields None for an empty row."""
    filled = dropwhile(lambda line: not line[1].strip(), islice(lines, MAX_ROWS))
    top = list(islice(filled, _HEADER_WITHIN))
    if not top:
        raise InvalidInputError("The file is empty.")
    if _STARTS_ARRAY.match(top[0][1]):
        return _json_array(top[0][0], (line for _, line in chain(top, lines)), columns)
    if not _STARTS_OBJECT.match(top[0][1]) and (header := _find_header(top, columns)):
        index, separator = header
        return _csv(
            top[index][0], (line for _, line in chain(top[index:], lines)), separator, columns
        )
    if any(_STARTS_OBJECT.match(line) for _, line in top):
        return (_json_line(*line, columns) for line in chain(top, lines))
    raise InvalidInputError(
        f"Found no column named {columns.required}; the file begins {top[0][1].strip()[:80]!r}. "
        f"Add a header row, or name the column, as in --column {columns.required}=Headline."
    )


def _json_line(number: int, line: str, columns: Columns) -> Row | Fault | None:
    if not line.strip():
        return None
    try:
        return _json_row(number, json.loads(line), columns)
    except json.JSONDecodeError as error:
        return Fault(number, f"not JSON: {error.msg} (character {error.pos + 1}).")
    except (ValueError, RecursionError):
        return Fault(number, "the JSON nests too deeply, or holds too long a number.")


def _json_array(number: int, lines: Iterable[str], columns: Columns) -> Iterator[Row | Fault]:
    buffer = io.StringIO()
    for line in lines:
        buffer.write(line)
        if buffer.tell() > MAX_ARRAY_LENGTH:
            raise InvalidInputError(
                f"The JSON array has over {MAX_ARRAY_LENGTH:,} characters. Save it as JSON Lines."
            )
    text, decoder, first_line = buffer.getvalue(), json.JSONDecoder(), number
    counted, end = 0, text.index("[") + 1
    while (gap := _BETWEEN_ITEMS.match(text, end)) and not text.startswith("]", gap.end()):
        number += text.count("\n", counted, gap.end())
        counted = gap.end()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            fault = Fault(first_line + error.lineno - 1, f"not JSON: {error.msg}.")
            raise InvalidInputError(str(fault)) from None
        except (ValueError, RecursionError):
            raise InvalidInputError(f"Line {number}: the JSON nests too deeply.") from None
        yield _json_row(number, value, columns)
    if text[end:].strip(", \t\n") != "]":
        raise InvalidInputError("The file goes on after its JSON array ends.")


def _json_row(number: int, value: object, columns: Columns) -> Row | Fault:
    if not isinstance(value, dict):
        return Fault(number, "not a JSON object.")
    try:
        return _row(number, columns.register(value), value.values())
    except ValueError as error:
        return Fault(number, str(error))


def _find_header(top: list[Line], columns: Columns) -> tuple[int, str] | None:
    """The index and separator of the line that names the most wanted columns, if any."""
    csv.field_size_limit(MAX_ROW_LENGTH)
    fits = {}
    for index, (_, line) in enumerate(top):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = {columns.named(cell) for cell in cells}
            if columns.required in names:
                fits[index, separator] = len(names - {None}), -index
    return max(fits, key=fits.__getitem__, default=None)


def _csv(
    first_line: int, lines: Iterator[str], separator: str, columns: Columns
) -> Iterator[Row | Fault | None]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        header = next(reader)
        names = columns.register(header)
    except (csv.Error, ValueError) as error:
        raise InvalidInputError(f"Line {first_line}: {error}") from None
    while True:
        number = first_line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            last = first_line + reader.line_num - 1
            reach = f", which spoils every line up to {last}" if last > number else ""
            yield Fault(
                number,
                f"a cell is badly quoted or too long ({error}){reach}. "
                'Within quotes, write " as "".',
            )
            continue
        if cells == header or not any(cell.strip() for cell in cells):
            yield None
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield Fault(
                number,
                f"{len(cells)} cells under {len(header)} headings. "
                f"Put quotes around a cell that holds {separator!r}.",
            )
        else:
            yield _row(number, names, cells)


def _row(number: int, names: Iterable[str | None], values: Iterable[object]) -> Row:
    return Row(number, {name: value for name, value in zip(names, values, strict=False) if name})


def _letters(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading).casefold()
