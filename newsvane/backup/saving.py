"""Copies a store that is in use, without blocking its readers or jobs.

A scan is not a snapshot, so it runs between two checkpoints, and the jobs' state is saved from the
second. Articles that changed between the two are read again, recounted and queued for the jobs.
"""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, product, starmap
from pathlib import Path

from msgspec import Raw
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
from newsvane.backup.unpacking import Unpacker
from shared.core.batches import batched
from shared.core.errors import (
    ConflictError,
    DamagedError,
    InvalidInputError,
    MissingBlobError,
    StorageError,
)
from shared.runtime.jobs import Counts, Run
from shared.services.damage import find_damage
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key
from shared.storage.content.articles import (
    CARD,
    WITHDRAWN,
    article_key,
    hidden_key,
    timeline,
    timeline_keys,
)
from shared.storage.content.votes import article_voted_on, recounted_tally
from shared.storage.holdings import Backup, Holdings, LeftOut, Origin, partition_kind
from shared.storage.jobs.pending import (
    ChangeType,
    Entry,
    Work,
    after_change,
    distinct_ids,
    to_learn,
)
from shared.storage.readers.keys import ACCOUNTS, is_readers_key, reader_key
from shared.storage.store import Store

logger = logging.getLogger(__name__)

_ATTEMPTS = 3
_ARTICLES_AT_ONCE = 200
_ANY_RECORD = Codec(Raw, version=255)


def back_up(run: Run, path: Path) -> Counts:
    run.store.restores.check_open()
    # The marks are saved with the heads, so this site and a restored one both rebuild.
    for damage in find_damage(run.store):
        logger.warning("%s is damaged, so it is left out. The jobs rebuild it.", damage.name)
        run.store.heads.mark_damaged(damage.blob, DamagedError("A backup could not read it."))
    for _ in range(_ATTEMPTS):
        with suppress(ConflictError), closing(SpillFile()) as spill:
            counts, unpacker = Counts(), Unpacker(run.store.packs, spill)
            frames = counted(_frames(run, spill, unpacker), counts, run.progress)
            write_archive(path, frames, partial(_approve, run.store, path, unpacker.lost))
            return counts
    raise StorageError(
        "The jobs kept rewriting what was being copied, as they do during a rebuild or a large "
        "import. Back up once that is over."
    )


def _approve(store: Store, path: Path, lost: Collection[Key], draft: Archive) -> None:
    """Refuses a draft that would replace a better backup."""
    store.restores.check_open()  # a restore may have begun to clear it
    holdings = all_holdings(store)
    if damaged := len(lost) + sum(not _is_readable(holdings, *row) for row in _rows(draft)):
        flaw = f"Damaged records that cannot be rebuilt: {damaged:,}."
        logger.warning(flaw)
    elif not shows_a_site(holdings, (key for key, _ in _rows(draft))):
        flaw = "This store has no articles, readers or feeds. Check NEWSVANE_DATA_DIR."
    else:
        return
    if _holds_a_site(path, holdings):
        raise InvalidInputError(f"{path} has been kept. {flaw} To go on, give another file's name.")


def _is_readable(holdings: Holdings, key: Key, item: Item | None) -> bool:
    holding = holdings.of(key)
    if item and "data" in item and holding and holding.origin is Origin.PRECIOUS:
        try:
            _ANY_RECORD.from_item(item)
        except DamagedError:
            return False
    return True


def _holds_a_site(path: Path, holdings: Holdings) -> bool:
    with suppress(InvalidInputError), open_archive(path) as earlier:  # unless absent or damaged
        return shows_a_site(holdings, (key for key, _ in _rows(earlier)))
    return False


def _rows(archive: Archive) -> Iterator[Row]:
    return (row for frame in archive.frames() if isinstance(frame, Items) for row in frame.rows)


def _frames(run: Run, spill: SpillFile, unpacker: Unpacker) -> Iterator[Frame]:
    store, holdings = run.store, all_holdings(run.store)
    first = take_checkpoint(store)
    # Wait out transactions in flight, so that no checkpoint splits a change from its queued work.
    time.sleep(store.table.transaction_seconds)
    timelines: set[str] = set()
    scanned = unpacker.unpacked(_scanned(store, holdings, spill, timelines))
    yield from framed(chain(scanned, _readers(store, holdings, spill)))
    time.sleep(store.table.transaction_seconds)
    last = take_checkpoint(store)
    changed = changed_between(store, first, last)

    yield from framed(index_items(store, last.manifest))
    yield from framed(store.numbers.items(last.numbered))
    yield from framed(store.changes.items(last.amended))
    for name in last.blobs():
        with suppress(DamagedError):
            yield Blob(name, store.heads.content(name))
    entries = list(last.entries)
    yield from framed(unpacker.unpacked(_reread(run, last, changed, spill, timelines, entries)))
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


def _scanned(
    store: Store, holdings: Holdings, spill: SpillFile, timelines: set[str]
) -> Iterator[Row]:
    """Adds the timelines' partitions to `timelines`."""
    for key, item in store.table.scan():
        if partition_kind(key) == timeline(None):
            timelines.add(key.partition)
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
    run: Run,
    last: Checkpoint,
    changed: Collection[str],
    spill: SpillFile,
    timelines: set[str],
    entries: list[Entry],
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
                if article.is_moved:  # the scan may have found it in another category
                    whole, own = timeline_keys(article)
                    others = sorted(timelines - {whole.partition, own.partition})
                    yield from ((Key(other, own.sort), None) for other in others)
        if arrivals:
            # A card that was just read may be newer than the checkpoint's change log.
            entries += after_change([*arrivals], ChangeType.UPDATED, now)
            entries += to_learn(articles[article_id] for article_id in arrivals)
