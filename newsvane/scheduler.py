"""Runs the jobs on a schedule for `newsvane serve`, as EventBridge does on AWS."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing import Pipe, get_context, parent_process
from multiprocessing.connection import Connection, wait

from functions.adapt.job import adapt, is_due
from functions.aggregate.job import dispatch, drain
from functions.notify.job import notify
from functions.score.job import score
from functions.search.job import index
from newsvane.runner import tune_process_for_jobs
from newsvane.terminal import describe, log_to_terminal
from shared.core.errors import StorageError
from shared.core.settings import Settings
from shared.core.times import system_clock
from shared.runtime.jobs import Counts, Job, Run, perform
from shared.storage.store import Store, open_store

logger = logging.getLogger(__name__)

_TICK_SECONDS = 15
# A job with a backlog stops after this long, so that it does not hold up the others.
_TURN_SECONDS = 20
# The pause before a restart doubles while the scheduler keeps dying within the longest pause.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 60


@contextmanager
def scheduling(store: Store, settings: Settings) -> Iterator[None]:
    """Keeps a scheduler running in its own process, so that jobs never hold the server's GIL."""
    stopped, stop = Pipe(duplex=False)
    supervisor = threading.Thread(target=_supervise, args=[store, settings, stopped], daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.send(None)
        supervisor.join()


def _supervise(store: Store, settings: Settings, stopped: Connection) -> None:
    pause = _SHORTEST_PAUSE
    while True:
        began = time.monotonic()
        cause = _run_scheduler(settings, stopped)
        # A service manager signals both processes at once, which is no crash.
        if stopped.poll(_SHORTEST_PAUSE):
            return
        if time.monotonic() - began > _LONGEST_PAUSE:
            pause = _SHORTEST_PAUSE
        logger.error("The scheduler died (%s), and restarts in %s s.", cause, pause)
        with suppress(StorageError):  # perhaps what it died of
            store.runs.save_crash(system_clock())
        if stopped.poll(pause):
            return
        pause = min(2 * pause, _LONGEST_PAUSE)


def _run_scheduler(settings: Settings, stopped: Connection) -> str:
    """Runs one scheduler until it dies or is to stop. Returns how it ended."""
    scheduler = get_context("spawn").Process(target=keep_schedule, args=[settings], daemon=True)
    try:
        scheduler.start()
    except OSError as error:
        return str(error)
    wait([scheduler.sentinel, stopped])
    # Jobs are safe to kill. Waiting ensures that nothing writes to the data folder afterwards.
    scheduler.kill()
    scheduler.join()
    code = scheduler.exitcode or 0
    return f"signal {-code}" if code < 0 else f"exit status {code}"


def keep_schedule(settings: Settings) -> None:
    """Runs the jobs every tick, and returns once the parent server process exits or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_to_terminal()
    tune_process_for_jobs()
    server, run = parent_process(), Run(open_store(settings), settings)
    assert server is not None
    while server.is_alive():
        tick(run)
        server.join(_TICK_SECONDS)


def tick(run: Run) -> None:
    """Runs the due jobs. The store says what is due, so a suspend or restart skips nothing."""
    _attempt("aggregate", _aggregate, run)
    _attempt("score", score, run)
    _attempt("search", index, run)
    _attempt("notify", notify, run)
    _attempt("adapt", adapt, run, when=is_due)
    with suppress(StorageError):  # the jobs have logged it
        if run.store.runs.last_crash():
            run.store.runs.save_crash(None)


def _aggregate(run: Run) -> Counts:
    dispatch(run)
    return drain(run)


def _attempt(name: str, job: Job, run: Run, when: Callable[[Run], bool] = lambda run: True) -> None:
    run = replace(run, deadline=time.monotonic() + _TURN_SECONDS)
    try:
        if when(run) and (counts := perform(name, job, run)):
            logger.info("%s: %s", name, describe(counts))
    except Exception:
        logger.exception("%s failed, and will be tried again.", name)
