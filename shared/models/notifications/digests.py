"""What a reader wants in their digest, and when."""

from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from shared.core.records import Record
from shared.core.times import DAY

Frequency = Literal["daily", "weekly", "off"]
ListName = Literal["for-you", "community", "none"]


class DigestOptions(Record, frozen=True):
    frequency: Frequency = "daily"
    weekday: int = 0  # of a weekly digest; 0 is Monday
    hour: int = 7
    time_zone: str = "UTC"
    list: ListName = "for-you"
    searches: bool = True  # whether it has the new matches of their saved searches

    @property
    def period(self) -> int:
        return 7 * DAY if self.frequency == "weekly" else DAY

    def local(self, moment: int) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.time_zone))

    def last_time(self, now: int) -> int:
        """The latest time, not after now, at which the reader's clock showed their hour."""
        today = self.local(now).replace(hour=self.hour, minute=0, second=0, fold=0)
        days = (today - timedelta(days=ago) for ago in range(8))
        wanted = (
            day for day in days if self.frequency != "weekly" or day.weekday() == self.weekday
        )
        return next(time for day in wanted if (time := int(day.timestamp())) <= now)
