"""Copies a store that is in use, without holding anybody up.

A scan is no snapshot, so it is made between two cuts. The jobs' state is that of the second. The
articles that changed between the two are read again, recounted and queued for the jobs afresh.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from newsvane.backup.archive import Blob, Frame, Row, framed, write_archive
from newsvane.backup.checkpoint import (
    JOBS,
    Checkpoint,
    changed_between,
    index_items,
    take_checkpoint,
)
from newsvane.backup.counts import counted
from newsvane.backup.spill_file import SpillFile
from shared.core.batches import batched
from shared.core.errors import ConflictError, InvalidInputError, StorageError
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Item
from shared.storage.content.articles import CARD, WITHDRAWN, article_key, hidden_key
from shared.storage.jobs.pending import Entry, Work, to_learn
from shared.storage.jobs.restores import Restores
from shared.storage.readers.keys import ACCOUNTS, reader_key
from shared.storage.store import Store

_ATTEMPTS = 3
_ARTICLES_AT_ONCE = 200
# Those of an article's items that feeds and administrators write.
_PARTS = ("card", "body", "outside")

# The scan passes over these partitions. Limits on rates are left out, and the rest come otherwise.
_NOT_SCANNED = ("pending#", "segment#", "litter#", "rate#", "reader#", ACCOUNTS)
# With these, and the accounts, a site starts to poll and to let people in. They go last.
_DOORS = ("feeds#", "invitations")

# The notebook's subjects, besides each article's votes.
_DOOR = "door"
_JOB_STATE = "job"


def back_up(run: Run, path: Path) -> Counts:
    if Restores(run.store.table).unfinished():
        raise InvalidInputError("A restore into this store is unfinished. Run it again first.")
    for _ in range(_ATTEMPTS):
        with suppress(ConflictError), closing(SpillFile()) as notebook:
            counts = Counts()
            write_archive(path, counted(_frames(run, notebook), counts, run.progress))
            return counts
    raise StorageError(
        "The jobs kept rewriting what was being copied, as they do during a rebuild or a large "
        "import. Back up once that is over."
    )


def _frames(run: Run, notebook: SpillFile) -> Iterator[Frame]:
    store, jobs = run.store, set(JOBS)
    first = take_checkpoint(store, jobs)
    # A change and the work that it queues must not show on different sides of a cut.
    time.sleep(store.table.transaction_seconds)
    yield from framed(chain(_scanned(store, notebook, jobs), _readers(store, notebook)))
    time.sleep(store.table.transaction_seconds)
    last = take_checkpoint(store, jobs)
    changed = changed_between(store, first, last)

    yield from framed(index_items(store, last.manifest))
    yield from (Blob(name, store.blobs.get(name)) for name in last.blobs())
    entries = list(last.entries)
    yield from framed(_mended(run, last, changed, notebook, entries))

    # The heads land together, and before their work. A history is scored before it is learned.
    entries.sort(key=lambda entry: (entry.work is not Work.SCORE, entry.key))
    work = ((put.key, put.item) for put in map(Entry.added, entries))
    state = dict(notebook.about(_JOB_STATE)) | last.items
    yield from framed(chain(state.items(), work, notebook.about(_DOOR)), live=True)


def _scanned(store: Store, notebook: SpillFile, jobs: set[str]) -> Iterator[Row]:
    for key, item in store.table.scan():
        if key.partition.startswith("job#"):
            if key.sort == "head":
                jobs.add(key.partition.removeprefix("job#"))
            notebook.note(_JOB_STATE, key, item)
        elif key.partition.startswith(_DOORS):
            notebook.note(_DOOR, key, item)
        elif not key.partition.startswith(_NOT_SCANNED):
            yield key, item


def _readers(store: Store, notebook: SpillFile) -> Iterator[Row]:
    """Account by account, so that none lacks its password and nothing lacks its account."""
    for account, stored in store.table.query(ACCOUNTS):
        items = list(store.table.query(reader_key(account.sort, "").partition))
        if store.table.get(account) is None:
            continue  # erased meanwhile
        notebook.note(_DOOR, account, stored)
        for key, item in items:
            if key.sort.startswith("vote#"):
                notebook.note(key.sort, key, item)
            yield key, item


def _mended(
    run: Run, cut: Checkpoint, changed: Collection[str], notebook: SpillFile, entries: list[Entry]
) -> Iterator[Row]:
    """The changed articles, whole. Their work is added to the entries."""
    store, now = run.store, run.clock()
    queued = (one for entry in cut.entries if entry.work is Work.SCORE for one in entry.ids)
    unscored = {one for one in queued if one in changed}
    for ids in batched(sorted(changed), _ARTICLES_AT_ONCE):
        articles = store.articles.get_many(ids)
        arrivals = store.articles.arrivals(one for one in articles if one not in unscored)
        items = store.table.get_many(article_key(one, part) for one in articles for part in _PARTS)
        yield from items.items()
        for one in articles:
            card = items[article_key(one, "card")]
            if "data" not in card:
                raise ConflictError("Retention has run.")
            yield hidden_key(one), {} if CARD.from_item(card).hidden else None
            yield article_key(one, "tally"), _recounted(notebook, one)
            if one in arrivals and WITHDRAWN not in card:
                puts = store.articles.arrived(articles[one], arrivals[one])
                yield from ((put.key, put.item) for put in puts)
        if arrivals:
            entries += [Entry.of(work, [*arrivals], now) for work in (Work.RELIST, Work.INDEX)]
            entries += to_learn(articles[one] for one in arrivals)


def _recounted(notebook: SpillFile, article_id: str) -> Item | None:
    """The tally of the votes that are in the backup."""
    votes = [item for _, item in notebook.about(f"vote#{article_id}")]
    values, unearned = [one["value"] for one in votes], sum(int(one["unearned"]) for one in votes)
    return (
        {"up": values.count(1), "down": values.count(-1), "unearned": unearned} if votes else None
    )
