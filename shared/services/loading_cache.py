"""A process's cache of what it loads from storage."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Generic, TypeVar

from shared.storage.backends.protocols import Table

K = TypeVar("K")
T = TypeVar("T")


class LoadingCache(Generic[K, T]):
    """Like lru_cache, but those who ask while a value is being loaded share that one load."""

    def __init__(self, table: Table, load: Callable[[K], T], size: int) -> None:
        self._table, self._load, self._size = table, load, size
        self._lock = Lock()
        self._loads: OrderedDict[K, Callable[[], T]] = OrderedDict()

    def __call__(self, key: K) -> T:
        with self._lock:
            result = self._loads.get(key) or self._table.start(partial(self._load, key))
            self._loads[key] = result
            self._loads.move_to_end(key)
        try:
            return result()
        except Exception:
            with self._lock:
                self._loads.pop(key, None)
            raise
        finally:
            # Only now, so that a load that fails pushes nothing out.
            with self._lock:
                while len(self._loads) > self._size:
                    self._loads.popitem(last=False)
