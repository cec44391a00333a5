"""A reader's attention to an article, 0 to 3: formulas 3 and 6 of the attention-based method."""

from collections.abc import Iterable

from shared.core.records import Record
from shared.models.reader.events import Mark

BREAKING_ATTENTION = 3


class Reading(Record, frozen=True, array_like=True):
    """All that one reader has done with one article."""

    time: int  # of the first action
    marks: frozenset[Mark] = frozenset()
    seconds: float = 0
    length: int = 0  # of the text, in characters
    attention: int = 0

    @property
    def speed(self) -> float | None:
        """In characters a second, if it is known."""
        return self.length / self.seconds if self.length and self.seconds else None


def average_speed(readings: Iterable[Reading]) -> float | None:
    speeds = [speed for reading in readings if (speed := reading.speed)]
    return sum(speeds) / len(speeds) if speeds else None


def attention(reading: Reading, usual_speed: float | None) -> int:
    """Attention level, 0 to 3: 0 unless opened, liked and read slower than usual (or untimed)."""
    skimmed = reading.speed and usual_speed and reading.speed >= usual_speed
    if skimmed or not reading.marks >= {Mark.OPENED, Mark.LIKED}:
        return 0
    if Mark.SHARED in reading.marks:
        return 3
    return 2 if Mark.BOOKMARKED in reading.marks else 1
