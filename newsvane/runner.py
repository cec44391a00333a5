"""Runs jobs until no work is left, for `newsvane run`."""

import gc
from collections import defaultdict
from dataclasses import replace

from functions.adapt import job as adapting
from functions.adapt.learning import unscored_history_from
from functions.score.job import score
from functions.search.job import index
from newsvane.terminal import progress_bar
from shared.runtime.jobs import Counts, Job, Run, perform
from shared.storage.jobs.pending import Work

# Jobs make many objects and few cycles. At the default of 700, collection takes 6% of a run.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Freeing a block this large raises glibc's mmap threshold, so numpy's arrays reuse heap memory
# instead of each being mapped afresh. See M_MMAP_THRESHOLD in mallopt(3).
_REUSED_BLOCK_BYTES = 31 * 2**20


def tune_process_for_jobs() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    bytes(_REUSED_BLOCK_BYTES)


def run_jobs(run: Run, only: str | None = None, *, rebuild: bool = False) -> dict[str, Counts]:
    """Runs every job, or the one named by `only`, and returns each job's counts."""
    tune_process_for_jobs()
    done: dict[str, Counts] = defaultdict(Counts)

    def go(name: str, job: Job, run: Run = run) -> None:
        with progress_bar(name) as progress:
            done[name] += perform(name, job, replace(run, progress=progress))

    if only in (None, "aggregate"):
        # Imported here, as the other jobs have no use for the feed parsers.
        from functions.aggregate.job import aggregate

        go("aggregate", aggregate)
    if only is None:
        # Score and learn an imported history alternately, so no article is scored by later votes.
        one_batch, started = replace(run, deadline=0, force=False), run.clock()
        go("score", score, one_batch)
        while run.store.pending.batch(Work.SCORE, until=started, ids=1):
            if unscored_history_from(run.store) is not None:
                go("adapt", adapting.adapt, replace(run, force=False))
            go("score", score, one_batch)
    if only in (None, "adapt"):
        go("adapt", adapting.rebuild if rebuild else adapting.adapt)
    if only in (None, "score"):
        go("score", score)
    if only in (None, "search"):
        go("search", index)
    if only in (None, "notify"):
        # Imported here, as the other jobs have no use for the API's schemas.
        from functions.notify.job import notify

        go("notify", notify)
    return done
