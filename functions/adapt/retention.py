"""Deletes the old articles that nobody voted on or saved, if the operator has asked for that.

An article is first withdrawn, so that no request can find it. It is deleted only if it is still
unwanted when the last request that did find it must have ended. Otherwise it is listed again.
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

# Time for score to take a withdrawn batch off the board: several of its ticks.
_UNLISTING = 10 * MINUTE
# Time for requests that found an article to end: far longer than any lasts.
_GRACE = HOUR
# How long a kept article is skipped. Reading it every night would cost more than storing it.
_SPARED_FOR = 30 * DAY


def retain(run: Run) -> Counts:
    # Until a restore is over, an article's votes and bookmarks may be yet to come.
    if run.store.restores.unfinished():
        return Counts()
    # Repositories may cache what keeps an article, so only batches due by now are reviewed.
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
    is_due = walk.after is not None or walk.began < last_midnight(run.clock())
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
    elif run.store.pending.batch(Work.RELIST, until=withdrawal.made_at, ids=1):
        stage, review_at = Stage.UNLISTING, run.clock() + _UNLISTING
    else:
        stage, review_at = Stage.UNLISTED, run.clock() + _GRACE
    withdrawals.advance(key, stage, leaving, returning, now=run.clock(), review_at=review_at)
    return Counts({"articles put back": len(returning)})


def _partition(
    run: Run, cards: Sequence[StoredCard], holdings: Holdings
) -> tuple[list[StoredCard], list[StoredCard]]:
    """The articles to delete, and those to keep. The rest are too young, or not yet learned."""
    store, cutoff = run.store, _cutoff(run)
    # A feed's backlog is on the timeline by publication date, but its age counts from arrival.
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
        if learned.lineage == version and learned.outcome.tally == Tally()
    }
    leaving = [card for article_id, card in old.items() if article_id in learned_unvoted]
    return leaving, [card for article_id, card in old.items() if article_id not in unwanted]


def _cutoff(run: Run) -> int:
    days = run.settings.retention_days
    return 0 if days is None else max(run.clock() - days * DAY, 0)
