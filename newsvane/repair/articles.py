"""Mends the articles' derived items, and queues again the work that was lost.

It is safe beside a running site: writes are conditional on what was just read, or are work that a
job can do twice.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress

from functions.search.damage import indexed_ids
from functions.search.manifest import IndexStore
from newsvane.repair.census import Census, Found
from shared.core.batches import batched
from shared.core.errors import ConflictError
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Delete, Expected, Item, Key, Put, Write
from shared.storage.content.articles import WITHDRAWN, article_key
from shared.storage.content.retention import BATCH
from shared.storage.content.votes import recounted_tally
from shared.storage.jobs.pending import Entry, Work, distinct_ids, entries_of, to_learn
from shared.storage.readers.keys import reader_key
from shared.storage.store import Store


def mend_items(run: Run, census: Census) -> Counts:
    """Makes the timelines, the hidden list, the tallies and the copies of numbers right."""
    store, counts = run.store, Counts()
    readers = [reader.id for reader in store.readers.all()]
    for article_id, found in census.readable():
        if set(found.list_keys) != found.right_list_keys() or not found.has_right_tally():
            with suppress(ConflictError):  # it has just been changed; the next repair looks again
                counts += _mend(run, article_id, found, readers)

    for entry in store.numbers.between(1, store.numbers.last()):
        found = census.articles.get(entry.id, Found())
        is_wrong = found.card and found.number != entry.number
        if is_wrong and store.articles.numbers([entry.id]).get(entry.id) != entry.number:
            relist = Entry.of(Work.RELIST, [entry.id], run.clock()).put()
            store.table.transact([store.articles.number_write(entry.id, entry.number), relist])
            counts["arrival numbers copied back"] += 1
    return counts


def queue_lost_work(run: Run, census: Census) -> Counts:
    """Queues the articles that a job has not dealt with, and is not waiting to."""
    store, now, articles = run.store, run.clock(), dict(census.readable())
    cards = {article_id: found.card for article_id, found in articles.items() if found.card}

    unscored = _not_waiting(store, Work.SCORE, (id_ for id_ in cards if not articles[id_].number))
    unscored -= {
        id_ for id_, arrival in store.articles.arrivals(unscored).items() if arrival.number
    }
    by_arrival = sorted(unscored, key=lambda article_id: cards[article_id].arrival_order)
    entries = entries_of(Work.SCORE, by_arrival, now)

    on_timeline = [article_id for article_id in cards if articles[article_id].is_on_timeline]
    unlearned = _not_waiting(
        store, Work.LEARN, (id_ for id_ in on_timeline if not articles[id_].learned)
    )
    unlearned -= store.profiles.learned(unlearned).keys()
    entries += to_learn(cards[article_id] for article_id in unlearned)

    listed = _not_waiting(store, Work.INDEX, (id_ for id_ in cards if articles[id_].is_listed))
    unindexed = listed - indexed_ids(IndexStore(store.table))
    entries += entries_of(Work.INDEX, sorted(unindexed), now)

    withdrawn = {article_id for article_id in cards if articles[article_id].withdrawn}
    stranded = sorted(withdrawn.difference(store.withdrawals.withdrawn()))
    reviews = [store.withdrawals.review_write(ids, now) for ids in batched(stranded, BATCH)]

    store.table.write_many([*map(Entry.put, entries), *reviews])
    return Counts(
        {
            "articles queued to be scored": len(unscored),
            "articles queued to be learned": len(unlearned),
            "articles queued to be indexed": len(unindexed),
            "withdrawn articles queued for review": len(stranded),
        }
    )


def _not_waiting(store: Store, work: Work, ids: Iterable[str]) -> set[str]:
    return set(ids).difference(distinct_ids([*store.pending.entries(work)]))


def _mend(run: Run, article_id: str, scanned: Found, readers: Collection[str]) -> Counts:
    table, now, found = run.store.table, run.clock(), Found()
    # The tally is read before the votes, so a vote that is cast meanwhile fails the write.
    items = dict(table.query(article_key(article_id, "").partition))
    for key, item in items.items():
        found.add(key, item)
    possible_votes = [reader_key(reader, f"vote#{article_id}") for reader in readers]
    found.votes = table.get_many([*scanned.votes, *possible_votes])
    right = found.right_list_keys()
    present = table.get_many([*scanned.list_keys, *right]).keys()

    writes: list[Write] = [Put(key, {}) for key in right - present]
    writes += [Delete(key) for key in present - right]
    counts = Counts({"list entries corrected": len(writes)})
    if found.card and not found.has_right_tally():
        key, tally = recounted_tally(article_id, [*found.votes.values()])
        unchanged: Expected = found.tally or {"up": None}
        writes.append(Put(key, tally, unchanged) if tally else Delete(key, unchanged))
        writes.append(Entry.of(Work.LEARN, [article_id], max(now, found.card.judged_at)).put())
        counts["tallies recounted"] = 1
    if writes:
        relist = Entry.of(Work.RELIST, [article_id], now).put()
        table.transact([*writes, relist, *_unchanged_card(article_id, items)])
    return counts


def _unchanged_card(article_id: str, items: dict[Key, Item]) -> list[Put]:
    """A write that changes nothing, and fails if retention or an administrator has come between."""
    key = article_key(article_id, "card")
    return [Put(key, items[key], expect={WITHDRAWN: None, **items[key]})] if key in items else []
