"""Limits on how often something may be done, counted in fixed windows."""

from collections.abc import Iterator
from typing import NamedTuple

from shared.core.errors import TooOftenError
from shared.core.records import stable_id
from shared.storage.backends.protocols import Key, Table, Update
from shared.storage.holdings import Holding, LeftOut, Origin


class Rate(NamedTuple):
    times: int
    seconds: int
    refusal: str


class Rates:
    def __init__(self, table: Table) -> None:
        self._table = table

    def holdings(self) -> Iterator[Holding]:
        yield Holding("rate", Origin.TRANSIENT, LeftOut("the counts expire within minutes"))

    def spend(self, rate: Rate, who: str, now: int) -> None:
        """Counts one more, and raises TooOftenError if it is one too many."""
        ends = now - now % rate.seconds + rate.seconds
        key = Key(f"rate#{stable_id(rate.refusal, who)}", str(ends))
        item = self._table.write(Update(key, add={"count": 1}, set={"expires": ends}))
        if item and int(item["count"]) > rate.times:
            raise TooOftenError(rate.refusal, retry_after=ends - now)
