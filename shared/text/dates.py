"""Reads dates as publishers write them. An ambiguous date gives None, never a guess."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from shared.core.times import DAY, HOUR, MINUTE

# A publisher's clock may run a little ahead of ours.
_CLOCK_SKEW = 10 * MINUTE
# CPU budget per feed, which may have thousands of bad dates that each cost dateparser up to 50 ms.
_SECONDS_FOR_A_FEED = 5
# The longest real date strings, such as JavaScript's with a zone name, have about 70 characters.
_MAX_LENGTH = 120

_ISO_8601 = re.compile(r"\d{4}-?\d\d-?\d\d(?:[T ]|$)")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_RFC_822 = re.compile(
    rf"(?:[A-Z][a-z]{{2}}, )?(\d\d?) ({'|'.join(_MONTHS)}) ([12]\d{{3}}) (\d\d:\d\d(?::\d\d)?)"
    r" (?:([+-]\d\d:?[0-5]\d)|(?![AP]M)([A-Z]{1,4}))"
)
_YEAR_FIRST = re.compile(r"\d{4}\D")
# A year-first date with a month over 12. dateparser would accept it by swapping month and day.
_NO_SUCH_MONTH = re.compile(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}")
# A weekday adds nothing, is often wrong, and in Spanish or French ("mar") looks like a month.
_WEEKDAY = re.compile(r"^(?>(?:[^\W\d]|-)+)\.?, *+(?!\d\d?,? \d{4})")
# Spellings that dateparser would misread or refuse, each with a replacement that it reads.
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\d{4}) \(.*\)$|(?<=\d)\[[\w/]+\]$", ""),  # a zone's name after its offset
        (r"([+-]\d\d:?\d\d)Z$", r"\1"),
        (r"(?<=:\d\d) 0000$", " UTC"),
        (r"(?<=\d{4} )(\d\d?)\.(\d\d)\.(\d\d)\b", r"\1:\2:\3"),
        (r"(?<=:\d\d:\d\d):\d{3}\b", ""),
        (r"(?<![:\d])((?:1[3-9]|2\d|00):\d\d(?::\d\d)?) ?[AaPp][Mm]\b", r"\1"),  # a 24-hour clock
        (r"^(\d{4}-\d\d-\d\d)(?=[+-]\d\d:\d\d$)", r"\1 00:00 "),
        (r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5:\6"),
        (
            r"\b(?:(E)astern|(C)entral|(M)ountain|(P)acific) (?:(S)tandard |(D)aylight )?Time$",
            r"\1\2\3\4\5\6T",
        ),
    )
]
_TIME_AND_ZONE = re.compile(
    r"""(?P<time> \d:\d\d (?::\d\d(?:\.\d+)?)? (?:\ ?(?i:[ap]\.?m\b\.?))? )
    \ ?\(? (?P<name> Etc/GMT[+-]\d\d? | [A-Z][a-z]+(?:/[A-Za-z_-]+)+ | (?![AP]M\b)[A-Z]{1,5}\b
        | (?i:gmt|utc|z)\b | [a-z]{1,3}t$ )?
    (?:\ ?(?P<sign>[+-]) (?P<hours>\d\d??) (?::?(?P<minutes>\d\d))? (?![\d:]) (?:\ [A-Z]{3,4}$)? )?
    \)?""",
    re.VERBOSE,
)

# Hours from UTC. North America's names are RFC 822's; others that mean several zones, such as
# IST and AST, are read only where the feed's country is known.
_NAMES_BY_OFFSET = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "MDT CST",
    -5: "CDT EST COT PET",
    -4: "EDT",
    -3.5: "NST",
    -3: "ADT ART BRT",
    -2.5: "NDT",
    0: "Z UT UTC GMT WET",
    1: "BST CET MET MEZ WAT WEST",
    2: "CEST MEST MESZ EET CAT SAST",
    3: "EEST MSK EAT TRT IDT",
    5: "PKT",
    5.75: "NPT",
    7: "ICT WIB",
    8: "AWST HKT SGT MYT PHT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_OFFSETS = {name: hours for hours, names in _NAMES_BY_OFFSET.items() for name in names.split()}
# Hours from UTC for ambiguous zone abbreviations, by the feed's country.
_LOCAL_OFFSETS = {
    **{(country, "CST"): 8.0 for country in ("cn", "tw", "hk", "mo")},
    ("in", "IST"): 5.5,
    ("ie", "IST"): 1,
    ("il", "IST"): 2,
    ("ph", "PST"): 8,
    ("bd", "BST"): 6,
    ("ca", "AST"): -4,
    ("sa", "AST"): 3,
}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}

# The web's most used languages. Trying all of dateparser's 200 would take seconds.
_LANGUAGES = "en es de fr pt it nl ru pl tr el sv da nb fi cs ro hu uk id vi zh ja ko ar he hi"


def parse_date(text: str, now: int, country: str = "", *, quickly: bool = False) -> int | None:
    """Unix time; None if unreadable, ambiguous, future or a placeholder. No zone means UTC."""
    seconds = read_date(text, country, quickly=quickly)
    # Programs write the epoch, or the year 1, for a date that they do not have.
    return seconds if seconds is not None and DAY < seconds <= now + _CLOCK_SKEW else None


def read_date(text: str, country: str = "", *, quickly: bool = False) -> int | None:
    """Unix time, past or future. With `quickly`, only RFC 822 and ISO 8601 are read."""
    text = " ".join(text.split())
    if not 0 < len(text) <= _MAX_LENGTH:
        return None
    try:
        moment = _standard(text, country) or (None if quickly else _unusual(text, country))
        if moment is None:
            return None
        return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, OverflowError):
        return None


class FeedDates:
    """Reads one feed's dates, within a limit of processor time."""

    def __init__(self, now: int, country: str) -> None:
        self._now = now
        self._country = country
        self._seconds_left: float = _SECONDS_FOR_A_FEED

    def parse(self, text: str) -> int | None:
        moment = parse_date(text, self._now, self._country, quickly=True)
        if moment is None and text and self._seconds_left > 0:
            started = time.thread_time()
            moment = parse_date(text, self._now, self._country)
            self._seconds_left -= time.thread_time() - started
        return moment


