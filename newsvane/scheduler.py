"""Runs the jobs on a schedule for `newsvane serve`, as EventBridge does on AWS."""

import logging
import signal
import time
from collections.abc import Callable
from dataclasses import replace
from multiprocessing import parent_process

from functions.adapt.job import adapt, is_due
from functions.aggregate.job import dispatch, drain
from functions.score.job import score
from functions.search.job import index
from newsvane.runner import tune_process_for_jobs
from newsvane.terminal import describe, log_to_terminal
from shared.core.settings import Settings
from shared.runtime.jobs import Counts, Job, Run, perform
from shared.storage.store import open_store

logger = logging.getLogger(__name__)

_TICK_SECONDS = 15
# A job with a backlog stops after this long, so that it does not hold up the others.
_TURN_SECONDS = 20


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
    _attempt("adapt", adapt, run, when=is_due)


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
