"""Deletes the old articles that nobody voted on or saved, if the operator has asked for that.

An article is first withdrawn, so that no request can find it. It is deleted only if it is still
unwanted when the last request that did find it must have ended. Otherwise it is listed again.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec.structs import astuple, replace

from shared.core.records import Tally
from shared.core.times import DAY, HOUR, MINUTE, last_midnight
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Key
from shared.storage.content.retention import Held, Stage, Walk, Withdrawal, Withdrawals
from shared.storage.jobs.pending import Work
from shared.storage.jobs.restores import Restores
from shared.storage.snapshots.profiles import JOB
from shared.storage.store import Store

# Score has several ticks in this time.
_UNLISTING = 10 * MINUTE
# Far longer than any request lasts.
_GRACE = HOUR
# Reading every spared article every night would cost more than storing it.
_SPARED_FOR = 30 * DAY

Saved = Callable[[], set[str]]


def retain(run: Run) -> Counts:
    # Until a restore is over, an article's votes and bookmarks may be yet to come.
    if Restores(run.store.table).unfinished():
        return Counts()
    # Bookmarks are read after this, so they are complete for the batches that are due by now.
    started, saved = run.clock(), cache(partial(_bookmarked, run.store))
    withdrawals = Withdrawals(run.store.table)

    def step() -> Counts | None:
        # Batches are reviewed even with retention off, which puts their articles back.
        for key, withdrawal in withdrawals.due(started):
            return _review(run, key, withdrawal, saved, started)
        walk = withdrawals.walk()
        return _withdraw(run, walk, saved) if _walk_is_due(run, walk) else None

    return run.in_batches(step)


def _walk_is_due(run: Run, walk: Walk) -> bool:
    is_due = walk.after is not None or walk.began < last_midnight(run.clock())
    return is_due and run.settings.retention_days is not None


def _withdraw(run: Run, walk: Walk, saved: Saved) -> Counts:
    withdrawals, now = Withdrawals(run.store.table), run.clock()
    positions = withdrawals.oldest(walk.after or "", _cutoff(run), now)
    leaving, spared = _judged(run, withdrawals.held(positions), saved)
    begun = Walk(now) if walk.after is None else walk
    withdrawals.withdraw(
        walk,
        replace(begun, after=max(positions.values(), default=None)),
        leaving,
        spared,
        now=now,
        review_at=now + _UNLISTING,
        spared_until=now + _SPARED_FOR,
    )
    run.progress(len(positions), None)
    return Counts({"articles withdrawn": len(leaving)})


def _review(run: Run, key: Key, withdrawal: Withdrawal, saved: Saved, started: int) -> Counts:
    withdrawals = Withdrawals(run.store.table)
    if withdrawal.stage is Stage.DELETED:
        withdrawals.clear_away(key, withdrawal)
        return Counts({"articles deleted": len(withdrawal.ids)})

    held = withdrawals.held(withdrawal.ids)
    leaving, _ = _judged(run, held, saved)
    returning = [one for one in held if one not in leaving]
    if withdrawal.stage is Stage.UNLISTED:
        stage, review_at = Stage.DELETED, started
    elif run.store.pending.batch(Work.RELIST, until=withdrawal.made_at, ids=1):
        stage, review_at = Stage.UNLISTING, run.clock() + _UNLISTING
    else:
        stage, review_at = Stage.UNLISTED, run.clock() + _GRACE
    withdrawals.advance(key, stage, leaving, returning, now=run.clock(), review_at=review_at)
    return Counts({"articles put back": len(returning)})


def _judged(run: Run, held: Sequence[Held], saved: Saved) -> tuple[list[Held], list[Held]]:
    """Those that may go, and those that are wanted. The rest are too young, or not yet learned."""
    store, cutoff = run.store, _cutoff(run)
    # A backlog is listed when it was published, but its age counts from when it came.
    old = {one.article.id: one for one in held if one.article.first_seen < cutoff}
    tallies, learned = store.votes.tallies(old), store.profiles.learned(old)
    lineage = store.profiles.learning(run.settings.ranker, store.heads.read(JOB)).name
    leaving, wanted = [], []
    for article_id, one in old.items():
        history, lesson = one.article.history, learned.get(article_id)
        is_voted = tallies.get(article_id, Tally()) != Tally() or (
            history and any(astuple(history))
        )
        if is_voted or article_id in saved():
            wanted.append(one)
        elif lesson and lesson.lineage == lineage and lesson.outcome.tally == Tally():
            leaving.append(one)
    return leaving, wanted


def _cutoff(run: Run) -> int:
    days = run.settings.retention_days
    return 0 if days is None else max(run.clock() - days * DAY, 0)


def _bookmarked(store: Store) -> set[str]:
    return {one for reader in store.readers.all() for _, one in store.bookmarks.of(reader.id)}
