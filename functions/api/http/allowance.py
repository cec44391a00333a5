"""Bounds what visitors without an account can add to the AWS bill.

Each of their requests is priced by what it used. A process adds up those prices, and now and then
reports them to a counter that all processes share. Readers are never counted or refused.
docs/reference/worst-month.md has the figures.
"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from chalice.app import Response

from functions.api.http.calls import Call
from functions.api.http.problems import HttpError, problem_response
from shared.core.errors import StorageError
from shared.core.prices import price
from shared.core.times import HOUR
from shared.storage.readers.rates import Rate, Rates
from shared.storage.store import Store

# Amounts are in billionths of a dollar, as the counter holds whole numbers.
_DOLLAR = 10**9
_HOURS_A_MONTH = 730
# Signing in, static files and the docs have a share of their own, which crawlers cannot use up.
_READING_SHARE = 0.75
# Of a share, what one visitor may use in one process.
_VISITOR_SHARE = 0.2
# A report costs one write unit, which is 2.5% of this.
REPORT_EVERY = 25_000


class _Share:
    """One hour's spending from one share of the allowance, as this process knows it."""

    def __init__(self, rate: Rate, hour: int) -> None:
        self.hour = hour
        self._rate = rate
        self._reported: int | None = None  # by all processes; unknown until the first report
        self._unreported = 0
        self._by_visitor: Counter[str] = Counter()

    def admits(self, visitor: str) -> bool:
        spent, limit = (self._reported or 0) + self._unreported, self._rate.times
        return spent < limit and self._by_visitor[visitor] < limit * _VISITOR_SHARE

    def spend(self, amount: int, visitor: str, rates: Rates, now: int) -> None:
        self._by_visitor[visitor] += amount
        self._unreported += amount
        if self._reported is None or self._unreported >= REPORT_EVERY:
            with suppress(StorageError):  # the next request reports it
                self._reported = rates.count(self._unreported, self._rate, "all", now)
                self._unreported = 0


class Allowance:
    """For a Lambda process, which serves one request at a time."""

    def __init__(
        self,
        store: Store,
        dollars_a_month: float,
        gigabytes: float,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        self._store, self._gigabytes, self._timer = store, gigabytes, timer
        self._hourly = dollars_a_month * _DOLLAR / _HOURS_A_MONTH
        self._shares: dict[bool, _Share] = {}

    def answer(self, call: Call, carry_out: Callable[[], Response], *, reads: bool) -> Response:
        """Carries out a visitor's request and counts its price, or else refuses it cheaply."""
        share = self._share(reads, call.now)
        if not share.admits(call.visitor):
            return _refusal(call.now)
        before = self._spent_so_far()
        response = carry_out()
        sent = price(bytes_out=len(response.body))  # as if it were not compressed
        amount = round((self._spent_so_far() - before + sent) * _DOLLAR)
        share.spend(amount, call.visitor, self._store.rates, call.now)
        return response

    def _share(self, reads: bool, now: int) -> _Share:
        if reads not in self._shares or self._shares[reads].hour != now // HOUR:
            name, part = ("reading", _READING_SHARE) if reads else ("entry", 1 - _READING_SHARE)
            rate = Rate(f"visitors' {name}", round(self._hourly * part), HOUR, "")
            self._shares[reads] = _Share(rate, now // HOUR)
        return self._shares[reads]

    def _spent_so_far(self) -> float:
        """In dollars, from an arbitrary start."""
        usage = self._store.table.usage
        return price(
            read_units=usage.read_units,
            write_units=usage.write_units,
            blob_reads=usage.requests["GetObject"],
            gigabyte_seconds=self._timer() * self._gigabytes,
        )


def _refusal(now: int) -> Response:
    """Not a page, as every byte of it is billed."""
    detail = "Visitors have used this hour's allowance. Readers who are signed in are still served."
    wait = {"Retry-After": str(HOUR - now % HOUR)}
    return problem_response(HttpError(HTTPStatus.TOO_MANY_REQUESTS, detail, wait))
