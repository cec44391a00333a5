"""A fault injector: interleaves actors on one real store and makes their calls fail, by seed.

An actor can lose its turn before and after any call, and inside a batch or a query. So whatever it
has read may be out of date when it uses it, which is all the staleness that consistent reads allow.
"""

import random
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from greenlet import getcurrent, greenlet

from shared.core.errors import StorageError
from shared.core.times import HOUR
from shared.storage.store import Store
from tests.support.faults import WRITES, Killed

FAULTS = ("fails", "times out after succeeding", "repeats", "is the last")

# Extra chance that a write is sent twice. That ends no run, so it can be frequent.
_MORE_REPEATS = 0.08

_ROOT = Path(__file__).parents[2]
_PROTOCOLS = {
    "table": (
        "get",
        "get_many",
        "get_fixed",
        "query",
        "glance",
        "write",
        "write_many",
        "transact",
        "expire",
        "scan",
    ),
    "blobs": ("get", "get_ranges", "put", "delete", "names"),
    "queue": ("send", "receive", "delete"),
}


class Caller(NamedTuple):
    actor: str
    method: str
    line: str


class Storm:
    def __init__(self, seed, store, clock):
        self.chance = random.Random(seed)
        self.calm = False
        self.disk_is_full = False
        self.trace = []  # the caller and fault of every call
        self.written_late = set()  # blobs and partitions, by actors that began an hour before
        self._clock = clock
        self._fault_rate = self.chance.choice([0.01, 0.03, 0.1])
        self._switch_rate = self.chance.choice([0.03, 0.2, 0.6])
        self._stall_rate = self.chance.choice([0.002, 0.02, 0.06])
        self._calls = Counter()
        self._awake, self._asleep = [], []
        self.store = Store(*(_Faulty(self, getattr(store, name), name) for name in _PROTOCOLS))

    def start(self, name, work):
        def act():
            with suppress(StorageError, Killed):
                work()

        actor = greenlet(act)
        actor.name, actor.began = name, self._clock()
        self._awake.append(actor)

    def run(self):
        """Runs until each actor has ended or stalled. Those that stalled earlier may resume."""
        sleepers, self._asleep = self._asleep, []
        for actor in sleepers:
            (self._awake if self.calm or self.chance.random() < 0.5 else self._asleep).append(actor)
        while self._awake:
            actor = self._awake.pop(self.chance.randrange(len(self._awake)))
            stalls = actor.switch()
            if not actor.dead:
                (self._asleep if stalls else self._awake).append(actor)

    def finish(self):
        """Runs until every actor has ended."""
        while self._awake or self._asleep:
            self.run()

    def has_actor(self, name):
        return any(actor.name == name for actor in (*self._awake, *self._asleep))

    def pause(self, *, stall=False):
        """An actor that stalls resumes in a later round, which may be a day later."""
        if self.is_injecting and (stall or self.chance.random() < self._switch_rate):
            getcurrent().parent.switch(stall)

    @property
    def is_injecting(self):
        return not self.calm and getcurrent().parent is not None

    def call(self, request, caller):
        self._calls[caller] += 1
        self.pause(stall=self.chance.random() < self._stall_rate / self._calls[caller] ** 0.5)
        # A call site's first calls fail most often, so that rarely used ones get faults too.
        rate = self._fault_rate / 4 + 3 * self._fault_rate / self._calls[caller]
        fault = self.chance.choice(FAULTS) if self.chance.random() < rate else None
        if not fault and caller.method in WRITES and self.chance.random() < _MORE_REPEATS:
            fault = "repeats"
        if self.disk_is_full and caller.method in WRITES - {"delete"}:
            fault = "fails"
        self.trace.append((caller, fault))
        if fault == "fails":
            raise StorageError("The call failed.")
        answer = request()
        self.pause()
        if fault == "times out after succeeding":
            raise StorageError("The call timed out.")
        if fault == "is the last":
            raise Killed
        return request() if fault == "repeats" else answer

    def note_writes(self, name, target=None):
        if self._clock() - getcurrent().began >= HOUR:
            if name == "put":
                self.written_late.add(target)
            elif name == "write_many":
                self.written_late.update(write.key.partition for write in target)

    def pieces(self, batch):
        """A batch is not atomic, and its parts land in any order."""
        batch = list(batch)
        self.chance.shuffle(batch)
        cuts = sorted(self.chance.randint(0, len(batch)) for _ in range(2))
        parts = (batch[: cuts[0]], batch[cuts[0] : cuts[1]], batch[cuts[1] :])
        return [part for part in parts if part]


class _Faulty:
    def __init__(self, storm, real, protocol):
        self._storm, self._real, self._protocol = storm, real, protocol

    def __getattr__(self, name):
        request = getattr(self._real, name)
        if name not in _PROTOCOLS[self._protocol] or not self._storm.is_injecting:
            return request
        caller = Caller(getcurrent().name, name, _line_of(sys._getframe(1)))

        def send(*arguments, **options):
            self._storm.note_writes(name, *arguments[:1])
            answer = request(*arguments, **options)
            return list(answer) if name in ("query", "scan", "names") else answer

        def call(*arguments, **options):
            return self._storm.call(partial(send, *arguments, **options), caller)

        if split := _IN_PARTS.get(name):
            return lambda *arguments, **options: split(self._storm, call, *arguments, **options)
        return call


def _line_of(frame):
    return f"{frame.f_code.co_filename.removeprefix(f'{_ROOT}/')}:{frame.f_lineno}"


def _get_many(storm, call, keys):
    keys, found = list(dict.fromkeys(keys)), {}
    for piece in storm.pieces(keys):
        found |= call(piece)
    return {key: found[key] for key in keys if key in found}


def _write_many(storm, call, writes):
    return {key for piece in storm.pieces(writes) for key in call(piece)}


def _delete(storm, call, batch):
    for piece in storm.pieces(batch):
        call(piece)


def _send(storm, call, bodies):
    for piece in storm.pieces(bodies):
        call(piece * storm.chance.choice([1, 1, 2]))


def _query(storm, call, partition, *, first=None, last=None, descending=False, limit=None):
    """A query is no snapshot, so it is read in short pages."""

    def rows():
        bounds, previous = {"first": first, "last": last}, None
        while True:
            wanted = storm.chance.randint(2, 12)
            page = call(partition, **bounds, descending=descending, limit=wanted)
            yield from (row for row in page if row[0] != previous)
            if len(page) < wanted:
                return
            previous = page[-1][0]
            bounds["last" if descending else "first"] = previous.sort

    return islice(rows(), limit)


_IN_PARTS = {
    "get_many": _get_many,
    "get_fixed": _get_many,
    "write_many": _write_many,
    "delete": _delete,
    "send": _send,
    "query": _query,
}
