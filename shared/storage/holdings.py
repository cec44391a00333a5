"""How a repository declares what it stores. Backup, export, erasure and retention follow that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from shared.core.records import Article
from shared.storage.backends.protocols import Key, Table

# Parts of a reader's export, as JSON's types. Rows that have an "article" get its title listed.
Sections = dict[str, Any]


class Origin(Enum):
    PRECIOUS = auto()  # supplied by people or feeds, and impossible to rebuild
    DERIVED = auto()  # can be rebuilt from what is precious
    TRANSIENT = auto()  # short-lived, and harmless to lose


class Backup(Enum):
    COPY = auto()  # as the scan finds it; the right choice for most items and blobs
    WITH_ARTICLE = auto()  # copied, and read again if its article changes during the scan
    WITH_READER = auto()  # read together with the reader's account
    WITH_HEADS = auto()  # copied, and restored together with the jobs' heads
    LAST = auto()  # copied, and restored when everything else is in place
    CHECKPOINT = auto()  # not scanned: taken from the backup's final checkpoint
    UNPACKED = auto()  # not copied: the bodies in it are saved as items


class LeftOut(NamedTuple):
    reason: str


class Holding(NamedTuple):
    """One kind of item or blob. Erasure deletes every "reader/..." kind, unless it has `erase`."""

    # "PARTITION", "PARTITION/SORT" or "blobs/FOLDER", with each key cut at its first "#".
    kind: str
    origin: Origin
    backup: Backup | LeftOut
    live: bool = False  # it grants access or gives jobs work, so a restore deletes it first
    export: Callable[[str], Sections] | LeftOut | None = None  # takes a reader's id
    erase: Callable[[str, int], None] | None = None  # takes a reader's id and the time
    erased_last: bool = False  # only after the account, as a retry of the erasure needs it
    # The ids of those among the given articles that retention must not delete.
    keeps: Callable[[Sequence[Article]], Iterable[str]] | None = None


def reader_holding(part: str, **handling: Any) -> Holding:
    """Declares a kind of item that a reader supplied, stored in that reader's partition."""
    return Holding(f"reader/{part}", Origin.PRECIOUS, Backup.WITH_READER, **handling)


class Repository(ABC):
    """The base of the repositories that keep their records in the table."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @abstractmethod
    def holdings(self) -> Iterable[Holding]: ...


class Holdings(dict[str, Holding]):
    """Declarations by kind."""

    def of(self, stored: Key | str) -> Holding | None:
        """The declaration that covers an item's key or a blob's name."""
        if isinstance(stored, str):
            return self.get(f"blobs/{stored.partition('/')[0]}")
        partition = partition_kind(stored)
        return self.get(f"{partition}/{stored.sort.partition('#')[0]}") or self.get(partition)

    def backup_of(self, key: Key) -> Backup | LeftOut:
        """An undeclared item is copied, so that an oversight loses nothing."""
        return holding.backup if (holding := self.of(key)) else Backup.COPY

    def parts(self, partition: str, backup: Backup) -> list[str]:
        """What follows "PARTITION/" in each kind that is backed up in the given way."""
        kinds = (kind.partition("/") for kind, holding in self.items() if holding.backup is backup)
        return [part for first, _, part in kinds if first == partition]


def partition_kind(key: Key) -> str:
    return key.partition.partition("#")[0]
