"""Times the routes of a real `newsvane serve`: alone, and with 8 connections while the jobs run."""

import http.client
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from threading import Event
from urllib.parse import urlencode, urlsplit

import psutil

from benchmarks.archive import newest_ids, unsubscribe
from benchmarks.feeds import ARTICLES_A_DAY, publish
from benchmarks.measuring import BILLED, Newsvane, counting, milliseconds, p50_and_p99, report
from benchmarks.texts import Text
from functions.api.app import ROUTES
from functions.api.http.calls import Site
from functions.api.http.routing import API_ROOT
from shared.core.settings import Settings
from shared.core.times import system_clock
from shared.models.lists.sorts import Sort
from shared.runtime.jobs import ARTICLES_INDEXED
from shared.storage.store import Store, open_embedded
from tests.support.feed_server import FeedServer
from tests.support.http import serving

_REQUESTS = 100
_CONNECTIONS = 8
# Readers take turns, so that none reaches the rate limit on writes.
_READERS = 20
# These need a code, or a parameter other than an article's id.
_NOT_ASKED = re.compile(r"/register|/reset|{(?!format})(?!(?<=/articles/{)id})")

Request = tuple[str, str, object]  # method, path and JSON body


class Connection:
    """Kept alive, and light enough not to be what is measured."""

    def __init__(self, origin: str, tokens: Sequence[str] = ()) -> None:
        self._http = http.client.HTTPConnection(urlsplit(origin).netloc)
        self._headers = cycle([{"Authorization": f"Bearer {token}"} for token in tokens] or [{}])

    def ask(self, method: str, path: str, body: object = None) -> bytes:
        sent = None if body is None else json.dumps(body).encode()
        self._http.request(method, path, sent, next(self._headers))
        response = self._http.getresponse()
        answer = response.read()
        assert response.status < http.HTTPStatus.BAD_REQUEST, (method, path, answer[:500])
        return answer

    def search(self, query: str) -> bytes:
        return self.ask("GET", f"{API_ROOT}/search?{urlencode({'q': query})}")


def time_routes(folder: Path, size: int, queries: Sequence[str], only: str) -> None:
    """Those whose names contain `only`. What AWS would bill is counted on a server in process."""
    store = open_embedded(folder)
    tokens = _tokens(store, "visitor")
    every_route = _requests(newest_ids(store, _REQUESTS * 2), queries)
    requests = {name: request for name, request in every_route.items() if only in name}
    rows = []
    with Newsvane(folder).serving() as real, serving(Site(store, Settings(data_dir=folder))) as own:
        timed, counted = Connection(real.origin, tokens), Connection(own.origin, tokens)
        time.sleep(2)  # for the scheduler to finish its first tick
        for name, request in requests.items():
            first, *times = (milliseconds(timed.ask, *request(n)) for n in range(_REQUESTS + 1))
            spent: Counter[str] = Counter()
            counted.ask(*request(-1))
            with counting(store, spent):
                for number in range(_READERS):
                    counted.ask(*request(-2 - number))
            billed = (spent[column] / _READERS for column in BILLED)
            rows.append((name, *p50_and_p99(times), first, *billed))
        server = max(psutil.Process().children(), key=psutil.Process.create_time)
        megabytes = server.memory_info().rss / 2**20
    report(
        f"Routes at {size:,} articles, after which the server holds {megabytes:.0f} MB",
        ["", "p50, ms", "p99, ms", "First, ms", *BILLED],
        rows,
    )


def load(folder: Path, size: int, texts: Iterator[Text]) -> None:
    """Asks for lists from the server's start until its jobs have taken in a day's articles."""
    store, done = open_embedded(folder), Event()
    tokens = _tokens(store, "concurrent")

    def keep_asking(origin: str) -> list[float]:
        connection, times = Connection(origin, tokens), []
        while not done.is_set():
            times.append(milliseconds(connection.ask, "GET", f"{API_ROOT}/articles"))
        return times

    with FeedServer() as server:
        news = islice(texts, ARTICLES_A_DAY)
        store.feeds.add(publish(server, news, first=size, until=system_clock()))
        last_indexing = store.runs.last_successes()["search"]
        with Newsvane(folder).serving() as site, ThreadPoolExecutor(_CONNECTIONS) as threads:
            started = time.perf_counter()
            asking = [threads.submit(keep_asking, site.origin) for _ in range(_CONNECTIONS)]
            try:
                while store.runs.last_successes()["search"] == last_indexing:
                    time.sleep(0.1)
            finally:
                done.set()
            times = [elapsed for connection in asking for elapsed in connection.result()]
            seconds = time.perf_counter() - started
        unsubscribe(store)
    indexed = store.runs.last_successes()["search"].counts.get(ARTICLES_INDEXED, 0)
    report(
        f"Lists at {size:,} articles, over {_CONNECTIONS} connections while the jobs run",
        ["Requests a second", "p50, ms", "p99, ms", "Seconds", "Articles taken in"],
        [(len(times) / seconds, *p50_and_p99(times), seconds, indexed)],
    )


def _tokens(store: Store, name: str) -> list[str]:
    """Administrators', so that they open every page."""
    now = system_clock()
    return [store.readers.add(f"{name} {n}", now, admin=True)[1] for n in range(_READERS)]


def _requests(ids: Sequence[str], queries: Sequence[str]) -> dict[str, Callable[[int], Request]]:
    """By name, a route's nth request. Writes come first, so that readers have a history."""

    def get(template: str) -> Callable[[int], Request]:
        path = template.replace("{format}", "atom")
        searches = path.removesuffix(".atom").endswith("/search")
        return lambda n: (
            "GET",
            path.format(id=ids[n]) + (f"?{urlencode({'q': queries[n]})}" if searches else ""),
            None,
        )

    def events(n: int) -> Request:
        page = [ids[n - place] for place in range(20)]
        seen = [{"id": f"{n} {id_}", "article": id_, "kind": "seen"} for id_ in page]
        opened = {"id": f"{n}", "article": ids[n], "kind": "open"}
        return "POST", f"{API_ROOT}/events", {"events": [*seen, opened]}

    def vote(method: str, body: object) -> Callable[[int], Request]:
        return lambda n: (method, f"{API_ROOT}/articles/{ids[n]}/vote", body)

    def predict(n: int) -> Request:
        return "POST", f"{API_ROOT}/predict", {"title": queries[n]}

    paths = (route.path for route in ROUTES if route.method == "GET")
    readable = [path for path in paths if not _NOT_ASKED.search(path)]
    lists = [f"{API_ROOT}/articles?sort={sort}" for sort in Sort]
    return {
        f"PUT {API_ROOT}/articles/{{id}}/vote": vote("PUT", {"value": 1}),
        f"DELETE {API_ROOT}/articles/{{id}}/vote": vote("DELETE", None),
        f"POST {API_ROOT}/events": events,
        f"POST {API_ROOT}/predict": predict,
        **{f"GET {path}": get(path) for path in (*lists, *readable)},
    }
