"""Fills a store from a backup, while its scheduled jobs keep running.

The jobs find no work until the live frames, which come last. Each live frame is written in one
transaction with the progress record, so a resumed restore never requeues work that a job took.
"""

from collections.abc import Callable
from pathlib import Path

from newsvane.backup.archive import Archive, Blob, Frame, Items, open_archive
from newsvane.backup.checkpoint import all_holdings
from newsvane.backup.counts import counted
from shared.core.batches import batched
from shared.core.errors import AlreadyExistsError, ConflictError, StorageError
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Delete, Key
from shared.storage.holdings import Origin, partition_kind
from shared.storage.jobs.restores import RESTORE_KEY, Progress
from shared.storage.store import Store

_UNCLEARED = -1
_DELETES_AT_ONCE = 2000


def restore_from(run: Run, path: Path, *, replace: bool = False) -> Counts:
    store, counts = run.store, Counts()
    with open_archive(path) as archive:
        try:
            progress = _begin(store, archive, replace)
            for number, frame in enumerate(counted(archive.frames(), counts, run.progress), 1):
                if number > progress.frames:
                    progress = _write(store, frame, progress)
            store.table.write(progress.delete())
        except ConflictError:
            raise StorageError("Another restore is writing to this store.") from None
    return counts


def _begin(store: Store, archive: Archive, replace: bool) -> Progress:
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
    _clear(store)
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
    """Whether there are articles, readers or feeds. Jobs on an empty store create none of them."""
    precious = {
        kind.partition("/")[0]
        for kind, holding in all_holdings(store).items()
        if holding.origin is Origin.PRECIOUS
    }
    return any(partition_kind(key) in precious for key, _ in store.table.scan())


def _clear(store: Store) -> None:
    """Deletes everything, and repeats if a job or a request that was under way has added more."""
    holdings = all_holdings(store)
    while True:
        _delete(store, lambda key: bool((holding := holdings.of(key)) and holding.live))
        _delete(store, lambda key: key != RESTORE_KEY)
        for names in batched(store.blobs.names(), _DELETES_AT_ONCE):
            store.blobs.delete(names)
        if not _has_own_data(store):
            return


def _delete(store: Store, matches: Callable[[Key], bool]) -> None:
    for batch in batched((key for key, _ in store.table.scan() if matches(key)), _DELETES_AT_ONCE):
        store.table.write_many([Delete(key) for key in batch])
