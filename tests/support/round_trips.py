"""Counts the round trips that a request waits for in turn, as the AWS back end would make them.

Work that AWS would put on a thread runs as a greenlet, which stops at each storage call. When all
have stopped, their calls are made: that is one round trip. So the count is the same in every run.
"""

from collections import deque
from contextvars import copy_context
from typing import NamedTuple

from greenlet import getcurrent, greenlet

from shared.storage.backends.embedded.blobs import FolderBlobs
from shared.storage.backends.embedded.database import Database
from shared.storage.backends.embedded.queue import SqliteQueue
from shared.storage.backends.embedded.table import SqliteTable
from shared.storage.backends.protocols import Key
from shared.storage.backends.usage import Usage
from shared.storage.store import Store

# Each is one round trip on AWS, which sends the parts of a large batch together.
_TABLE_CALLS = "_get", "_get_many", "_page", "_write", "_write_many", "_transact"
_BLOB_CALLS = "get", "get_ranges", "put", "delete"


class Trace(NamedTuple):
    result: object
    rounds: list[list[str]]  # the calls that were made together, in each round trip
    read_units: float
    write_units: int


class _Task(greenlet):
    def __init__(self, work, scheduler):
        super().__init__(parent=scheduler)
        self.gr_context, self._work = copy_context(), work
        self.waiters, self.value, self.error = [], None, None

    def run(self):
        try:
            self.value = self._work()
        except Exception as error:  # noqa: BLE001 - whoever asks for the result gets it
            self.error = error

    def result(self):
        if not self.dead:
            self.waiters.append(getcurrent())
            self.parent.switch()
        if self.error:
            raise self.error
        return self.value


class DistantStore(Store):
    """A folder's store, as a new process would open it. Use it only within `trace`."""

    def __init__(self, folder):
        database, usage = Database(folder / "newsvane.db"), Usage()
        table, blobs = SqliteTable(database, usage), FolderBlobs(folder / "blobs", usage)
        queue = SqliteQueue(database, usage)
        calls = {table: _TABLE_CALLS, blobs: _BLOB_CALLS, queue: ("send",)}
        for part, names in calls.items():
            for name in names:
                setattr(part, name, self._distant(name.lstrip("_"), getattr(part, name)))
        table.start = self._start
        super().__init__(table, blobs, queue)
        self._ready, self._calling, self._scheduler = deque(), {}, None

    def trace(self, work):
        usage, self._scheduler, rounds = self.table.usage, getcurrent(), []
        reads, writes, result = usage.read_units, usage.write_units, self._start(work)
        while self._ready:
            task = self._ready.popleft()
            task.switch()
            if task.dead:
                self._ready += task.waiters
            if self._calling and not self._ready:
                rounds.append([*self._calling.values()])
                self._ready += self._calling
                self._calling = {}
        return Trace(result(), rounds, usage.read_units - reads, usage.write_units - writes)

    def _start(self, work):
        self._ready.append(task := _Task(work, self._scheduler))
        return task.result

    def _distant(self, name, call):
        def wait_and_call(subject, *more, **options):
            subject = subject if name != "get_many" else list(subject)
            if subject:
                self._calling[getcurrent()] = f"{name} {_kinds(more[1] if more else subject)}"
                self._scheduler.switch()
            return call(subject, *more, **options)

        return wait_and_call


def _kinds(subject):
    """What a call is about, without ids: "article/tally"."""
    if isinstance(subject, list | dict):
        return ",".join(dict.fromkeys(map(_kinds, subject)))
    key = getattr(subject, "key", subject)
    parts = key if isinstance(key, Key | tuple) else [key]
    return "/".join(part.partition("#")[0][:16] for part in parts)
