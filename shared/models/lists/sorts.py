"""The names of the lists. The command's --help imports this, so it imports nothing heavy."""

from enum import StrEnum


class Sort(StrEnum):
    HOT = "hot"
    PREDICTED = "predicted"
    TOP = "top"
    NEW = "new"
