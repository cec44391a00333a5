"""The embedded store's folder as a whole: whether it holds a store, is sound, or is replaced."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from shared.core.errors import StorageError
from shared.storage.backends.embedded.blobs import FolderBlobs
from shared.storage.backends.embedded.database import Database, is_corruption, storage_errors
from shared.storage.backends.usage import Usage


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "newsvane.db"
        self.blobs = path / "blobs"
        # Where a restore builds the store that is to replace this one.
        self.staging = path / ".restoring"

    def holds_store(self) -> bool:
        with storage_errors(self.path):
            return self.database.is_file() and self.database.stat().st_size > 0

    def check(self) -> None:
        """Reads every page of the database. Raises StorageError if it is corrupt."""
        Database(self.database).check()

    @contextmanager
    def replacement(self) -> Iterator[Path]:
        """Yields a folder to build a store in. On success, that store takes this one's place."""
        with storage_errors(self.path), self._only_restore():
            try:
                yield self.staging
                self._take_over(DataFolder(self.staging))
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)

    @contextmanager
    def _only_restore(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.path / "restore.lock", timeout=0)) as lock:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise StorageError("Another restore is writing to this store.") from None
            yield

    def _take_over(self, new: "DataFolder") -> None:
        """Both sites' blobs are in place while the database changes, so either site is whole."""
        ours, theirs = FolderBlobs(self.blobs, Usage()), FolderBlobs(new.blobs, Usage())
        old, wanted = set(ours.names()), set(theirs.names())
        try:
            # A blob's name is never reused for other content, so a shared name harms neither site.
            for name in wanted:
                ours.put(name, theirs.get(name))
            self._take_database(new)
        except (StorageError, OSError, sqlite3.Error):
            ours.delete(wanted - old)
            raise
        for name in wanted.difference(ours.names()):  # the old site's sweep ran meanwhile
            ours.put(name, theirs.get(name))
        for name in old - wanted:
            (self.blobs / name).unlink(missing_ok=True)

    def _take_database(self, new: "DataFolder") -> None:
        try:
            # One transaction, so a server that has the file open sees the old site or the new.
            _copy_database(new.database, self.database)
        except sqlite3.Error as error:
            if not is_corruption(error):
                raise
            # SQLite cannot write to the old file, so no server is using it either.
            copy = new.path / "copy.db"
            copy.touch(mode=0o600)
            _copy_database(new.database, copy)
            for suffix in ("-wal", "-shm"):
                Path(f"{self.database}{suffix}").unlink(missing_ok=True)
            copy.replace(self.database)


def _copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as reading, closing(sqlite3.connect(target)) as writing:
        reading.backup(writing)
