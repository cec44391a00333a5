"""Timeline keys that an article has left for good, when its time was corrected.

A run that stalled while applying score's journal may write such a key again when it wakes.
"""

from shared.core.times import DAY
from shared.storage.backends.protocols import Delete, Key, Put, Write
from shared.storage.holdings import Backup, Holding, Origin, Repository

_VACATED = "vacated"
_WATCHED_FOR = 30 * DAY


class VacatedKeys(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding(_VACATED, Origin.TRANSIENT, Backup.COPY)]

    @staticmethod
    def vacate_writes(key: Key, now: int) -> list[Write]:
        watch = Key(_VACATED, f"{key.sort} {key.partition}")
        return [Delete(key), Put(watch, {"expires": now + _WATCHED_FOR})]

    def keep_empty(self) -> None:
        watched = (watch.sort.partition(" ") for watch, _ in self._table.query(_VACATED))
        self._table.write_many([Delete(Key(partition, sort)) for sort, _, partition in watched])
