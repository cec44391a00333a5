"""Each job in a process of its own, which stays warm between runs, as a Lambda does."""

import os
import resource
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from benchmarks.measuring import counting
from benchmarks.meter import peak_megabytes
from newsvane.runner import tune_process_for_jobs
from shared.core.settings import Settings
from shared.runtime.jobs import Counts, Run, perform
from shared.storage.store import open_embedded

JOBS = {
    "aggregate": "functions.aggregate.job:aggregate",
    "score": "functions.score.job:score",
    "search": "functions.search.job:index",
    "adapt": "functions.adapt.job:adapt",
    "notify": "functions.notify.job:notify",
}

_opened = cache(open_embedded)


class Done(NamedTuple):
    counts: Counts
    spent: Counter[str]  # as `counting` gives it
    megabytes: float  # the process's peak so far


class Worker:
    def __init__(self, folder: Path, job: str, process: ProcessPoolExecutor) -> None:
        self._folder, self._job, self._process = folder, job, process
        self.runs: list[Future[Done]] = []

    def start(self, now: int, *, force: bool = False) -> Future[Done]:
        self.runs.append(self._process.submit(_perform, self._folder, self._job, now, force))
        return self.runs[-1]

    def run(self, now: int, *, force: bool = False) -> Done:
        return self.start(now, force=force).result()


@contextmanager
def workers(folder: Path) -> Iterator[dict[str, Worker]]:
    """By job. A process starts when its job is first run."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
    # Not forked from this process, whose memory would count towards their peaks.
    context = get_context("forkserver")
    with ExitStack() as running:
        yield {
            job: Worker(folder, job, running.enter_context(ProcessPoolExecutor(1, context)))
            for job in JOBS
        }


def _perform(folder: Path, name: str, now: int, force: bool) -> Done:
    tune_process_for_jobs()
    job, spent = resolve_name(JOBS[name]), Counter[str]()
    run = Run(_opened(folder), Settings(data_dir=folder, full_text=False), lambda: now, force)
    with counting(run.store, spent):
        counts = perform(name, job, run)
    return Done(counts, spent, peak_megabytes(resource.RUSAGE_SELF))
