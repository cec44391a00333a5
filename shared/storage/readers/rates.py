"""Limits on how often something may be done, counted in fixed windows."""

from math import ceil
from typing import NamedTuple

from shared.core.errors import TooOftenError
from shared.core.records import stable_id
from shared.core.times import MINUTE
from shared.storage.backends.protocols import Key, Put, Update
from shared.storage.holdings import Holding, LeftOut, Origin, Repository


class Rate(NamedTuple):
    name: str  # part of the counter's key, so each limit needs its own
    times: int
    seconds: int
    message: str  # shown to a caller who is over the limit; may hold {wait}


class Rates(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("rate", Origin.TRANSIENT, LeftOut("counts and exemptions build up again"))]

    def spend(self, rate: Rate, who: str, now: int) -> None:
        """Counts one use, and raises TooOftenError if that goes over the limit."""
        if self.count(1, rate, who, now) > rate.times:
            seconds = _window_end(rate, now) - now
            wait = f"{ceil(seconds / MINUTE)} minutes" if seconds > MINUTE else "a minute"
            raise TooOftenError(rate.message.format(wait=wait), retry_after=seconds)

    def refund(self, rate: Rate, who: str, now: int) -> None:
        self.count(-1, rate, who, now)

    def exempt(self, rate: Rate, who: str, until: int) -> None:
        self._table.write(Put(_key(rate, who, "exempt"), {"expires": until}))

    def is_exempt(self, rate: Rate, who: str, now: int) -> bool:
        item = self._table.get(_key(rate, who, "exempt"))
        return item is not None and int(item["expires"]) > now

    def count(self, uses: int, rate: Rate, who: str, now: int) -> int:
        """Adds uses without checking the limit, and returns the window's total."""
        ends = _window_end(rate, now)
        update = Update(_key(rate, who, str(ends)), add={"count": uses}, set={"expires": ends})
        item = self._table.write(update)
        return int(item["count"]) if item else 0


def _window_end(rate: Rate, now: int) -> int:
    return now - now % rate.seconds + rate.seconds


def _key(rate: Rate, who: str, sort: str) -> Key:
    return Key(f"rate#{stable_id(rate.name, who)}", sort)
