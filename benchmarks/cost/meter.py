"""Counts what each invocation uses, and works out how long it would have lasted on Lambda."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import ceil
from typing import Any

from shared.storage.backends.protocols import Table
from shared.storage.store import Store

# Assumed, as nothing here reaches AWS. In seconds, for a round trip within the region.
ROUND_TRIPS = {
    "table.get": 0.006,
    "table.get_many": 0.012,
    "table.get_fixed": 0.012,
    "table.query": 0.008,
    "table.glance": 0.008,
    "table.write": 0.008,
    "table.write_many": 0.015,
    "table.transact": 0.025,
    "blobs.get": 0.030,
    "blobs.get_ranges": 0.030,
    "blobs.put": 0.060,
    "blobs.delete": 0.030,
    "queue.send": 0.020,
}
REQUESTS_AT_ONCE = 16
S3_BYTES_A_SECOND = 70e6
BOTO3_CPU = 0.001  # for each request
# A Graviton2 core's time relative to the benchmark machine's; the memory that buys a whole core.
SLOWDOWN, WHOLE_CORE_MEGABYTES = 1.5, 1769

# Amounts of what is billed, such as {"write units": 20}.
Used = Counter[str]


class Meter:
    def __init__(self, store: Store) -> None:
        self.used: defaultdict[str, Used] = defaultdict(Used)  # by function
        self.units_by_kind: Counter[str] = Counter()  # write units, by kind of item
        self.units_by_key: Counter[str] = Counter()  # the same by partition key, until cleared
        self.now = Used()  # the invocation under way
        self._store, self._usage = store, store.table.usage
        self._weigh_writes(store.table)

    def new_store(self) -> Store:
        """The same data, as a new process would open it."""
        parts = ("table", "blobs", "queue")
        remotes: list[Any] = [_Remote(self._call, n, getattr(self._store, n)) for n in parts]
        table = remotes[0]
        table.start, table.at_once = self._start, partial(Table.at_once, table)
        return Store(*remotes)

    @contextmanager
    def invocation(self, function: str) -> Iterator[Used]:
        """The caller may add to "waiting" and "cpu", in seconds."""
        usage, self.now = self._usage, Used(invocations=1)
        requests, reads, writes = usage.requests.copy(), usage.read_units, usage.write_units
        started = time.process_time()
        yield self.now
        cpu, requests = time.process_time() - started, usage.requests - requests
        self.now.update(
            {
                "cpu": cpu + BOTO3_CPU * requests.total(),
                "read units": usage.read_units - reads,
                "write units": usage.write_units - writes,
                "S3 writes": requests["PutObject"],
                "S3 reads": requests["GetObject"],
                "SQS requests": requests["SendMessageBatch"],
            }
        )
        self.used[function].update(self.now)

    def _start(self, work: Callable[[], Any]) -> Callable[[], Any]:
        """On AWS the work has a thread, so it waits while its caller does."""
        began = self.now["waiting"]
        outcome = self._store.table.start(work)
        ended, self.now["waiting"] = self.now["waiting"], began

        def result() -> Any:
            self.now["waiting"] = max(self.now["waiting"], ended)
            return outcome()

        return result

    def _call(self, name: str, request: Callable[..., Any], *given: Any, **options: Any) -> Any:
        before = self._usage.requests.total()
        answer = request(*given, **options)
        # A query's pages are fetched as they are needed, and few queries have a second.
        requests = 1 if name == "table.query" else self._usage.requests.total() - before
        size = _blob_bytes(name, given, answer)
        turns = ceil(requests / REQUESTS_AT_ONCE)
        self.now["waiting"] += turns * ROUND_TRIPS.get(name, 0) + size / S3_BYTES_A_SECOND
        return answer

    def _weigh_writes(self, table: Any) -> None:
        billed = table._billed

        def weighed(connection: Any, write: Any, **options: Any) -> Any:
            before, [change] = self._usage.write_units, billed(connection, [write], **options)
            partition, sort = write.key
            kind = partition.partition("#")[0]
            if kind in ("article", "reader"):
                kind += f" {sort.partition('#')[0]}"
            units = self._usage.write_units - before
            self.units_by_kind[partition if kind in ("pending", "job") else kind] += units
            self.units_by_key[partition] += units
            return change

        table._billed = lambda connection, writes, **options: [
            weighed(connection, write, **options) for write in writes
        ]


def gigabyte_seconds(used: Used, megabytes: int) -> float:
    slowdown = SLOWDOWN * max(1, WHOLE_CORE_MEGABYTES / megabytes)
    return (used["waiting"] + used["cpu"] * slowdown) * megabytes / 1024


def _blob_bytes(name: str, given: Sequence[Any], answer: Any) -> int:
    if name == "blobs.get_ranges":
        return sum(map(len, answer.values()))
    return len(answer) if name == "blobs.get" else len(given[1]) if name == "blobs.put" else 0


class _Remote:
    def __init__(self, call: Callable[..., Any], name: str, local: object) -> None:
        self._call, self._name, self._local = call, name, local

    def __getattr__(self, method: str) -> Any:
        request, name = getattr(self._local, method), f"{self._name}.{method}"
        if not callable(request):
            return request
        return lambda *given, **options: self._call(name, request, *given, **options)
