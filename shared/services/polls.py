"""Puts feeds on the queue that the poll function reads."""

from collections.abc import Iterable
from contextlib import suppress

from shared.core.batches import batched, grouped
from shared.core.errors import StorageError
from shared.net.sites import domain_of
from shared.storage.backends.protocols import Queue
from shared.storage.content.feeds import Feed

# Sites with few feeds share a message, as a Lambda costs the same waiting for many feeds or one.
# A full message takes six rounds of concurrent fetches, and holds a quarter hour of 1,000 feeds.
_FEEDS_IN_A_MESSAGE = 288
# A site with more feeds than this is split across messages, which Lambdas may poll concurrently.
_ONE_SITES_FEEDS_IN_A_MESSAGE = 1000


def queue_polls(queue: Queue, feeds: Iterable[Feed]) -> None:
    """A site's feeds share a message, so that its concurrency limit holds."""
    groups: list[list[str]] = []
    for ids in grouped((domain_of(feed.address), feed.id) for feed in feeds).values():
        if groups and len(groups[-1]) + len(ids) <= _FEEDS_IN_A_MESSAGE:
            groups[-1] += ids
        else:
            groups += batched(ids, _ONE_SITES_FEEDS_IN_A_MESSAGE)
    if groups:
        queue.send([" ".join(group) for group in groups])


def poll_soon(queue: Queue, feeds: Iterable[Feed]) -> None:
    """Queues those that were just added, resumed or retried. If it fails, dispatch queues them."""
    with suppress(StorageError):
        queue_polls(queue, (feed for feed in feeds if not feed.state.due))
