"""Gives articles their arrival numbers: new ones as they arrive, and those that 0.1.0 stored.

The stored ones are first queued, each due when it arrived, so that the pending set sorts them. They
are then numbered from that queue. New articles join the queue until it is empty.
"""

from collections.abc import Sequence
from typing import NamedTuple

from shared.core.batches import grouped
from shared.core.records import Article
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Put, Write
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import Work, distinct_ids, entries_of
from shared.storage.store import Store

# Articles per commit. With a last entry's excess, their pages fill half of a transaction.
_BATCH = 2000
# More numbers than any one commit gives.
_MOST_IN_A_COMMIT = 2 * _BATCH

# A key in the head's notes: the timeline position that queueing has passed, or one of these.
_NOTE = "numbering"
_START, _QUEUED, _DONE = "0", "queued", "done"


class Numbering(NamedTuple):
    numbers: dict[str, int]  # by article id; those that wait in the queue are left out
    pages: list[Put]  # to commit in one transaction with the head
    writes: Sequence[Put] = ()  # for the journal


def number_arrivals(store: Store, head: Head, articles: Sequence[Article]) -> Numbering:
    if is_numbered(head):
        return _assign(store, articles)
    return Numbering(store.articles.numbers(card.id for card in articles), [], _queued(articles))


def is_numbered(head: Head) -> bool:
    return _stage(head) == _DONE


def numbering_note(head: Head) -> dict[str, str]:
    """The note that every commit must carry, as a head without it is taken for one of 0.1.0."""
    return {_NOTE: _stage(head)}


def number_stored(run: Run, head: Head, until: int) -> Counts | None:
    """Commits one step of numbering the articles of 0.1.0. None once they all have numbers."""
    store, stage = run.store, _stage(head)
    if stage == _DONE:
        return None
    if stage != _QUEUED:
        found = dict(store.articles.oldest(after=stage, limit=_BATCH))
        # An article that retention has withdrawn is off the timeline, but may come back.
        ids = [*found.values(), *store.withdrawals.withdrawn()]
        queued, stage = (
            _queued([*store.articles.get_many(ids).values()]),
            max(found, default=_QUEUED),
        )
        store.heads.commit(head, run.clock(), parts={}, writes=queued, notes={_NOTE: stage})
        return Counts()

    entries = store.pending.batch(Work.NUMBER, ids=_BATCH)
    articles = store.articles.get_many(distinct_ids(entries)).values()
    numbering = _assign(store, sorted(articles, key=lambda article: article.arrival_order))
    board = store.boards.load(store.boards.name(head))
    on_board = [item.article.id for item in board.listings if item.article.id in numbering.numbers]
    writes: list[Write] = [entry.delete() for entry in entries]
    writes += [store.articles.number_write(*given) for given in numbering.numbers.items()]
    writes += [entry.put() for entry in entries_of(Work.RELIST, on_board, until)]
    is_last = sum(len(entry.ids) for entry in entries) < _BATCH
    notes = {_NOTE: _DONE if is_last else _QUEUED}
    store.heads.commit(
        head, run.clock(), parts={}, writes=writes, with_swap=numbering.pages, notes=notes
    )
    run.progress(len(articles), None)
    return Counts({"articles numbered": len(articles)})


def restore_last_numbers(store: Store) -> None:
    """Copies the last commit's numbers from the register to the articles, as its journal would."""
    last = store.numbers.last()
    given = {
        entry.id: entry.number for entry in store.numbers.between(last - _MOST_IN_A_COMMIT, last)
    }
    stored = store.articles.get_many(given)
    store.table.write_many([store.articles.number_write(id_, given[id_]) for id_ in stored])


def _stage(head: Head) -> str:
    return str(head.notes.get(_NOTE, _START if head.generation else _DONE))


def _assign(store: Store, articles: Sequence[Article]) -> Numbering:
    """Numbers the articles in the given order. One that has a number keeps it."""
    known = store.articles.numbers(article.id for article in articles)
    new, pages = store.numbers.append_writes([card for card in articles if not known.get(card.id)])
    return Numbering(known | new, pages)


def _queued(articles: Sequence[Article]) -> list[Put]:
    by_time = grouped((article.arrived_at, article.id) for article in articles)
    return [
        entry.put() for time, ids in by_time.items() for entry in entries_of(Work.NUMBER, ids, time)
    ]
