"""When readers' votes and events get a commit of their own.

A commit rewrites whole blobs, which every API process then loads again. So a quiet site commits at
the next tick, and a busy one lets a few minutes' worth gather.
"""

from collections.abc import Sequence

from shared.core.times import MINUTE
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import Entry

# A token bucket: this many commits may follow each other at once, and one is regained each _REFILL.
_BURST = 10
_REFILL = 15 * MINUTE
# Seconds. With up to a minute until the next tick, that keeps the whole wait under five minutes.
_LONGEST_WAIT = 225

# A key in the head's notes: when the bucket will be full again.
_FULL_AT = "rested at"


def is_worth_a_commit(head: Head, entries: Sequence[Entry], now: int) -> bool:
    """Whether these entries are worth a commit now. Otherwise they stay pending."""
    has_token = _debt(head, now) <= (_BURST - 1) * _REFILL
    return any(has_token or not _may_wait(entry, now) for entry in entries)


def pacing_note(head: Head, entries: Sequence[Entry], now: int) -> dict[str, int]:
    """The note for a commit of these entries, which takes a token if any of them could wait."""
    if not any(entry.can_wait for entry in entries):
        return {}
    return {_FULL_AT: now + min(_debt(head, now) + _REFILL, _BURST * _REFILL)}


def _may_wait(entry: Entry, now: int) -> bool:
    return entry.can_wait and 0 <= now - entry.due < _LONGEST_WAIT


def _debt(head: Head, now: int) -> int:
    """The seconds until the bucket is full. A time from a wrong clock is ignored."""
    debt = int(head.notes.get(_FULL_AT, 0)) - now
    return debt if 0 < debt <= _BURST * _REFILL else 0
