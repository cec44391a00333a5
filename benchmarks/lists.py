"""Times the lists and syncing of a real `newsvane serve`: alone, and while the jobs run."""

import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import psutil
from pyroaring import BitMap

from benchmarks.archive import newest_ids, unsubscribe
from benchmarks.connection import Connection
from benchmarks.feeds import ARTICLES_A_DAY, CATEGORIES, publish
from benchmarks.measuring import Newsvane, milliseconds, p50_and_p99, report
from benchmarks.texts import Text
from functions.api.http.routing import API_ROOT
from shared.core.times import system_clock
from shared.models.reader.events import Event as ReaderEvent
from shared.models.reader.events import Kind
from shared.models.reader.marks import Change
from shared.runtime.jobs import ARTICLES_INDEXED
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.storage.store import Store, open_embedded
from tests.support.feed_server import FeedServer

_REQUESTS = 40
_CONNECTIONS = 8
_READERS = 2
_LIKED = 30
_MAX_FIRST_MS = 400
_EMPTY_BYTES = 300
START_SECONDS = 3  # for the server to warm up, and its jobs to finish their first tick
_APP = "/reader/api/0"
_UNREAD_STREAM = "s=user/-/state/com.google/reading-list&xt=user/-/state/com.google/read"
# These must not slow down as the archive grows.
_LISTS = {
    "Hot": f"{API_ROOT}/articles",
    "New": f"{API_ROOT}/articles?sort=new",
    "Unread": f"{API_ROOT}/articles?sort=new&unread=true",
    "Unread of a category": f"{API_ROOT}/articles?sort=new&unread=true&category={CATEGORIES[0]}",
    "Unread counts": f"{API_ROOT}/me/unread",
    "For you": f"{API_ROOT}/me/for-you",
    "History": f"{API_ROOT}/me/history",
    "Front page": "/",
    "For you, the page": "/for-you",
    "Atom feed": f"{API_ROOT}/feeds/articles.atom",
    "Sync: 100 changes": f"{API_ROOT}/changes?limit=100",
    "Sync: 400 unread ids": f"{_APP}/stream/items/ids?{_UNREAD_STREAM}&n=400",
    "Sync: 100 unread items": f"{_APP}/stream/contents?{_UNREAD_STREAM}&n=100",
    "Sync: unread counts": f"{_APP}/unread-count",
}


def time_lists(folder: Path, size: int, queries: Sequence[str]) -> dict[str, float]:
    """Returns the medians that must not grow with the archive."""
    store, newsvane = open_embedded(folder), Newsvane(folder)
    tokens = _tokens(store, "visitor")
    paths = {name: [path] * (_REQUESTS + 1) for name, path in _LISTS.items()} | {
        "An article's page": [f"/articles/{id_}" for id_ in newest_ids(store, _REQUESTS + 1)],
        "Search": [f"{API_ROOT}/search?{urlencode({'q': q})}" for q in queries[: _REQUESTS + 1]],
    }
    newsvane("run")  # or the server's jobs would catch up meanwhile
    rows = {}
    with newsvane.serving() as site:
        connection = Connection.of_readers(site.origin, tokens)
        time.sleep(START_SECONDS)
        for name, asked in paths.items():
            first, *times = (milliseconds(connection.ask, "GET", path) for path in asked)
            if name in _LISTS:
                assert len(connection.ask("GET", asked[0])) > _EMPTY_BYTES, f"{name} is empty."
            verdict = f"{_MAX_FIRST_MS}, {'met' if first < _MAX_FIRST_MS else 'MISSED'}"
            rows[name] = *p50_and_p99(times), first, verdict
        megabytes = psutil.Process(newsvane.server.pid).memory_info().rss / 2**20
    report(
        f"Lists at {size:,} articles, after which the server holds {megabytes:.0f} MB",
        ["ms", "p50", "p99", "First", "Target"],
        ((name, *row) for name, row in rows.items()),
    )
    return {f"{name}, ms": rows[name][0] for name in _LISTS}


def load(folder: Path, size: int, texts: Iterator[Text]) -> None:
    """Asks for lists from the server's start until its jobs have taken in a day's articles."""
    store, done = open_embedded(folder), Event()
    tokens = _tokens(store, "concurrent")

    def keep_asking(origin: str) -> list[float]:
        connection, times = Connection.of_readers(origin, tokens), []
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
    """Of readers who have read half of the archive, and have opened and liked some of the news."""
    now, rng, lists, tokens = system_clock(), random.Random(0), Lists(store), []
    listed = lists.selection(lists.view(None)).streams.listed
    for number in range(_READERS):
        reader, token = store.readers.add(f"{name} {number}", 0)
        read = BitMap(number for number in listed if rng.random() < 0.5)
        store.marks.change(reader.id, [(Change.READ, read)])
        liked = rng.sample(newest_ids(store, 1000), _LIKED)
        events = [ReaderEvent(id_, kind, now) for id_ in liked for kind in (Kind.OPEN, Kind.LIKE)]
        record(store, lists, reader.id, events, now)
        tokens.append(token)
    return tokens
