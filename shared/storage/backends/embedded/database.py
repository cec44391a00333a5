"""The SQLite file behind the embedded Table and Queue."""

import sqlite3
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from shared.core.errors import NewerFormatError, StorageError

SCHEMA_VERSION = 1
_BUSY_SECONDS = 30

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS items (
        pk TEXT NOT NULL, sk TEXT NOT NULL, expires INTEGER, item BLOB NOT NULL)""",
    "CREATE UNIQUE INDEX IF NOT EXISTS items_by_key ON items (pk, sk)",
    "CREATE INDEX IF NOT EXISTS items_by_expiry ON items (expires) WHERE expires IS NOT NULL",
    """CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL, visible_at INTEGER NOT NULL,
        deliveries INTEGER NOT NULL DEFAULT 0)""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


class Database:
    """A thread-safe connection pool. Other processes may use the file at the same time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A stack, as the connection that was used last has the most useful pages in its cache.
        self._idle: deque[sqlite3.Connection] = deque()
        # SQLite makes a waiting writer sleep and poll; a lock hands over at once.
        self._writer = threading.Lock()
        _make_private(path)
        with self.reading() as connection:
            [(version,)] = connection.execute("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise NewerFormatError(f"{path} was written by a later Newsvane. Upgrade to open it.")
        if version < SCHEMA_VERSION:
            self._create()

    def check(self) -> None:
        """Reads every page, and compares the indexes with their tables."""
        with self.reading() as connection:
            [(verdict,)] = connection.execute("PRAGMA integrity_check(1)")
        if verdict != "ok":
            raise _corrupt(self._path)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except (sqlite3.Error, OSError) as error:
            raise _storage_error(self._path, error) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, rolled back on any exception."""
        with self._writer, self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(
                self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # With WAL, a commit then survives kill -9, and a power cut cannot corrupt the file.
            connection.execute("PRAGMA synchronous = NORMAL")
            return connection

    def _create(self) -> None:
        # Entering WAL mode does not wait for locks, so processes that start together take turns.
        lock = self._path.with_suffix(".lock")
        with storage_errors(lock), closing(sqlite3.connect(lock, timeout=_BUSY_SECONDS)) as turn:
            turn.execute("BEGIN EXCLUSIVE")
            with self.reading() as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            with self.writing() as connection:
                for statement in _SCHEMA:
                    connection.execute(statement)


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise _storage_error(path, error) from error


def is_corruption(error: sqlite3.Error) -> bool:
    name: str = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _storage_error(path: Path, error: sqlite3.Error | OSError) -> StorageError:
    if isinstance(error, OSError):
        return StorageError(f"{path}: {error.strerror}.")
    return _corrupt(path) if is_corruption(error) else StorageError(f"{path}: {error}")


def _corrupt(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged. Put a backup in its place with `newsvane restore FILE --replace`."
    )


def _make_private(path: Path) -> None:
    """The file holds feeds' passwords. SQLite gives the files that it adds the same mode."""
    # An existing file must not be opened here: closing it would drop this process's locks on it.
    with suppress(OSError):
        path.touch(mode=0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # it is absent, or its mode is not ours to change
            Path(f"{path}{suffix}").chmod(0o600)
