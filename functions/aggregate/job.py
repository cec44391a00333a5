"""Brings in the articles of the feeds that are due, directly or by way of the queue."""

from collections.abc import Iterable, Sequence

from functions.aggregate.schedule import is_backing_off
from shared.core.times import MINUTE
from shared.net.sites import domain_of
from shared.runtime.jobs import ARTICLES_ADDED, Counts, Run
from shared.services.polls import queue_polls
from shared.storage.content.feeds import Feed

_HIDE_FOR = 5 * MINUTE


def aggregate(run: Run) -> Counts:
    """Polls every due feed."""
    counts, _ = _poll_due(run, run.store.feeds.all())
    return counts


def dispatch(run: Run) -> Counts:
    """Queues the due feeds."""
    due, _ = _due(run, run.store.feeds.glance())
    queue_polls(run.store.queue, due)
    run.progress(len(due), 0)
    return Counts({"feeds queued": len(due)})


def drain(run: Run) -> Counts:
    """Does locally what SQS and Lambda do: polls queued feeds until none is left."""
    queue, total = run.store.queue, Counts()
    while not run.out_of_time and (messages := queue.receive(hide_for=_HIDE_FOR)):
        counts, unfinished = poll_messages(run, [message.body for message in messages])
        queue.delete([message for message in messages if message.body not in unfinished])
        total.update(counts)
    return total


def poll_messages(run: Run, bodies: Sequence[str]) -> tuple[Counts, set[str]]:
    """Polls all the messages' feeds at once. Also returns the messages that time ran out on."""
    feeds = run.store.feeds.get_many(feed_id for body in bodies for feed_id in body.split())
    counts, left = _poll_due(run, feeds)
    return counts, {body for body in bodies if not left.isdisjoint(body.split())}


def _due(run: Run, feeds: Iterable[Feed]) -> tuple[list[Feed], int]:
    """The feeds to poll, most overdue first, and the number that are due but backing off.

    A message can be delivered twice, so this is checked again when one arrives.
    """
    now = run.clock()
    active = (feed for feed in feeds if not (feed.subscription.paused or feed.state.retired))
    due = [feed for feed in active if run.force or feed.state.due <= now]
    back_offs = run.store.feeds.back_offs() if due else {}
    ready = [
        feed
        for feed in due
        if feed.state.not_before <= now
        and not is_backing_off(back_offs.get(domain_of(feed.address)), now)
    ]
    # By id within a round, which spreads each moment's writes over the feeds' partitions.
    return sorted(ready, key=lambda feed: (feed.state.due, feed.id)), len(due) - len(ready)


def _poll_due(run: Run, feeds: Iterable[Feed]) -> tuple[Counts, set[str]]:
    due, waiting = _due(run, feeds)
    counts = Counts({ARTICLES_ADDED: 0, "feeds failed": 0, "feeds asked to wait": waiting})
    if not due:
        return counts, set()
    # Imported here, so that an idle tick loads no parser.
    from functions.aggregate.polling import Polling

    polling = Polling(run, due)
    polling.poll_all()
    counts.update(polling.counts)
    return counts, polling.left
