"""Unread lists, search and marking read over HTTP, from Newsvane and from Miniflux by turns."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from pyroaring import BitMap

from benchmarks import miniflux
from benchmarks.connection import Connection, Request
from benchmarks.feeds import CATEGORIES, publish
from benchmarks.lists import START_SECONDS
from benchmarks.measuring import Newsvane, against, milliseconds, p50_and_p99, report
from benchmarks.texts import Text
from functions.api.http.routing import API_ROOT
from shared.core.batches import batched
from shared.core.times import system_clock
from shared.models.lists.streams import Streams
from shared.models.reader.marks import Change
from shared.storage.snapshots.boards import JOB
from shared.storage.store import Store, open_embedded
from tests.support.feed_server import FeedServer

_TARGET = 0.5
_SEARCH_AIM_MS = 3  # tantivy's, in process
_REQUESTS, _SEARCHES = 100, 200
_FEEDS = 6  # that are marked read, which takes Miniflux about a second each
_PAGE = 20
_NEWEST_UNREAD = f"status=unread&order=published_at&direction=desc&limit={_PAGE}"
# Readers take turns, so that none reaches the limit on writes.
_READERS = 5


class Race(NamedTuple):
    name: str
    ours: Sequence[Request]
    theirs: Sequence[Request]


def compare(folder: Path, size: int, texts: Sequence[Text], queries: Sequence[str]) -> None:
    """The folder holds an archive grown from the texts. On each side, half of it has been read."""
    store = open_embedded(folder)
    streams = store.streams.current(store.heads.read(JOB))
    with miniflux.running() as peer:
        fill(peer, texts, size, feeds=len(streams.feeds))
        race(store, folder, peer, queries)


def fill(peer: miniflux.Miniflux, texts: Sequence[Text], size: int, *, feeds: int) -> None:
    """Miniflux polls the texts. Copies of them, each older than the last, make up the size."""
    texts = texts[:size]
    index = peer.sql("SELECT indexdef FROM pg_indexes WHERE indexname = 'document_vectors_idx'")
    peer.sql("DROP INDEX document_vectors_idx")  # it is much quicker to build at the end
    with FeedServer() as server:
        peer.subscribe(publish(server, texts, first=0, until=system_clock()))
        peer.refresh()
    same = "user_id, feed_id, title, url, author, content, document_vectors, reading_time"
    peer.sql(f"""
        SET maintenance_work_mem = '512MB';
        INSERT INTO entries ({same}, hash, published_at, changed_at, status)
        SELECT {same.replace("feed_id", f"(SELECT min(id) FROM feeds) + feed_id % {feeds}")},
            hash || copy, published_at - copy * interval '2 days', changed_at,
            CASE WHEN random() < 0.5 THEN 'read' ELSE 'unread' END::entry_status
        FROM entries, generate_series(0, {-(-size // len(texts)) - 1}) AS copy
        ORDER BY copy DESC, published_at LIMIT {size};
        DELETE FROM entries WHERE id IN (SELECT id FROM entries ORDER BY id LIMIT {len(texts)});
        DELETE FROM feeds WHERE NOT EXISTS (SELECT FROM entries WHERE feed_id = feeds.id);
        {index}
    """)
    peer.sql("VACUUM ANALYZE")
    peer.sql("CHECKPOINT")
    assert peer.count() == size, peer.count()


def race(store: Store, folder: Path, peer: miniflux.Miniflux, queries: Sequence[str]) -> None:
    streams, rng = store.streams.current(store.heads.read(JOB)), random.Random(0)
    read = BitMap(number for number in streams.listed if rng.random() < 0.5)
    readers = [store.readers.add(f"racer {n}", 0) for n in range(_READERS)]
    for reader, _ in readers:
        store.marks.change(reader.id, [(Change.READ, read)])
    unread = [entry.id for entry in streams.ordered(streams.listed - read)]
    rows, newsvane = [], Newsvane(folder)
    newsvane("run")  # or the server's jobs would catch up during the race
    with newsvane.serving() as site:
        ours = Connection.of_readers(site.origin, [token for _, token in readers])
        theirs = Connection(peer.origin, [miniflux.API_KEY])
        time.sleep(START_SECONDS)
        peer_folder = Path(peer.sql("SHOW data_directory"))
        server = psutil.Process(newsvane.server.pid)
        for name, *requests in _races(streams, unread, peer, queries):
            _cache_files(folder, peer_folder)
            first, *turns = zip(*requests, strict=True)
            ours.ask(*first[0]), theirs.ask(*first[1])  # these load code and fill caches
            before = sum(server.cpu_times()[:2]), peer.cpu_seconds()
            times = [
                (milliseconds(ours.ask, *our), milliseconds(theirs.ask, *their))
                for our, their in turns
            ]
            after = sum(server.cpu_times()[:2]), peer.cpu_seconds()
            percentiles = zip(*map(p50_and_p99, zip(*times, strict=True)), strict=True)
            for label, pair in zip(("p50", "p99"), percentiles, strict=True):
                rows.append((f"{name}, {label}", *against(*pair, _TARGET)))
            cpu = (1000 * (b - a) / len(turns) for a, b in zip(before, after, strict=True))
            rows.append((f"{name}, mean CPU", *against(*cpu)))
    title = f"Reading {len(streams.listed):,} articles; a search aims for {_SEARCH_AIM_MS} ms"
    report(title, ["ms", "Newsvane", "Miniflux", "Ratio", "Target"], rows)


def _cache_files(*folders: Path) -> None:
    """A system may drop idle files from its page cache, and one side would then race the disk."""
    for folder in folders:
        for path in folder.rglob("*"):
            with suppress(OSError), path.open("rb") as file:  # a folder, or a file that has gone
                while file.read(1 << 20):
                    pass


def _races(
    streams: Streams, unread: Sequence[str], peer: miniflux.Miniflux, queries: Sequence[str]
) -> Iterator[Race]:
    def column(statement: str) -> list[int]:
        return list(map(int, peer.sql(statement).split()))

    def gets(path: str, values: Sequence[object] = ("",), count: int = _REQUESTS) -> list[Request]:
        turns = zip(range(count + 1), cycle(values), strict=False)
        return [("GET", path.format(value), None) for _, value in turns]

    feeds, categories = map(column, ("SELECT id FROM feeds", "SELECT category_id FROM feeds"))
    listed = f"{API_ROOT}/articles?sort=new&unread=true&limit={_PAGE}"
    yield Race("Unread", gets(listed), gets(f"/v1/entries?{_NEWEST_UNREAD}"))
    yield Race(
        "Unread of a category",
        gets(listed + "&category={}", CATEGORIES),
        gets("/v1/categories/{}/entries?" + _NEWEST_UNREAD, categories),
    )
    yield Race(
        "Unread of a feed",
        gets(listed + "&feed={}", [*streams.feeds]),
        gets("/v1/feeds/{}/entries?" + _NEWEST_UNREAD, feeds),
    )
    yield Race("Unread counts", gets(f"{API_ROOT}/me/unread"), gets("/v1/feeds/counters"))
    yield Race(
        "Search",
        gets(f"{API_ROOT}/search?{{}}", [urlencode({"q": query}) for query in queries], _SEARCHES),
        gets(
            "/v1/entries?{}", [urlencode({"search": q, "limit": _PAGE}) for q in queries], _SEARCHES
        ),
    )

    entries = column("SELECT id FROM entries WHERE status = 'unread' ORDER BY published_at DESC")
    pairs = iter(zip(unread, entries, strict=False))
    for name, count in ("Marking one read", 1), (f"Marking {_PAGE} read", _PAGE):
        ours, theirs = list[Request](), list[Request]()
        for _, batch in zip(range(_REQUESTS + 1), batched(pairs, count), strict=False):
            events = [{"id": id_, "article": id_, "kind": "mark_read"} for id_, _ in batch]
            ours.append(("POST", f"{API_ROOT}/events", {"events": events}))
            marked = {"entry_ids": [entry for _, entry in batch], "status": "read"}
            theirs.append(("PUT", "/v1/entries", marked))
        yield Race(name, ours, theirs)
    yield Race(
        "Marking a feed read",
        [("POST", f"{API_ROOT}/me/read", {"feed": feed}) for feed in [*streams.feeds][:_FEEDS]],
        [("PUT", f"/v1/feeds/{feed}/mark-all-as-read", None) for feed in feeds[:_FEEDS]],
    )
