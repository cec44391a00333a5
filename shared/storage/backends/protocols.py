"""The three things that Newsvane needs from a store. Each offers only what AWS does cheaply.

Every read but get_fixed and glance is strongly consistent, or repeats one of the same request.
Every failure is a StorageError.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple, Protocol, TypeVar

from msgspec import Struct

from shared.storage.backends.usage import Usage

T = TypeVar("T")

Value = str | int | bytes
Item = Mapping[str, Value]
# Attribute values that must hold for a write to happen. None means that the attribute is absent.
Expected = Mapping[str, Value | None]


class Key(NamedTuple):
    partition: str
    sort: str


class Put(Struct, frozen=True, tag=True):
    """Replaces the whole item."""

    key: Key
    item: Item
    expect: Expected = {}


class Update(Struct, frozen=True, tag=True):
    """Adds to counters and sets attributes. It creates the item, and counters start at zero."""

    key: Key
    add: Mapping[str, int] = {}
    set: Item = {}
    expect: Expected = {}


class Delete(Struct, frozen=True, tag=True):
    key: Key
    expect: Expected = {}


Write = Put | Update | Delete


class Table(Protocol):
    """A key-value table modelled on DynamoDB. The attribute names "pk" and "sk" are reserved."""

    usage: Usage
    # For this long after a transaction is sent, a query may see only some of its writes.
    transaction_seconds: float
    # The rate that background writes to one partition key should stay under. None is unlimited.
    writes_a_second_to_a_key: int | None
    # From this many bytes, bodies that arrive together are cheaper in a blob. None means never.
    smallest_pack: int | None

    def request(self, permission: Callable[[], object] = ...) -> AbstractContextManager[None]:
        """Within it, nothing is read twice unless something has been written in between.

        `permission` is called before each write, and at the end. It refuses by raising.
        """

    def aside(self) -> AbstractContextManager[None]:
        """Steps out of the request, to write a cache without forgetting what has been read."""

    def start(self, work: Callable[[], T]) -> Callable[[], T]:
        """Begins work that waits on storage, and returns what gives its result.

        A local table does the work there and then, as a thread would only slow it.
        """

    def at_once(self, *works: Callable[[], T]) -> list[T]:
        """Their results, in the time of the slowest. None is left running, even if one fails."""
        with ExitStack() as running:
            results = [running.callback(self.start(work)) for work in works]
            return [result() for result in results]

    def get(self, key: Key) -> Item | None: ...

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Item]:
        """Reads any number of keys, which may repeat. Absent items are left out."""

    def get_fixed(self, keys: Iterable[Key]) -> dict[Key, Item]:
        """Like get_many at half the price, for items that never change once they are written.

        An item that was only just deleted may still be returned.
        """
        keys = list(keys)
        found = self._get_many(keys, consistent=False)
        # A replica may not have a new item yet.
        return found | self.get_many(key for key in keys if key not in found)

    def _get_many(self, keys: Iterable[Key], *, consistent: bool) -> dict[Key, Item]: ...

    def query(
        self,
        partition: str,
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> Iterator[tuple[Key, Item]]:
        """The items with first <= sort key <= last, in UTF-8 byte order, fetched as needed."""

    def glance(
        self, partition: str, *, sort: str | None = None, limit: int | None = None
    ) -> dict[Key, Item]:
        """A partition's first items, or one, at half price. The last second may not show."""

    def write(self, write: Write) -> Item | None:
        """Returns the new item after an Update. Raises ConflictError."""

    def write_many(self, writes: Sequence[Write]) -> set[Key]:
        """Any number of independent writes to distinct keys, in no promised order.

        Returns the keys whose expectations did not hold.
        """

    def transact(self, writes: Sequence[Write]) -> None:
        """All of the writes, to distinct keys, or none. Raises ConflictError."""

    def expire(self, now: int) -> None:
        """Schedules the deletion of the items whose "expires", a Unix time, is before now.

        They may linger for days, so whoever reads one must check its time too.
        """

    def scan(self) -> Iterator[tuple[Key, Item]]:
        """Every item, in no promised order. For backups only."""


class Blobs(Protocol):
    """An object store. Names are paths of ASCII letters, digits, dashes, dots and slashes."""

    usage: Usage

    def get(self, name: str) -> bytes:
        """Raises MissingBlobError."""

    def get_ranges(self, ranges: Mapping[str, range]) -> dict[str, bytes]:
        """As much as each blob has of a range of bytes, all at once. Absent blobs are left out."""

    def put(self, name: str, content: bytes) -> None: ...

    def delete(self, names: Iterable[str]) -> None:
        """Absent names are ignored."""

    def names(self) -> Iterator[str]:
        """Every name. For backups only."""


class Message(NamedTuple):
    body: str
    receipt: str


class Queue(Protocol):
    """Delivers each message at least once, in no promised order."""

    usage: Usage

    def send(self, bodies: Sequence[str]) -> None: ...

    def receive(self, *, hide_for: int) -> list[Message]:
        """Up to ten messages, which come back after hide_for seconds unless they are deleted."""

    def delete(self, messages: Sequence[Message]) -> None: ...
