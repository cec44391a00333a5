"""What every job is handed, whether Lambda, the command or the local scheduler calls it."""

import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from shared.core.errors import ConflictError
from shared.core.settings import Settings
from shared.core.times import Clock, system_clock
from shared.runtime.clock import follow_clock
from shared.storage.jobs.runs import LastRun
from shared.storage.store import Store

# What a run did, such as {"articles scored": 20}. The labels are stored, and shown to users.
Counts = Counter[str]
# Labels that other code looks up are constants, so that rewording one cannot break a metric.
ARTICLES_ADDED, ARTICLES_INDEXED = "articles added", "articles indexed"
FEEDS_POLLED, PAGES_READ = "feeds polled", "pages read"


@dataclass(frozen=True)
class Run:
    store: Store
    settings: Settings
    clock: Clock = system_clock
    force: bool = False
    # A time.monotonic() value. After it, a job starts no new batch and resumes on its next run.
    deadline: float = math.inf
    # A run that did nothing is not recorded within this many seconds of the last record.
    heartbeat: int = 0
    # Called with the amount of work just done, and the amount known to be left, if any is known.
    progress: Callable[[int, int | None], None] = field(default=lambda done, left: None)

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def is_caught_up(self, job: str) -> bool:
        """Whether this process saw the job to its end, and its next heartbeat is not yet due.

        Then only new work calls for a run, and a glance finds that for a fraction of the reads.
        """
        recorded_at = self.store.runs.caught_up.get(job)
        return recorded_at is not None and 0 <= self.clock() - recorded_at < self.heartbeat

    def in_batches(self, batch: Callable[[], Counts | None]) -> Counts:
        """Repeats a batch, at least once, until it finds no work or time is up."""
        counts = Counts()
        while True:
            # On a conflict, an overlapping run has committed first. Go on from where it got to.
            with suppress(ConflictError):
                if (done := batch()) is None:
                    return counts
                counts += done
            if self.out_of_time:
                return counts


Job = Callable[[Run], Counts]


def perform(name: str, job: Job, run: Run) -> Counts:
    """Runs a job and records its success, which the scheduler and health checks read.

    Nothing runs while a restore is unfinished, or while the clock has been reset.
    """
    run.store.runs.caught_up.pop(name, None)
    if run.store.restores.unfinished() or not follow_clock(run.store, run.clock):
        return Counts()
    started_at = run.clock()
    counts = +job(run)
    if counts or not (last := _recent_record(name, run, started_at)):
        run.store.runs.save_success(name, last := LastRun(started_at, dict(counts)))
    if not run.out_of_time:
        run.store.runs.caught_up[name] = last.started_at
    return counts


def _recent_record(name: str, run: Run, now: int) -> LastRun | None:
    last = run.store.runs.glance(name) if run.heartbeat else None
    return last if last and 0 <= now - last.started_at < run.heartbeat else None
