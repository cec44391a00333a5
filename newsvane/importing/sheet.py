"""One file while it is read: its rows, and the faults and notes to report about them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from newsvane.importing.dates import date_order_of
from newsvane.importing.dialect import AmbiguousError, Dialect
from newsvane.importing.numbers import decimal_mark_of
from newsvane.importing.rows import Columns, Fault, Row, read_rows
from shared.core.errors import InvalidInputError

T = TypeVar("T")

_FIELDS_NAMED = 8


class Sheet:
    def __init__(self, path: Path, columns: Collection[str], dialect: Dialect) -> None:
        """The first of `columns` is required, and identifies the file's header line."""
        if unknown := dialect.columns.keys() - set(columns):
            listed = ", ".join(columns)
            raise InvalidInputError(f"{min(unknown)} is not one of the columns {listed}.")
        self.path, self.dialect = path, dialect
        self.faults: list[Fault] = []  # of the rows that are left out
        self.notes: list[str] = []
        self._columns = Columns(next(iter(columns)), columns, dialect.columns)

    def rows(self) -> Iterator[Row]:
        for row in read_rows(self.path, self._columns, self.dialect.encoding):
            if isinstance(row, Fault):
                self.faults.append(row)
            else:
                yield row
        for column, heading in self.dialect.columns.items():
            if not self.has(column):
                raise InvalidInputError(f"The file has no column named {heading}.")
        if self._columns.seen and not self.has(required := self._columns.required):
            fields = ", ".join(map(repr, islice(self._columns.seen, _FIELDS_NAMED)))
            raise InvalidInputError(
                f"No row has a field named {required}; the file has {fields[:300]}. "
                f"Name the field, as in --column {required}=Headline."
            )

    def has(self, column: str) -> bool:
        return column in self._columns.seen.values()

    def settle(self, rows: Collection[Row], dates: str, numbers: Collection[str]) -> None:
        """Infers the date order and decimal mark from these columns, unless they were given."""
        order, mark = self.dialect.date_order, self.dialect.decimal_mark
        order = order or date_order_of(row.cells.get(dates) for row in rows)
        mark = mark or decimal_mark_of(row.cells.get(name) for row in rows for name in numbers)
        self.dialect = replace(self.dialect, date_order=order, decimal_mark=mark)

    def interpret(self, rows: Iterable[Row], parse: Callable[[Row], T]) -> Iterator[T]:
        """Parses each row. An invalid row is recorded and skipped; an ambiguous value is fatal."""
        for row in rows:
            try:
                yield parse(row)
            except (ValueError, InvalidInputError) as error:
                self.faults.append(Fault(row.line, str(error)))
            except AmbiguousError as error:
                raise InvalidInputError(str(Fault(row.line, str(error)))) from None

    @property
    def ignored_columns(self) -> list[str]:
        return [heading for heading, column in self._columns.seen.items() if heading and not column]

    def remarks(self) -> Iterator[str]:
        yield from map(str, sorted(self.faults))
        yield from self.notes
        if self.ignored_columns:
            yield f"Ignored columns: {', '.join(self.ignored_columns)}. See --column."
