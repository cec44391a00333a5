"""Brings back to the present what a clock that was ahead has put off. Safe to repeat."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from shared.core.errors import ConflictError
from shared.core.times import CLOCK_SKEW, DAY, sortable
from shared.models.lists.board import OPEN_FOR
from shared.storage.backends.protocols import Delete, Key, Put, Write
from shared.storage.content.articles import (
    CARD,
    WITHDRAWN,
    article_key,
    as_listed,
    timeline,
    timeline_keys,
)
from shared.storage.content.retention import RETENTION
from shared.storage.holdings import Backup
from shared.storage.jobs.heads import KEEP_REPLACED
from shared.storage.jobs.pending import ChangeType, Work, after_change, distinct_ids, entries_of
from shared.storage.snapshots import boards
from shared.storage.store import Store

# The longest that such work is put off. Other work is due at once, whatever its time.
_LONGEST_WAIT = {Work.LEARN: DAY, Work.SWEEP: KEEP_REPLACED}
_RELISTED = 5000  # as many of the newest articles as the board keeps
_PAGE = 1000  # arrivals


def reschedule(store: Store, now: int) -> None:
    """Polls, learning, sweeps and retention. Doing any of them early loses nothing."""
    future = now + CLOCK_SKEW
    for feed in store.feeds.all():
        if (feed.state.polled_at or 0) > future:
            store.feeds.save_state(feed, replace(feed.state, due=0, not_before=0))
    for site, back_offs in store.feeds.back_offs().items():
        if back_offs.until > future:
            store.feeds.save_back_offs(site, None)

    for job in store.holdings().parts("blobs", Backup.CHECKPOINT):
        store.heads.resume(job)  # its journal may queue more
    for work, wait in _LONGEST_WAIT.items():
        for entry in store.pending.entries(work):
            if entry.due > future + wait:
                unclaimed = Delete(entry.key, expect={**entry.put().item, "claimed": None})
                _attempt(store, unclaimed, replace(entry, due=now + wait).put())
    for key, item in store.table.query(RETENTION, first=sortable(future + DAY), last="9"):
        sooner = Key(RETENTION, f"{sortable(future)}#{key.sort.partition('#')[2]}")
        _attempt(store, Delete(key, expect=item), Put(sooner, item))


def relist_recent(store: Store, now: int) -> None:
    """To a clock that was ahead, they looked too old for the board."""
    oldest = sortable(now - OPEN_FOR)
    rows = takewhile(lambda row: row[0] > oldest, store.articles.newest(None, limit=_RELISTED))
    entries = entries_of(Work.RELIST, [article_id for _, article_id in rows], now)
    store.table.write_many([entry.put() for entry in entries])


def listed_in_future(store: Store, now: int) -> dict[str, str]:
    """The timeline positions, by article id, whose time has not come."""
    future = sortable(now + CLOCK_SKEW + 1)
    rows = store.table.query(timeline(None), first=future)
    return {key.sort.partition("#")[2]: key.sort for key, _ in rows}


def redate_articles(store: Store, now: int, *, since: int) -> None:
    """Articles that were first seen in the future, from `since` on, become first seen now."""
    # An empty commit stops a run of score that has read the old times. It keeps every part.
    with suppress(ConflictError):
        head = store.heads.resume(boards.JOB)
        store.heads.commit(replace(head, damaged=frozenset()), now, parts={})
    unscored = distinct_ids([*store.pending.entries(Work.SCORE, until=now)])
    listed = listed_in_future(store, now)
    for article_id in sorted({*listed, *unscored, *_arrived_in_future(store, now)}):
        while not _attempt(
            store, *_redating(store, article_id, listed.get(article_id), since, now)
        ):
            pass  # it has just been edited


def _arrived_in_future(store: Store, now: int) -> Iterator[str]:
    """Walks back through the arrivals, until a whole page of them is in the past."""
    for last in range(store.numbers.last(), 0, -_PAGE):
        page = store.numbers.between(max(last - _PAGE + 1, 1), last)
        articles = store.articles.get_many(entry.id for entry in page).values()
        if not (ids := [card.id for card in articles if card.first_seen > now + CLOCK_SKEW]):
            return
        yield from ids


def _redating(
    store: Store, article_id: str, position: str | None, since: int, now: int
) -> Iterator[Write]:
    key = article_key(article_id, "card")
    stored = store.table.get(key) or {}
    if "data" not in stored or WITHDRAWN in stored:
        return
    article = CARD.from_item(stored)
    if article.first_seen > max(now + CLOCK_SKEW, since - CLOCK_SKEW):
        article = replace(article, first_seen=now)
    elif position is None or position == timeline_keys(article)[0].sort:
        return  # otherwise score listed it by the time that it had before
    yield Put(key, {**stored, **CARD.to_item(article)}, expect={WITHDRAWN: None, **stored})
    yield from (entry.put() for entry in after_change([article_id], ChangeType.UPDATED, now))
    if arrival := store.articles.arrivals([article_id]).get(article_id):
        listed = as_listed(article, arrival)
        before = as_listed(CARD.from_item(stored), arrival)
        for old, new in zip(timeline_keys(before), timeline_keys(listed), strict=True):
            if (old := Key(old.partition, position or old.sort)) != new:
                yield from (*store.vacated.vacate_writes(old, now), Put(new, {}))


def _attempt(store: Store, *writes: Write) -> bool:
    """False if another run has changed one of the items."""
    with suppress(ConflictError):
        if writes:
            store.table.transact(writes)
        return True
    return False
