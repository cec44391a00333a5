"""Limits on how often something may be done, counted in fixed windows."""

from typing import NamedTuple

from shared.core.errors import TooOftenError
from shared.core.records import stable_id
from shared.storage.backends.protocols import Key, Table, Update


class Rate(NamedTuple):
    times: int
    seconds: int
    refusal: str


class Rates:
    def __init__(self, table: Table) -> None:
        self._table = table

    def spend(self, rate: Rate, who: str, now: int) -> None:
        """Counts one more, and raises TooOftenError if it is one too many."""
        ends = now - now % rate.seconds + rate.seconds
        key = Key(f"rate#{stable_id(rate.refusal, who)}", str(ends))
        item = self._table.write(Update(key, add={"count": 1}, set={"expires": ends}))
        if item and int(item["count"]) > rate.times:
            raise TooOftenError(rate.refusal, retry_after=ends - now)
