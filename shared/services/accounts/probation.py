"""How a reader who registered uninvited earns the weight of their votes.

It counts days of use, not the account's age, so that idle accounts made in bulk earn nothing.
"""

from shared.core.records import FULL_WEIGHT, Reader
from shared.core.times import last_midnight
from shared.storage.readers.accounts import Readers

WEIGHTLESS_DAYS = 3
TRUSTED_AFTER_DAYS = 21


def weight_of(reader: Reader) -> int:
    """Vote weight. Quadratic in probation: 100 accounts on day 4 weigh less than a trusted one."""
    if reader.banned:
        return 0
    if not reader.on_probation:
        return FULL_WEIGHT
    earned = max(reader.active_days - WEIGHTLESS_DAYS, 0) / (TRUSTED_AFTER_DAYS - WEIGHTLESS_DAYS)
    return round(FULL_WEIGHT * earned**2)


def weigh_activity(readers: Readers, reader_id: str, now: int) -> int:
    """Counts today towards the reader's probation, and returns their current vote weight."""
    reader, today = readers.get(reader_id), last_midnight(now)
    if reader is None:
        return 0
    if reader.on_probation and reader.active_on < today:
        days = reader.active_days + 1
        passed = {"on_probation": False} if days >= TRUSTED_AFTER_DAYS else {}
        reader = readers.change(reader_id, active_days=days, active_on=today, **passed)
    return weight_of(reader)
