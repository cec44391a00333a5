"""Each day: updates readers' states, trains the blend and the profiles, and applies retention."""

import time
from dataclasses import replace

from functions.adapt.compaction import compact
from functions.adapt.learning import learn_batch
from functions.adapt.readers import review_readers, round_is_due
from functions.adapt.rebuild import needs_rebuild, start_rebuild
from functions.adapt.retention import retain
from shared.core.times import DAY, last_midnight
from shared.runtime.jobs import Counts, Run
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import REVIEWING
from shared.storage.snapshots.profiles import JOB


def adapt(run: Run) -> Counts:
    started = run.clock()
    run.store.vacated.keep_empty()
    # A forced run also learns what is not yet due, which is never more than a day ahead.
    until = started + DAY if run.force else started
    # Readers go first, while the board still holds the predictions that they were shown. They get
    # half of the time, and the profiles learn even if the review fails.
    try:
        counts = review_readers(replace(run, deadline=(time.monotonic() + run.deadline) / 2))
    finally:
        learned = run.in_batches(lambda: learn_batch(run, until))
    return counts + learned + retain(run) + compact(run)


def rebuild(run: Run) -> Counts:
    """Retrains the profiles from scratch, on the stored features and the current vote counts."""
    run.in_batches(lambda: start_rebuild(run, run.store.heads.resume(JOB)))
    return adapt(run)


def is_due(run: Run) -> bool:
    """Whether the job has not succeeded since midnight, or has work or a rebuild outstanding."""
    store, midnight = run.store, last_midnight(run.clock())
    last, head = store.runs.last_successes().get(JOB), store.heads.read(JOB)
    serving = store.profiles.serving(run.settings.ranker, head)
    # A site with no profiles yet learns as soon as anything is due, without waiting for midnight.
    overdue = midnight if serving else run.clock()
    return (
        last is None
        or last.started_at < midnight
        or bool(store.pending.batch(Work.LEARN, until=overdue, ids=1))
        or round_is_due(store.heads.read(REVIEWING), midnight)
        or needs_rebuild(run, head)
        or bool(head.damaged)
        or serving != store.profiles.learning(run.settings.ranker, head)
    )
