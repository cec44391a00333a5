"""How each job's last run went."""

from collections.abc import Mapping

from shared.core.records import Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository


class LastRun(Record, frozen=True):
    started_at: int
    counts: Mapping[str, int] = {}


_LAST_RUN = Codec(LastRun, version=1)


class Runs(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("runs", Origin.TRANSIENT, Backup.COPY)]

    def save_success(self, job: str, run: LastRun) -> None:
        self._table.write(Put(Key("runs", job), _LAST_RUN.to_item(run)))

    def last_successes(self) -> dict[str, LastRun]:
        return {key.sort: _LAST_RUN.from_item(item) for key, item in self._table.query("runs")}
