"""The names of the sort orders. Keep imports light: `newsvane --help` loads this module."""

from enum import StrEnum

from shared.core.times import DAY


class Sort(StrEnum):
    HOT = "hot"
    PREDICTED = "predicted"
    TOP = "top"
    NEW = "new"


class Period(StrEnum):
    """How far back `top` reaches."""

    DAY = "day"
    WEEK = "week"
    FORTNIGHT = "fortnight"
    MONTH = "month"

    @property
    def seconds(self) -> int:
        return {"day": 1, "week": 7, "fortnight": 14, "month": 30}[self] * DAY
