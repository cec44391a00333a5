"""Deletes the old articles that nobody voted on or saved, if the operator has asked for that.

An article is first withdrawn, so that no new request can find it. After a grace period for
requests in flight, it is deleted if still unvoted and unsaved, and otherwise listed again.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from shared.core.records import Tally
from shared.core.times import DAY, HOUR, MINUTE, last_midnight
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Key
from shared.storage.content.retention import Stage, StoredCard, Walk, Withdrawal
from shared.storage.holdings import Holdings
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.profiles import JOB

# Time allowed for the score job, which runs every minute, to take withdrawn articles off the board.
_UNLISTING = 10 * MINUTE
# Wait before deleting, so that requests in flight can finish. Far longer than any request takes.
_GRACE = HOUR
# Time until a kept article is checked again. A nightly read would cost more than its storage.
_SPARED_FOR = 30 * DAY
_SUSPECT_GAP = 7 * DAY


def retain(run: Run) -> Counts:
    # During a restore, an article may look unwanted only because its votes are not loaded yet.
    if run.store.restores.unfinished():
        return Counts()
    # `holdings` may cache which articles to keep, so review only batches due before it was made.
    started, holdings = run.clock(), run.store.holdings()
    withdrawals = run.store.withdrawals

    def step() -> Counts | None:
        # Batches are reviewed even with retention off, which puts their articles back.
        for key, withdrawal in withdrawals.due(started):
            return _review(run, key, withdrawal, holdings, started)
        walk = withdrawals.walk()
        return _withdraw(run, walk, holdings) if _walk_is_due(run, walk) else None

    return run.in_batches(step)


def _walk_is_due(run: Run, walk: Walk) -> bool:
    is_due = walk.after is not None or last_midnight(walk.began) != last_midnight(run.clock())
    return is_due and run.settings.retention_days is not None


def _withdraw(run: Run, walk: Walk, holdings: Holdings) -> Counts:
    withdrawals, now = run.store.withdrawals, run.clock()
    positions = withdrawals.oldest(walk.after or "", _cutoff(run), now)
    leaving, spared = _partition(run, withdrawals.cards(positions), holdings)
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


def _review(run: Run, key: Key, withdrawal: Withdrawal, holdings: Holdings, started: int) -> Counts:
    withdrawals = run.store.withdrawals
    if withdrawal.stage is Stage.DELETED:
        withdrawals.purge(key, withdrawal)
        return Counts({"articles deleted": len(withdrawal.ids)})

    cards = withdrawals.cards(withdrawal.ids)
    leaving, _ = _partition(run, cards, holdings)
    returning = [card for card in cards if card not in leaving]
    if withdrawal.stage is Stage.UNLISTED:
        stage, review_at = Stage.DELETED, started
    elif _waits_for_score(run, withdrawal):
        stage, review_at = Stage.UNLISTING, run.clock() + _UNLISTING
    else:
        stage, review_at = Stage.UNLISTED, run.clock() + _GRACE
    withdrawals.advance(key, stage, leaving, returning, now=run.clock(), review_at=review_at)
    return Counts({"articles put back": len(returning)})


def _waits_for_score(run: Run, withdrawal: Withdrawal) -> bool:
    ids = set(withdrawal.ids)
    return any(ids.intersection(entry.ids) for entry in run.store.pending.entries(Work.RELIST))


def _partition(
    run: Run, cards: Sequence[StoredCard], holdings: Holdings
) -> tuple[list[StoredCard], list[StoredCard]]:
    """The articles to delete, and those to keep. The rest are too young, or not yet learned."""
    store, cutoff = run.store, _cutoff(run)
    # The timeline sorts a feed's backlog by publication date, but retention counts from arrival.
    old = {card.article.id: card for card in cards if card.article.first_seen < cutoff}
    unwanted = dict(old)
    for holding in holdings.values():
        if holding.keeps and unwanted:
            for article_id in set(holding.keeps([card.article for card in unwanted.values()])):
                del unwanted[article_id]
    version = store.profiles.learning(run.settings.ranker, store.heads.read(JOB)).name
    learned_unvoted = {
        article_id
        for article_id, learned in store.profiles.learned(unwanted).items()
        # Of articles this old, a rebuild learns only the imported ones again.
        if (learned.lineage == version or not old[article_id].article.history)
        and learned.outcome.tally == Tally()
    }
    leaving = [card for article_id, card in old.items() if article_id in learned_unvoted]
    return leaving, [card for article_id, card in old.items() if article_id not in unwanted]


def _cutoff(run: Run) -> int:
    days = run.settings.retention_days
    return 0 if days is None else max(_trusted_time(run) - days * DAY, 0)


def _trusted_time(run: Run) -> int:
    """Now, unless a long gap between runs has just ended: that may be a leap of the clock."""
    now = run.clock()
    for start, end in run.store.runs.gaps(limit=1):
        if start is not None and end - start > _SUSPECT_GAP and now - end < DAY:
            return min(start, now)
    return now