def _standard(text: str, country: str) -> datetime | None:
    with suppress(ValueError):
        if found := _RFC_822.fullmatch(text):
            day, month, year, clock, offset, name = found.groups("")
            written = f"{year}-{_MONTHS.index(month) + 1:02}-{day:0>2}T{clock}{offset}"
            moment = datetime.fromisoformat(written)
            if offset:
                return moment
            if zone := _named_zone(name, country):
                return moment.replace(tzinfo=zone)
        elif _ISO_8601.match(text):
            return datetime.fromisoformat(text)
    return None


def _unusual(text: str, country: str) -> datetime | None:
    if _NO_SUCH_MONTH.match(text):
        return None
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    if text.isdecimal():
        is_unix_time = len(text) in (10, 13)  # in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC) if is_unix_time else None
    text = _WEEKDAY.sub("", text)
    zone: tzinfo | None = UTC
    if found := _TIME_AND_ZONE.search(text):
        zone = _zone(found, country)
        text = text[: found.end("time")] + " " + text[found.end() :]
    if zone is None or (local := _local_time(text.strip())) is None:
        return None
    return local.replace(tzinfo=local.tzinfo or zone)


def _zone(found: re.Match[str], country: str) -> tzinfo | None:
    if found["sign"]:
        offset = int(found["hours"]) * HOUR + int(found["minutes"] or 0) * MINUTE
        return timezone(timedelta(seconds=offset if found["sign"] == "+" else -offset))
    return _named_zone(found["name"] or "UTC", country)


def _named_zone(name: str, country: str) -> tzinfo | None:
    hours = _LOCAL_OFFSETS.get((country, name.upper()), _OFFSETS.get(name.upper()))
    if hours is not None:
        return timezone(timedelta(hours=hours))
    try:
        return ZoneInfo(_REGIONS.get(name, name)) if "/" in name or name in _REGIONS else None
    except (ZoneInfoNotFoundError, OSError):
        return None


def _local_time(text: str) -> datetime | None:
    """The date and time, or None if reading the day first and the month first disagree."""
    if _YEAR_FIRST.match(text):
        orders = ["YMD"]
    else:
        orders = ["DMY"] if _DOTTED.match(text) else ["DMY", "MDY"]
    readings = {_parser(order).get_date_data(text).date_obj for order in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


@cache
def _parser(order: str) -> Any:
    # Imported here: it takes 0.3 s, and few feeds need it.
    from dateparser.date import DateDataParser

    settings = {
        "DATE_ORDER": order,
        "PARSERS": ["absolute-time"],
        "STRICT_PARSING": True,
        "TIMEZONE": "UTC",
    }
    return DateDataParser(_LANGUAGES.split(), use_given_order=True, settings=settings)
