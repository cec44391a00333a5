"""Many requests at once, and few to any one site."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")

MAX_AT_ONCE = 48
# Fewer than the six that a browser opens.
MAX_AT_ONCE_FOR_A_SITE = 4


class _Visit(NamedTuple):
    request: Callable[[], Any]
    then: Callable[[Future[Any]], None]


class Visits:
    """Requests run on threads. What follows each runs on the caller's, and may plan more."""

    def __init__(self) -> None:
        self._waiting: defaultdict[str, deque[_Visit]] = defaultdict(deque)
        # A site's turns are either in line or in use, and it has a limited number.
        self._line: deque[str] = deque()
        self._turns: Counter[str] = Counter()

    def plan(
        self,
        site: str,
        request: Callable[[], R],
        then: Callable[[Future[R]], None],
        *,
        first: bool = False,
    ) -> None:
        place = deque.appendleft if first else deque.append
        place(self._waiting[site], _Visit(request, then))
        if self._turns[site] < MAX_AT_ONCE_FOR_A_SITE:
            self._turns[site] += 1
            place(self._line, site)

    def make(self, *, stop: Callable[[], bool]) -> None:
        """Until none is left. Once told to stop, it only sees out those that have started.

        A visit keeps its turn until it has been dealt with, so answers cannot pile up.
        """
        ended: SimpleQueue[tuple[str, _Visit, Future[Any]]] = SimpleQueue()
        running = 0

        def report(site: str, visit: _Visit, future: Future[Any]) -> None:
            ended.put((site, visit, future))

        with ThreadPoolExecutor(MAX_AT_ONCE, thread_name_prefix="fetch") as threads:
            while True:
                while self._line and running < MAX_AT_ONCE and not stop():
                    site = self._line.popleft()
                    if not self._waiting[site]:
                        self._turns[site] -= 1
                        continue
                    visit = self._waiting[site].popleft()
                    threads.submit(visit.request).add_done_callback(partial(report, site, visit))
                    running += 1
                if not running:
                    return
                site, visit, future = ended.get()
                running -= 1
                # A site is seen through before another is begun, so little is ever half done.
                self._line.appendleft(site)
                visit.then(future)
