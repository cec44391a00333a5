"""Runs many requests concurrently, with a lower limit for each site."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from shared.net.links import host_name, site_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

R = TypeVar("R")

MAX_AT_ONCE = 48
# Fewer than the six that a browser opens.
MAX_AT_ONCE_FOR_A_SITE = 4


def domain_of(address: str) -> str:
    """The registrable domain, and any port: the unit that limits on requests apply to."""
    host, site = host_name(address), site_of(address)
    if host.count(".") < 2 or host[-1] in "0123456789]":  # it has no subdomain, or is an IP address
        return site
    return (_public_suffixes().privatesuffix(host) or host) + site.removeprefix(host)


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # imported late, as an idle tick needs none

    # The list's private part would set a platform's blogs apart, though they share its servers.
    return PublicSuffixList(only_icann=True, accept_encoded_idn=False)


class _Task(NamedTuple):
    request: Callable[[], Any]
    then: Callable[[Future[Any]], None]


class RequestPool:
    """Runs requests on worker threads. Callbacks run on the calling thread and may add requests."""

    def __init__(self) -> None:
        self._waiting: defaultdict[str, deque[_Task]] = defaultdict(deque)
        # Each site holds a limited number of slots. A slot is queued in _ready or is in use.
        self._ready: deque[str] = deque()
        self._slots: Counter[str] = Counter()

    def add(
        self,
        site: str,
        request: Callable[[], R],
        then: Callable[[Future[R]], None],
        *,
        first: bool = False,
    ) -> None:
        place = deque.appendleft if first else deque.append
        place(self._waiting[site], _Task(request, then))
        if self._slots[site] < MAX_AT_ONCE_FOR_A_SITE:
            self._slots[site] += 1
            place(self._ready, site)

    def slow_down(self, site: str) -> None:
        """From a callback: gives up its request's slot, unless that is the site's last."""
        if self._slots[site] > 1:
            self._slots[site] -= 1
            self._ready.remove(site)

    def run(
        self, *, stop: Callable[[], bool], meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        """Runs every request or, once `stop()` is true, only finishes those that have started.

        A request keeps its slot until its callback has run, so responses cannot pile up in memory.
        `meanwhile` is called between callbacks, and each second while none is due.
        """
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        running: dict[Future[Any], tuple[str, _Task]] = {}
        with ThreadPoolExecutor(MAX_AT_ONCE, thread_name_prefix="fetch") as threads:
            while True:
                while self._ready and len(running) < MAX_AT_ONCE and not stop():
                    site = self._ready.popleft()
                    if not self._waiting[site]:
                        self._slots[site] -= 1
                        continue
                    task = self._waiting[site].popleft()
                    running[future := threads.submit(task.request)] = site, task
                    future.add_done_callback(ended.put)
                if not running:
                    return
                meanwhile()
                try:
                    site, task = running.pop(future := ended.get(timeout=1))
                except Empty:
                    continue
                # Finish this site before starting another, so that a stop leaves little half done.
                self._ready.appendleft(site)
                task.then(future)
