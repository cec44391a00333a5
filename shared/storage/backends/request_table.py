"""What both tables do to save a request round trips: until it writes, it reads nothing twice.

So code asks for what it needs where it needs it, and reading ahead is just asking early. Every
write, even a refused one, forgets all that was read, so a retry or a later check reads afresh.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple, TypeVar

from shared.storage.backends.protocols import Item, Key, Table, Write
from shared.storage.backends.usage import Usage

T = TypeVar("T")


class Range(NamedTuple):
    partition: str
    first: str | None
    last: str | None
    descending: bool
    limit: int | None

    def covers(self, key: Key) -> bool:
        is_inside = (self.first or "") <= key.sort and (self.last is None or key.sort <= self.last)
        return key.partition == self.partition and is_inside and self.limit is None


class _Known:
    def __init__(self) -> None:
        # Each key's batch, which may still be on its way.
        self.batches: dict[Key, Callable[[], Mapping[Key, Item]]] = {}
        self.ranges: dict[Range, dict[Key, Item]] = {}  # only those that were read to their end

    def unread(self, keys: Sequence[Key]) -> list[Key]:
        """The keys of which nothing is known. The others are then all in `batches`."""
        partitions = {key.partition for key in keys}
        for span, items in list(self.ranges.items()):
            if span.partition in partitions:
                self.batches |= dict.fromkeys(filter(span.covers, keys), items.copy)
        return [key for key in keys if key not in self.batches]


class _Request:
    def __init__(self, permission: Callable[[], object]) -> None:
        self.permission = permission
        self.known = _Known()


class RequestTable(Table):
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self._request: ContextVar[_Request | None] = ContextVar("request", default=None)

    @contextmanager
    def request(self, permission: Callable[[], object] = lambda: None) -> Iterator[None]:
        if self._request.get():
            yield
            return
        try:
            with self._within(_Request(permission)):
                yield
        finally:
            permission()

    def aside(self) -> AbstractContextManager[None]:
        return self._within(None)

    def get(self, key: Key) -> Item | None:
        def read(_: Sequence[Key]) -> dict[Key, Item]:
            return {} if (item := self._get(key)) is None else {key: item}

        return self._once([key], read).get(key)

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Item]:
        return self._once(list(keys), partial(self._get_many, consistent=True))

    def query(
        self,
        partition: str,
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> Iterator[tuple[Key, Item]]:
        span, request = Range(partition, first, last, descending, limit), self._request.get()
        if not request:
            yield from self._query(span)
        elif span in (known := request.known).ranges:
            yield from known.ranges[span].items()
        else:
            items = {}
            for key, item in self._query(span):
                items[key] = item
                yield key, item
            known.ranges[span] = items

    def glance(
        self, partition: str, *, sort: str | None = None, limit: int | None = None
    ) -> dict[Key, Item]:
        return dict(self._query(Range(partition, sort, sort, False, limit), consistent=False))

    def write(self, write: Write) -> Item | None:
        return self._writing(self._write, write)

    def write_many(self, writes: Sequence[Write]) -> set[Key]:
        return self._writing(self._write_many, writes) if writes else set()

    def transact(self, writes: Sequence[Write]) -> None:
        self._writing(self._transact, writes)

    @contextmanager
    def _within(self, request: _Request | None) -> Iterator[None]:
        token = self._request.set(request)
        try:
            yield
        finally:
            self._request.reset(token)

    def _once(
        self, keys: Sequence[Key], read: Callable[[Sequence[Key]], dict[Key, Item]]
    ) -> dict[Key, Item]:
        if not (request := self._request.get()):
            return read(keys)
        known = request.known
        if unread := known.unread(keys):
            known.batches |= dict.fromkeys(unread, self.start(partial(read, unread)))
        return {key: item for key in keys if (item := known.batches[key]().get(key)) is not None}

    def _writing(self, send: Callable[..., T], writes: Write | Sequence[Write]) -> T:
        if not (request := self._request.get()):
            return send(writes)
        request.permission()
        try:
            return send(writes)
        finally:
            # Replaced and not emptied, as a read that is under way will still add to it.
            request.known = _Known()

    @abstractmethod
    def _get(self, key: Key) -> Item | None: ...

    @abstractmethod
    def _query(self, span: Range, *, consistent: bool = True) -> Iterator[tuple[Key, Item]]: ...

    @abstractmethod
    def _write(self, write: Write) -> Item | None: ...

    @abstractmethod
    def _write_many(self, writes: Sequence[Write]) -> set[Key]: ...

    @abstractmethod
    def _transact(self, writes: Sequence[Write]) -> None: ...
