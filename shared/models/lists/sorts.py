"""The names of the sort orders. Keep imports light: `newsvane --help` loads this module."""

from enum import StrEnum


class Sort(StrEnum):
    HOT = "hot"
    PREDICTED = "predicted"
    TOP = "top"
    NEW = "new"
