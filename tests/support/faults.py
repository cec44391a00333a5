"""A real store whose writes can be interrupted."""

from dataclasses import replace

from shared.storage.backends.protocols import Put
from shared.storage.store import Store, open_embedded

WRITES = {"write", "write_many", "transact", "put", "delete", "send"}


class Killed(BaseException):
    """Like kill -9, nothing in a job catches it."""


class _Watched:
    def __init__(self, target, before_write):
        self._target = target
        self._before_write = before_write

    def __getattr__(self, name):
        attribute = getattr(self._target, name)
        if name not in WRITES:
            return attribute

        def write(*arguments):
            refused = set()
            if name == "write_many" and len(arguments[0]) > 1:
                # A batch is not atomic, so it can be interrupted halfway too.
                half = len(arguments[0]) // 2
                self._before_write()
                refused, arguments = attribute(arguments[0][half:]), [arguments[0][:half]]
            self._before_write()
            result = attribute(*arguments)
            return result | refused if refused else result

        return write


def interrupted(store, at_write, interruption):
    """A store on the same data that calls the interruption just before the numbered write."""
    seen = 0

    def before_write():
        nonlocal seen
        seen += 1
        if seen == at_write:
            interruption()

    return Store(
        *(_Watched(part, before_write) for part in (store.table, store.blobs, store.queue))
    )


def die():
    raise Killed


def copy_of(run, folder):
    store = open_embedded(folder)
    store.table.write_many([Put(key, item) for key, item in run.store.table.scan()])
    for name in run.store.blobs.names():
        store.blobs.put(name, run.store.blobs.get(name))
    return replace(run, store=store)
