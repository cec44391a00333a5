"""Limits the guessing of passwords, without letting a stranger lock a reader out."""

from collections.abc import Iterator
from contextlib import contextmanager

from shared.core.times import DAY, MINUTE
from shared.storage.readers.rates import Rate, Rates

_WINDOW = 15 * MINUTE
_WRONG = "Too many wrong passwords. Try again in {wait}."
# Bounds the time spent hashing passwords. It is generous, as an office may share an IP address.
PER_VISITOR = Rate("address", 300, _WINDOW, "Too many attempts. Try again in {wait}.")
_PER_VISITOR_AND_NAME = Rate("guess", 10, _WINDOW, _WRONG)
# Stops guessing from many addresses. Those from which the reader has signed in are exempt.
_PER_NAME = Rate("name", 50, _WINDOW, _WRONG)
_EXEMPT_FOR = 90 * DAY


@contextmanager
def limited_attempt(rates: Rates, target: str, visitor: str, now: int) -> Iterator[None]:
    """Counts an attempt on a password if its block raises. Raises TooOftenError over a limit.

    `target` identifies the password, so that a new one starts with no failures.
    """
    pair = f"{target} {visitor}"
    limits = [(PER_VISITOR, visitor), (_PER_VISITOR_AND_NAME, pair)]
    if not rates.is_exempt(_PER_NAME, pair, now):
        limits.append((_PER_NAME, target))
    # Counted first and refunded later, so that guesses sent all at once cannot pass a limit.
    for rate, who in limits:
        rates.spend(rate, who, now)
    yield
    for rate, who in limits:
        rates.refund(rate, who, now)
    exempt(rates, target, visitor, now)


def exempt(rates: Rates, target: str, visitor: str, now: int) -> None:
    """Notes that the visitor knows the password, so that others' guesses cannot keep them out."""
    rates.exempt(_PER_NAME, f"{target} {visitor}", until=now + _EXEMPT_FOR)
