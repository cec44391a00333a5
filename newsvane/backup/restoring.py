"""Fills a store from a backup. The site is closed from the first write to the last.

An embedded site that is being replaced stays as it is until its successor is whole. On AWS, the
table is cleared and filled in place. Work under way there finds nothing to do until the live
frames, which come last. Each is written in one transaction with the progress record.
"""

import time
from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path

from newsvane.backup.archive import Archive, Blob, Frame, Items, open_archive
from newsvane.backup.checkpoint import all_holdings, shows_a_site
from newsvane.backup.counts import counted
from newsvane.home import data_folder
from shared.core.batches import batched
from shared.core.errors import AlreadyExistsError, ConflictError, StorageError
from shared.core.settings import Settings
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.embedded.folder import DataFolder
from shared.storage.backends.protocols import Delete, Key
from shared.storage.content.packs import PackList, is_pack, list_writes
from shared.storage.jobs.restores import RESTORE_KEY, Progress
from shared.storage.store import Store, open_embedded, open_store

_UNCLEARED = -1
_DELETES_AT_ONCE = 2000

Report = Callable[[int, int | None], None]


def restore_site(
    settings: Settings, path: Path, *, replace: bool = False, report: Report = lambda *_: None
) -> Counts:
    """Restores the store that the settings name, which may be absent or corrupt."""
    folder = data_folder(settings)
    with open_archive(path) as archive:
        if replace and folder and _has_something_to_lose(folder):
            with folder.replacement() as staging:
                return _fill(Run(open_embedded(staging), settings, progress=report), archive, True)
        return _fill(Run(open_store(settings), settings, progress=report), archive, replace)


def restore_from(run: Run, path: Path, *, replace: bool = False) -> Counts:
    """Restores an open store in place."""
    with open_archive(path) as archive:
        return _fill(run, archive, replace)


def _has_something_to_lose(folder: DataFolder) -> bool:
    try:
        if not folder.holds_store():
            return False
        folder.check()
        return folder.staging.exists() or _has_own_data(open_embedded(folder.path))
    except StorageError:
        return True


def _fill(run: Run, archive: Archive, replace: bool) -> Counts:
    store, counts = run.store, Counts()
    try:
        progress = _begin(store, archive, replace, run.clock())
        for number, frame in enumerate(counted(archive.frames(), counts, run.progress), 1):
            if number > progress.frames:
                progress = _write(store, frame, progress)
        store.table.write(progress.delete())
    except ConflictError:
        raise StorageError("Another restore is writing to this store.") from None
    return counts


def _begin(store: Store, archive: Archive, replace: bool, now: int) -> Progress:
    progress = store.restores.unfinished()
    if replace or progress is None or progress.checksum != archive.checksum:
        if not replace and _has_own_data(store):
            raise AlreadyExistsError(
                "This store already has articles, readers or feeds. "
                "To delete them all and put the backup in their place, add --replace."
            )
        progress = Progress(archive.checksum, _UNCLEARED)
        store.table.write(progress.put())
    if progress.frames != _UNCLEARED:
        return progress
    # Wait for writes in flight, and for every API process to see that the site is closed.
    time.sleep(2 * store.table.transaction_seconds)
    _clear(store, now)
    cleared = progress._replace(frames=0)
    store.table.write(cleared.put(progress))
    return cleared


def _write(store: Store, frame: Frame, before: Progress) -> Progress:
    after = before._replace(frames=before.frames + 1)
    if isinstance(frame, Items) and frame.live:
        store.table.transact([*frame.writes(), after.put(before)])
        return after
    if isinstance(frame, Blob):
        store.blobs.put(frame.name, frame.content)
    else:
        store.table.write_many(frame.writes())
    store.table.write(after.put(before))
    return after


def _has_own_data(store: Store) -> bool:
    return shows_a_site(all_holdings(store), (key for key, _ in store.table.scan()))


def _clear(store: Store, now: int) -> None:
    """Deletes everything, and repeats if a job or a request that was under way has added more.

    Packs are only retired, as point-in-time recovery needs them to undo a mistaken restore.
    """
    holdings = all_holdings(store)
    while True:
        _delete(store, lambda key: bool((holding := holdings.of(key)) and holding.live))
        _delete(store, lambda key: key != RESTORE_KEY)
        for names in batched(store.blobs.names(), _DELETES_AT_ONCE):
            store.blobs.delete(filterfalse(is_pack, names))
            store.table.write_many(list_writes(PackList.RETIRED, filter(is_pack, names), now))
        if not _has_own_data(store):
            return


def _delete(store: Store, matches: Callable[[Key], bool]) -> None:
    for batch in batched((key for key, _ in store.table.scan() if matches(key)), _DELETES_AT_ONCE):
        store.table.write_many([Delete(key) for key in batch])
