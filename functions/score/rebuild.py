"""Reads back from the table what the score job needs to rebuild a blob that it has lost."""

from itertools import chain

from shared.core.batches import batched
from shared.core.records import FULL_WEIGHT, Listing
from shared.models.lists.board import Board, is_within, worth_keeping
from shared.models.lists.sorts import Period
from shared.models.recommend.interactions import MAX_ROWS, Audience, InteractionLog
from shared.services.accounts.probation import weight_of
from shared.storage.store import Store

# Articles replayed into a new context and new stories: as much work as one batch of arrivals.
_REPLAYED = 2000
# Articles read for a new board, a step at a time: the last month's, but within these bounds.
_FEWEST, _MOST, _STEP = 20_000, 100_000, 5000


def recent_listings(store: Store) -> list[Listing]:
    """The newest listed articles, in order of arrival."""
    ids = [article_id for _, article_id in store.articles.newest(None, limit=_REPLAYED)]
    listings = store.articles.listings(ids).values()
    return sorted(listings, key=lambda listing: listing.article.arrival_order)


def rebuilt_board(store: Store, now: int) -> Board:
    """A board from the timeline, with each article's first score."""
    kept: list[Listing] = []
    ids = (article_id for _, article_id in store.articles.newest(None, limit=_MOST))
    for steps, batch in enumerate(batched(ids, _STEP), 1):
        listings = store.boards.listings(batch)
        kept = worth_keeping(chain(kept, listings), now)
        is_recent = any(is_within(Period.MONTH, item, now) for item in listings[-1:])
        if steps * _STEP >= _FEWEST and not is_recent:
            break
    return Board(kept, now)


def recounted_events(store: Store) -> tuple[InteractionLog, Audience]:
    """The interaction log and the view counts, from the event logs of the trusted readers."""
    readers = [reader.id for reader in store.readers.all() if weight_of(reader) == FULL_WEIGHT]
    log, audience = InteractionLog(), Audience()
    for reader, batch in store.event_logs.counted(readers, each=MAX_ROWS // max(len(readers), 1)):
        log.count(reader, batch, batch.received)
        audience.count(batch)
    return log, audience
