"""Template filters that format times, numbers and terms."""

from datetime import datetime, timedelta
from urllib.parse import unquote

from functions.api.pages.article_html import over_https
from functions.api.pages.numbers import unpacked
from shared.core.errors import InvalidInputError
from shared.core.times import DAY, HOUR, MINUTE, to_datetime
from shared.text.words import words

# The usual estimate for adults reading English prose. A Chinese character counts as a word.
_WORDS_PER_MINUTE = 230
_UNITS = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if abs(number) == 1 else plural or noun + 's'}"


def signed(number: float, decimals: int = 0) -> str:
    return f"{number:+.{decimals}f}".replace("-", "−")


def relative(timestamp: str, now: int) -> str:
    """A time relative to now, such as "3 hours ago" or "in 5 minutes". Beyond a week, the date."""
    moment = datetime.fromisoformat(timestamp)
    ahead = int(moment.timestamp()) - now
    if abs(ahead) > 7 * DAY:
        return _day(moment) + (f" {moment.year}" if moment.year != to_datetime(now).year else "")
    for length, unit in _UNITS:
        if abs(ahead) >= length:
            span = counted(round(ahead / length) if ahead > 0 else -ahead // length, unit)
            return f"in {span}" if ahead > 0 else f"{span} ago"
    return "in a moment" if ahead > 0 else "just now"


def day_ending(midnight: str) -> str:
    """The day that ended at this midnight, such as "30 Jun"."""
    return _day(datetime.fromisoformat(midnight) - timedelta(days=1))


def capitalised(name: str) -> str:
    """Capitalises a lower-case name. One that has capitals, such as iOS, is left alone."""
    return name[:1].upper() + name[1:] if name.islower() else name


def reading_minutes(text: str) -> int:
    return round(len(words(text)) / _WORDS_PER_MINUTE)


def playing_minutes(seconds: int) -> int:
    return max(round(seconds / MINUTE), 1)


def file_name(url: str) -> str:
    return unquote(url.partition("?")[0].rstrip("/").rpartition("/")[2])


def how_many(packed_numbers: str) -> int:
    try:
        return len(unpacked(packed_numbers))
    except InvalidInputError:
        return 0


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b}"


FILTERS = (
    capitalised,
    counted,
    day_ending,
    file_name,
    how_many,
    over_https,
    playing_minutes,
    reading_minutes,
    relative,
    signed,
)
