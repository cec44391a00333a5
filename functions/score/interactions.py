"""Adds readers' new events to the interaction log and the view counts. It needs no numpy."""

from functools import cache, partial

from functions.score.pacing import is_worth_a_commit, pacing_note
from functions.score.rebuild import recounted_events
from shared.runtime.jobs import Counts, Run
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import COUNTING, LOG

# Event batches (one per request) in a commit: a second or two of work.
_BATCH = 5000


def count_events(run: Run) -> Counts:
    started = run.clock()
    return run.in_batches(lambda: _count_batch(run, until=started))


def _count_batch(run: Run, until: int) -> Counts | None:
    store, now = run.store, run.clock()
    head = store.heads.resume(COUNTING)
    entries = store.pending.batch(Work.EVENTS, until=until, ids=_BATCH)
    if not (is_worth_a_commit(head, entries, now) or head.damaged):
        return None

    recounted = cache(partial(recounted_events, store))
    log = store.interactions.load(head.blobs.get(LOG), otherwise=lambda: recounted()[0])
    audience = store.interactions.audience(head, otherwise=lambda: recounted()[1])
    counts, log_changed = Counts(), bool(recounted.cache_info().currsize)
    for reader, batch in store.event_logs.to_count(entries):
        log_changed |= batch is None or bool(batch.actions)
        if batch is None:
            log.forget(reader)
            counts["readers forgotten"] += 1
        else:
            log.count(reader, batch, now)
            audience.count(batch)
            counts["actions counted"] += len(batch.actions)
            counts["views counted"] += len(batch.seen)

    # Views do not change the log. Writing it only when changed keeps the API's cached copy valid.
    parts = head.damaged_parts | store.interactions.audience_part(audience)
    if log_changed:
        parts |= store.interactions.log_part(log)
    done = [entry.delete() for entry in entries]
    store.heads.commit(head, now, parts=parts, writes=done, notes=pacing_note(head, entries, now))
    return counts
