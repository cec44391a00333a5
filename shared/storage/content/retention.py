"""Batches of articles that retention is deleting, and its position on the timeline.

Each step is one transaction that also replaces the item that queued it, so no step runs twice.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from shared.core.records import Article, Record
from shared.core.times import sortable
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Write
from shared.storage.content.articles import (
    CARD,
    DELETED,
    WITHDRAWN,
    Articles,
    article_key,
    as_listed,
    hidden_key,
    timeline,
    timeline_keys,
)
from shared.storage.content.packs import PACK, PackList, list_writes
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.jobs.pending import ChangeType, Entry, Work, after_change

RETENTION = "retention"
_WALK_KEY = Key(RETENTION, "walk")  # sorts after every batch
# An attribute of a timeline item: retention skips the article until this time.
_SPARED_UNTIL = "spared_until"

# Articles per step. At three writes each, they fit in a transaction of 100 with room to spare.
BATCH = 30


class Stage(StrEnum):
    UNLISTING = "unlisting"  # score has yet to take them off the board
    UNLISTED = "unlisted"  # only a request that was under way can still vote on them
    DELETED = "deleted"  # their cards are deleted, but not yet their other items


class Withdrawal(Record, frozen=True):
    ids: Sequence[str]
    stage: Stage


class Walk(Record, frozen=True):
    """One night's pass over the timeline, from the oldest article on."""

    began: int = 0
    after: str | None = None  # a position on the timeline; None once the walk is over


class StoredCard(NamedTuple):
    article: Article  # in the category in which it is listed
    item: Item  # the card as stored, on which writes are conditional


_WITHDRAWAL = Codec(Withdrawal, version=1)
_WALK = Codec(Walk, version=1)


class Withdrawals(Repository):
    """Methods that write raise ConflictError if another run, or an edit, came first."""

    def __init__(self, table: Table, articles: Articles) -> None:
        super().__init__(table)
        self._articles = articles

    def holdings(self) -> list[Holding]:
        return [Holding(RETENTION, Origin.DERIVED, Backup.COPY)]

    def walk(self) -> Walk:
        item = self._table.get(_WALK_KEY)
        return _WALK.from_item(item) if item else Walk()

    def oldest(self, after: str, before: int, now: int) -> dict[str, str]:
        """Timeline positions by article id for the next batch, skipping spared articles."""
        places = self._table.query(timeline(None), first=f"{after}!", last=sortable(before))
        due = (key.sort for key, item in places if int(item.get(_SPARED_UNTIL, 0)) <= now)
        return {position.partition("#")[2]: position for position in islice(due, BATCH)}

    def due(self, now: int) -> Iterator[tuple[Key, Withdrawal]]:
        for key, item in self._table.query(RETENTION, last=f"{sortable(now)}#~", limit=1):
            yield key, _WITHDRAWAL.from_item(item)

    def withdrawn(self) -> list[str]:
        """The ids in every batch, at whatever stage."""
        batches = (item for key, item in self._table.query(RETENTION) if key != _WALK_KEY)
        return [article_id for item in batches for article_id in _WITHDRAWAL.from_item(item).ids]

    @staticmethod
    def review_write(ids: Sequence[str], now: int) -> Put:
        """The write that has withdrawn articles reviewed from the first stage."""
        return _review_write(Withdrawal(ids, Stage.UNLISTING), now)

    def cards(self, ids: Iterable[str]) -> list[StoredCard]:
        arrivals = self._articles.arrivals(ids)
        items = self._table.get_many(
            article_key(article_id, "card") for article_id in arrivals
        ).values()
        cards = ((CARD.from_item(item), item) for item in items if "data" in item)
        return [StoredCard(as_listed(card, arrivals[card.id]), item) for card, item in cards]

    def withdraw(
        self,
        walk: Walk,
        following: Walk,
        leaving: Sequence[StoredCard],
        spared: Sequence[StoredCard],
        *,
        now: int,
        review_at: int,
        spared_until: int,
    ) -> None:
        """Takes articles off every list and the index, and moves the walk on."""
        unmoved = _WALK.to_item(walk) if walk.began else {"data": None}
        writes: list[Write] = [Put(_WALK_KEY, _WALK.to_item(following), expect=unmoved)]
        for article, item in leaving:
            writes.append(Put(article_key(article.id, "card"), {**item, WITHDRAWN: 1}, expect=item))
            writes += map(Delete, timeline_keys(article))
        for article, _ in spared:
            writes.append(Put(timeline_keys(article)[0], {_SPARED_UNTIL: spared_until}))
        if ids := [article.id for article, _ in leaving]:
            writes += map(Entry.put, after_change(ids, ChangeType.REMOVED, now))
            writes.append(_review_write(Withdrawal(ids, Stage.UNLISTING), review_at))
        self._table.transact(writes)

    def advance(
        self,
        key: Key,
        stage: Stage,
        leaving: Sequence[StoredCard],
        returning: Sequence[StoredCard],
        *,
        now: int,
        review_at: int,
    ) -> None:
        """Moves the leaving articles of a batch to a stage, and lists the returning ones again."""
        writes: list[Write] = [Delete(key, expect={"waiting": 1})]
        for article, item in returning:
            listed = {name: value for name, value in item.items() if name != WITHDRAWN}
            writes.append(Put(article_key(article.id, "card"), listed, expect=item))
            writes += [Put(place, {}) for place in timeline_keys(article)]
        if ids := [article.id for article, _ in returning]:
            writes += map(Entry.put, after_change(ids, ChangeType.ADDED, now))
            # A rebuild that began while they were withdrawn has skipped them.
            writes.append(Entry.of(Work.LEARN, ids, now).put())
        deleted = leaving if stage is Stage.DELETED else ()
        for article, item in deleted:
            writes.append(Put(article_key(article.id, "card"), {DELETED: now}, expect=item))
            writes += [Delete(hidden_key(article.id))] if article.hidden else []
        packs = {str(item[PACK]) for _, item in deleted if PACK in item}
        writes += list_writes(PackList.REVIEW, packs, now)
        if ids := [article.id for article, _ in leaving]:
            writes.append(_review_write(Withdrawal(ids, stage), review_at))
        self._table.transact(writes)

    def purge(self, key: Key, withdrawal: Withdrawal) -> None:
        """Deletes the articles' items, except each card's tombstone. Safe to repeat."""
        cards = {article_key(article_id, "card") for article_id in withdrawal.ids}
        parts = [part for card in cards for part, _ in self._table.query(card.partition)]
        self._table.write_many([Delete(part) for part in parts if part not in cards])
        self._table.write(Delete(key))


def _review_write(withdrawal: Withdrawal, due: int) -> Put:
    key = Key(RETENTION, f"{sortable(due)}#{secrets.token_hex(8)}")
    return Put(key, {**_WITHDRAWAL.to_item(withdrawal), "waiting": 1})
