"""Limits on how often something may be done, counted in fixed windows."""

from typing import NamedTuple

from shared.core.errors import TooOftenError
from shared.core.records import stable_id
from shared.storage.backends.protocols import Key, Update
from shared.storage.holdings import Holding, LeftOut, Origin, Repository


class Rate(NamedTuple):
    name: str  # part of the counter's key, so each limit needs its own
    times: int
    seconds: int
    message: str  # shown to a caller who is over the limit


class Rates(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("rate", Origin.TRANSIENT, LeftOut("the counts expire within minutes"))]

    def spend(self, rate: Rate, who: str, now: int) -> None:
        """Counts one use, and raises TooOftenError if that goes over the limit."""
        ends = now - now % rate.seconds + rate.seconds
        key = Key(f"rate#{stable_id(rate.name, who)}", str(ends))
        item = self._table.write(Update(key, add={"count": 1}, set={"expires": ends}))
        if item and int(item["count"]) > rate.times:
            raise TooOftenError(rate.message, retry_after=ends - now)
