"""A file's format options: encoding, date order, decimal mark and column names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


@dataclass(frozen=True)
class Dialect:
    """Fields left as None are inferred from the file's values."""

    encoding: str = "UTF-8"
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # from our name to the file's


class AmbiguousError(Exception):
    """A value can be parsed in two ways, and nothing else in the file shows which is meant."""
