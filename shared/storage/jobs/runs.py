"""How each job's last run went, when none ran, and whether the local scheduler has died."""

from collections.abc import Mapping
from typing import NamedTuple

from shared.core.records import Record
from shared.core.times import DAY, sortable
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put, Table
from shared.storage.holdings import Backup, Holding, Origin, Repository

_RUNS, _OUTAGES = "runs", "outages"
_CRASH_KEY = Key(_OUTAGES, "crash")  # sorts before every gap
# A clock that stays wrong for longer than this is no longer recognised as having leapt.
_KEEP_GAPS = 90 * DAY


class LastRun(Record, frozen=True):
    started_at: int
    counts: Mapping[str, int] = {}


class Gap(NamedTuple):
    """A time without runs: the site was off, or its clock leapt."""

    start: int | None  # None before the first run
    end: int


_LAST_RUN = Codec(LastRun, version=1)


class Runs(Repository):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        # In memory only: the jobs that this process saw to their end, with their recorded times.
        self.caught_up: dict[str, int] = {}

    def holdings(self) -> list[Holding]:
        return [
            Holding(_RUNS, Origin.TRANSIENT, Backup.COPY),
            Holding(_OUTAGES, Origin.TRANSIENT, Backup.COPY),
        ]

    def save_success(self, job: str, run: LastRun) -> None:
        self._table.write(Put(Key(_RUNS, job), _LAST_RUN.to_item(run)))

    def last_successes(self) -> dict[str, LastRun]:
        return {key.sort: _LAST_RUN.from_item(item) for key, item in self._table.query(_RUNS)}

    def glance(self, job: str) -> LastRun | None:
        """The job's last success, at half the price. It may be a second out of date."""
        item = self._table.glance(_RUNS).get(Key(_RUNS, job))
        return _LAST_RUN.from_item(item) if item else None

    def latest_time(self) -> int | None:
        """The latest time at which a run is known to have started, even if it then failed."""
        starts = [run.started_at for run in self.last_successes().values()]
        return max([*starts, *(gap.end for gap in self.gaps(limit=1))], default=None)

    def forget(self, *, after: int, until: int) -> None:
        runs = self.last_successes().items()
        keys = [Key(_RUNS, job) for job, run in runs if after < run.started_at <= until]
        self._table.write_many([Delete(key) for key in keys])
        keys = [_gap_key(gap) for gap in self.gaps() if after < gap.end <= until]
        self._table.write_many([Delete(key) for key in keys])

    def save_gap(self, gap: Gap) -> None:
        start = {} if gap.start is None else {"start": gap.start}
        item = {**start, "end": gap.end, "expires": gap.end + _KEEP_GAPS}
        self._table.write(Put(_gap_key(gap), item))

    def gaps(self, *, limit: int | None = None) -> list[Gap]:
        """The latest first."""
        return [
            Gap(int(item["start"]) if "start" in item else None, int(item["end"]))
            for _, item in self._table.query(_OUTAGES, first="gap#", descending=True, limit=limit)
        ]

    def save_crash(self, time: int | None) -> None:
        """Records when the scheduler died. None says that it is running again."""
        self._table.write(Put(_CRASH_KEY, {"at": time}) if time else Delete(_CRASH_KEY))

    def last_crash(self) -> int | None:
        item = self._table.get(_CRASH_KEY)
        return int(item["at"]) if item else None


def _gap_key(gap: Gap) -> Key:
    return Key(_OUTAGES, f"gap#{sortable(gap.end)}")
