"""Times, numbers and terms as pages word them."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from functions.api.routes.insight import InterestOut
from shared.core.times import DAY, HOUR, MINUTE, to_datetime
from shared.text.words import words

# The usual estimate for adults reading English prose. Chinese has about one a character.
_WORDS_PER_MINUTE = 230
_UNITS = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if abs(number) == 1 else plural or noun + 's'}"


def signed(number: float, decimals: int = 0) -> str:
    return f"{number:+.{decimals}f}".replace("-", "−")


def relative(timestamp: str, now: int) -> str:
    """Such as "3 hours ago" or "in 5 minutes". Beyond a week, the date."""
    moment = datetime.fromisoformat(timestamp)
    ahead = int(moment.timestamp()) - now
    if abs(ahead) > 7 * DAY:
        return _day(moment) + (f" {moment.year}" if moment.year != to_datetime(now).year else "")
    for length, unit in _UNITS:
        if abs(ahead) >= length:
            span = counted(round(ahead / length) if ahead > 0 else -ahead // length, unit)
            return f"in {span}" if ahead > 0 else f"{span} ago"
    return "in a moment" if ahead > 0 else "just now"


def eve(midnight: str) -> str:
    """The day that ended then."""
    return _day(datetime.fromisoformat(midnight) - timedelta(days=1))


def capitalised(name: str) -> str:
    """A name that someone gave capitals of its own, such as iOS, keeps them."""
    return name[:1].upper() + name[1:] if name.islower() else name


def varied(interests: Iterable[InterestOut]) -> list[InterestOut]:
    """Without those that repeat a stronger one's word, as "comet tail" would after "comet"."""
    kept, said = [], set[str]()
    for interest in interests:
        if said.isdisjoint(its := words(interest.label)):
            kept.append(interest)
            said.update(its)
    return kept


def reading_minutes(text: str) -> int:
    return round(len(words(text)) / _WORDS_PER_MINUTE)


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b}"
