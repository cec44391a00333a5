"""Parses dates in imported files: feed formats, numeric dates, Unix times and serial numbers."""

import re
from collections.abc import Iterable
from functools import lru_cache

from newsvane.importing.dialect import AmbiguousError, DateOrder
from shared.core.times import DAY, to_datetime
from shared.text.dates import parse_date

_MONTHS = 12
_NUMERIC = re.compile(
    r"(?<![\d:./-])(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<second>\d\d?)(?P=mark) ?"
    r"(?P<year>\d{4}|\d\d)(?![\d:]),?"
)
_TIME = re.compile(r"(\d\d?)(:\d\d(?::\d\d)?) ?(?:([AP])M)?", re.IGNORECASE)
_LAST_TIME = re.compile(rf" {_TIME.pattern}$", re.IGNORECASE)
_CACHED_DAYS = 20 * 365
# Seconds or milliseconds since 1970, from 1973 on.
_UNIX_SECONDS = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{9,10})\d{3}(?:\.0+)?")
# Spreadsheets count days from the end of 1899.
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_SERIAL_OF_1970 = 25_569
# POSIX's rule: 69 is 1969, and 68 is 2068.
_FIRST_SHORT_YEAR = 1969

_parse = lru_cache(_CACHED_DAYS)(parse_date)


def date_order_of(values: Iterable[object]) -> DateOrder | None:
    """Day or month first, if the unambiguous dates among the values all agree."""
    matches = (_NUMERIC.search(value) for value in values if isinstance(value, str))
    shown = {_only_order(match) for match in matches if match} - {None}
    return shown.pop() if len(shown) == 1 else None


def read_date(value: object, now: int, order: DateOrder | None = None) -> int:
    """Parses a date to Unix seconds. Raises ValueError with the cause, or AmbiguousError."""
    text = str(value).strip()
    # A local time that is read as UTC may be up to a day in the future.
    latest = now + DAY
    moment: int | None
    if match := _UNIX_SECONDS.fullmatch(text):
        moment = int(match[1] or match[2])
    elif _SERIAL.fullmatch(text):
        moment = round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * DAY)
    else:
        moment = _parse(_normalised(text, latest, order), latest)
    if moment is None or not 0 < moment <= latest:
        kind = order if order and _NUMERIC.search(text) else "whole"
        raise ValueError(f"is not a {kind} date between 1970 and today, such as 2024-01-31 14:00.")
    return moment


def _normalised(text: str, latest: int, order: DateOrder | None) -> str:
    """Rewrites the date as ISO 8601 where it can, which is unambiguous and quick to parse."""
    if match := _NUMERIC.search(text):
        time = (text[: match.start()] + text[match.end() :]).strip()
        return f"{_iso_date(match, order)} {_iso_time(time)}"
    # An unusual format takes a millisecond to parse, so the day is parsed alone and cached.
    if match := _LAST_TIME.search(text):
        midnight = _parse(text[: match.start()].rstrip(", "), latest)
        if midnight and midnight % DAY == 0:
            return f"{to_datetime(midnight).date()} {_iso_time(match[0].strip())}"
    return text


def _only_order(match: re.Match[str]) -> DateOrder | None:
    first, second = int(match["first"]), int(match["second"])
    if first > _MONTHS >= second:
        return DateOrder.DAY_FIRST
    return DateOrder.MONTH_FIRST if second > _MONTHS >= first else None


def _iso_date(match: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(match["first"]), int(match["second"]), int(match["year"])
    # The countries that write dates with dots put the day first.
    order = order or _only_order(match) or (DateOrder.DAY_FIRST if match["mark"] == "." else None)
    if order is None and first != second and max(first, second) <= _MONTHS:
        raise AmbiguousError(
            "may give the day or the month first, and the other dates do not settle it. "
            "Add --date-order day-first or --date-order month-first."
        )
    day, month = (first, second) if order is DateOrder.DAY_FIRST else (second, first)
    if year < 100:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    return f"{year:04}-{month:02}-{day:02}"


def _iso_time(time: str) -> str:
    """Spreadsheets write 9:05 and 2:00 PM, which are far quicker to parse as 09:05 and 14:00."""
    if not (match := _TIME.fullmatch(time)):
        return time
    hour = int(match[1])
    if match[3] and hour <= 12:
        hour = hour % 12 + 12 * (match[3].upper() == "P")
    return f"{hour:02}{match[2]}"
