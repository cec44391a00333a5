"""Copies a store that is in use, without blocking its readers or jobs.

A scan is not a snapshot, so it runs between two checkpoints, and the jobs' state is saved from the
second. Articles that changed between the two are read again, recounted and queued for the jobs.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, product, starmap
from pathlib import Path

from msgspec.structs import replace

from newsvane.backup.archive import (
    Archive,
    Blob,
    Frame,
    Items,
    Row,
    framed,
    open_archive,
    write_archive,
)
from newsvane.backup.checkpoint import (
    Checkpoint,
    all_holdings,
    changed_between,
    index_items,
    shows_a_site,
    take_checkpoint,
)
from newsvane.backup.counts import counted
from newsvane.backup.spill_file import SpillFile
from shared.core.batches import batched
from shared.core.errors import ConflictError, InvalidInputError, MissingBlobError, StorageError
from shared.runtime.jobs import Counts, Run
from shared.storage.content.articles import CARD, WITHDRAWN, article_key, hidden_key
from shared.storage.content.votes import article_voted_on, recounted_tally
from shared.storage.holdings import Backup, Holdings, LeftOut
from shared.storage.jobs.pending import Entry, Work, distinct_ids, to_learn
from shared.storage.readers.keys import ACCOUNTS, is_readers_key, reader_key
from shared.storage.store import Store

_ATTEMPTS = 3
_ARTICLES_AT_ONCE = 200


def back_up(run: Run, path: Path) -> Counts:
    for _ in range(_ATTEMPTS):
        with suppress(ConflictError), closing(SpillFile()) as spill:
            run.store.restores.check_open()
            counts = Counts()
            frames = counted(_frames(run, spill), counts, run.progress)
            write_archive(path, frames, partial(_approve, run.store, path))
            return counts
    raise StorageError(
        "The jobs kept rewriting what was being copied, as they do during a rebuild or a large "
        "import. Back up once that is over."
    )


def _approve(store: Store, path: Path, draft: Archive) -> None:
    store.restores.check_open()  # a restore may have begun to clear it
    holdings = all_holdings(store)
    if not _holds_a_site(draft, holdings) and _would_lose_a_site(path, holdings):
        raise InvalidInputError(
            f"This store has no articles, readers or feeds, so it does not replace {path}, which "
            "has. Check NEWSVANE_DATA_DIR, or give another file's name."
        )


def _holds_a_site(archive: Archive, holdings: Holdings) -> bool:
    frames = (frame for frame in archive.frames() if isinstance(frame, Items))
    return shows_a_site(holdings, (key for frame in frames for key, _ in frame.rows))


def _would_lose_a_site(path: Path, holdings: Holdings) -> bool:
    with suppress(InvalidInputError), open_archive(path) as earlier:  # unless absent or damaged
        return _holds_a_site(earlier, holdings)
    return False


def _frames(run: Run, spill: SpillFile) -> Iterator[Frame]:
    store, holdings = run.store, all_holdings(run.store)
    first = take_checkpoint(store)
    # Wait out transactions in flight, so that no checkpoint splits a change from its queued work.
    time.sleep(store.table.transaction_seconds)
    yield from framed(chain(_scanned(store, holdings, spill), _readers(store, holdings, spill)))
    time.sleep(store.table.transaction_seconds)
    last = take_checkpoint(store)
    changed = changed_between(store, first, last)

    yield from framed(index_items(store, last.manifest))
    yield from framed(store.numbers.items(last.numbered))
    yield from (Blob(name, store.blobs.get(name)) for name in last.blobs())
    entries = list(last.entries)
    yield from framed(_reread(run, last, changed, spill, entries))
    # List blobs after the items: a blob is written before its item, so none referred to is missed.
    folders = tuple(f"{folder}/" for folder in holdings.parts("blobs", Backup.COPY))
    for name in store.blobs.names() if folders else ():
        if name.startswith(folders):
            with suppress(MissingBlobError):  # deleted since it was listed
                yield Blob(name, store.blobs.get(name))

    # Restore the heads, then the queues. Score's is first, so imports are scored before adapt runs.
    entries.sort(key=lambda entry: (entry.work is not Work.SCORE, entry.key))
    work = ((put.key, put.item) for put in map(Entry.put, entries))
    state = dict(spill.rows(Backup.WITH_HEADS.name)) | last.items
    yield from framed(chain(state.items(), work, spill.rows(Backup.LAST.name)), live=True)


def _scanned(store: Store, holdings: Holdings, spill: SpillFile) -> Iterator[Row]:
    for key, item in store.table.scan():
        backup = holdings.backup_of(key)
        if backup is Backup.WITH_HEADS or backup is Backup.LAST:
            spill.add(backup.name, key, item)
        elif backup in (Backup.COPY, Backup.WITH_ARTICLE) and not is_readers_key(key):
            yield key, item


def _readers(store: Store, holdings: Holdings, spill: SpillFile) -> Iterator[Row]:
    """Reads readers' items by account, so no account lacks its password and no item is orphaned."""
    for account, stored in store.table.query(ACCOUNTS):
        items = list(store.table.query(reader_key(account.sort, "").partition))
        if store.table.get(account) is None:
            continue  # erased meanwhile
        spill.add(Backup.LAST.name, account, stored)
        for key, item in items:
            if article_id := article_voted_on(key):
                spill.add(article_id, key, item)
            if not isinstance(holdings.backup_of(key), LeftOut):
                yield key, item


def _reread(
    run: Run, last: Checkpoint, changed: Collection[str], spill: SpillFile, entries: list[Entry]
) -> Iterator[Row]:
    """The current items of the changed articles. Appends work for them to `entries`."""
    store, now = run.store, run.clock()
    parts = all_holdings(store).parts("article", Backup.WITH_ARTICLE)
    unscored = set(distinct_ids([entry for entry in last.entries if entry.work is Work.SCORE]))
    for ids in batched(sorted(changed), _ARTICLES_AT_ONCE):
        articles = store.articles.get_many(ids)
        arrivals = store.articles.arrivals(sorted(articles.keys() - unscored))
        items = store.table.get_many(starmap(article_key, product(articles, parts)))
        yield from items.items()
        for article_id, article in articles.items():
            card = items[article_key(article_id, "card")]
            if "data" not in card:
                raise ConflictError("Retention has run.")
            yield hidden_key(article_id), {} if CARD.from_item(card).hidden else None
            yield recounted_tally(article_id, [vote for _, vote in spill.rows(article_id)])
            if (arrival := arrivals.get(article_id)) and WITHDRAWN not in card:
                if arrival.number > last.numbered:  # given since the checkpoint, so still queued
                    arrival = replace(arrival, number=0)
                puts = store.articles.arrival_writes(article, arrival)
                yield from ((put.key, put.item) for put in puts)
        if arrivals:
            entries += [Entry.of(work, [*arrivals], now) for work in (Work.RELIST, Work.INDEX)]
            entries += to_learn(articles[article_id] for article_id in arrivals)
