"""Counts of votes and other numbers, as spreadsheets in different countries write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from newsvane.importing.dialect import AmbiguousError, DecimalMark

# A sanity limit on vote counts: more than the world's population.
MAX_COUNT = 10**10


def _pattern(thousands: str, decimal: str) -> re.Pattern[str]:
    # Two-digit groups allow for Indian digit grouping: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"
    return re.compile(rf"([-+]?(?:\d+|{grouped}))(?:[{decimal}](\d*))?([eE][-+]?\d\d?)?", re.ASCII)


_PATTERNS = {DecimalMark.POINT: _pattern(",", "."), DecimalMark.COMMA: _pattern(".", ",")}
_ACCOUNTANTS_MINUS = re.compile(r"^\((.+)\)$|^(.+)-$")


def decimal_mark_of(values: Iterable[object]) -> DecimalMark | None:
    """The decimal mark, if the unambiguous numbers among the values all agree."""
    readings = (
        _readings(value) for value in values if isinstance(value, str) and not value.isdigit()
    )
    shown = {mark for reading in readings if len(reading) == 1 for mark in reading}
    return shown.pop() if len(shown) == 1 else None


def read_number(value: object, mark: DecimalMark | None) -> Decimal:
    """Parses a number. Raises ValueError with the cause, or AmbiguousError."""
    if (type(value) is int or type(value) is float) and Decimal(value).is_finite():
        return Decimal(value)
    if not (isinstance(value, str) and (readings := _readings(value))):
        raise ValueError("is not a number.")
    if mark in readings:
        return readings[mark]
    if len(numbers := set(readings.values())) == 1:
        return numbers.pop()
    raise AmbiguousError(
        f"may mean {readings[DecimalMark.COMMA]} or {readings[DecimalMark.POINT]}. "
        "For the first, add --decimal-mark comma; for the second, --decimal-mark point."
    )


def read_count(value: object, mark: DecimalMark | None) -> int:
    # In a count, 1,000 is a thousand. 1.000 stays ambiguous, as programs print floats that way.
    has_comma = isinstance(value, str) and "," in value
    number = read_number(value, mark or (DecimalMark.POINT if has_comma else None))
    if number != number.to_integral_value():
        raise ValueError("is not a whole number.")
    if abs(number) > MAX_COUNT:
        raise ValueError(f"is beyond {MAX_COUNT:,}.")
    return int(number)


def _readings(text: str) -> dict[DecimalMark, Decimal]:
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    text = _ACCOUNTANTS_MINUS.sub(r"-\1\2", text)
    return {
        mark: Decimal(f"{re.sub(r'[^-0-9]', '', match[1])}.{match[2] or ''}{match[3] or ''}")
        for mark, pattern in _PATTERNS.items()
        if (match := pattern.fullmatch(text))
    }
