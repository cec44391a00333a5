"""An app's first sync, from Newsvane and from Miniflux by turns, on the same feeds."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks import miniflux
from benchmarks.feeds import publish
from benchmarks.measuring import Newsvane, report
from benchmarks.texts import Text, originals
from shared.core.times import system_clock
from shared.storage.store import open_embedded
from tests.support.apps import App, CapyReader, NetNewsWire, over_http
from tests.support.feed_server import FeedServer


class Server(NamedTuple):
    origin: str
    name: str
    password: str
    cpu_seconds: Callable[[], float]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.app_sync", description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with articles/english.jsonl.gz")
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    parser.add_argument("--teasers", action="store_true", help="in place of full texts")
    given = parser.parse_args()
    miniflux.prepare()
    compare(originals(given.data)[: given.entries], given.repeats, full=not given.teasers)


def compare(texts: Sequence[Text], repeats: int, *, full: bool) -> None:
    with FeedServer() as feed_server, TemporaryDirectory() as folder, miniflux.running() as peer:
        feeds = publish(feed_server, texts, first=0, until=system_clock(), full=full)
        store, newsvane = open_embedded(Path(folder)), Newsvane(Path(folder))
        reader, token = store.readers.add("reader", system_clock())
        store.feeds.add(feeds)
        newsvane("run")
        peer.subscribe(feeds)
        peer.refresh()
        peer.sql("VACUUM ANALYZE")
        with newsvane.serving() as site:
            our_cpu = partial(miniflux.cpu_seconds, psutil.Process(newsvane.server.pid))
            servers = (
                Server(site.origin, reader.name, token, our_cpu),
                Server(peer.origin, miniflux.NAME, miniflux.PASSWORD, peer.cpu_seconds),
            )
            rows = list(_rows(servers, len(texts), repeats))
    title = f"A first sync of {len(texts):,} {'full articles' if full else 'teasers'}"
    report(title, ["", "Newsvane", "Miniflux", "Ratio"], rows)


def _rows(servers: Sequence[Server], entries: int, repeats: int) -> Iterator[tuple[object, ...]]:
    for kind in (CapyReader, NetNewsWire):
        runs = [[_sync(kind, server, entries) for server in servers] for _ in range(repeats)]
        for measure in runs[0][0]:
            ours, theirs = (median(run[side][measure] for run in runs) for side in (0, 1))
            yield f"{kind.__name__}, {measure}", ours, theirs, ours / theirs


def _sync(kind: type[App], server: Server, entries: int) -> dict[str, float]:
    """One request at a time, uncompressed. The app's own parsing is not timed."""
    send, waits, sizes = over_http(server.origin), [], []

    def timed(*request: str, **options: object) -> object:
        started = time.perf_counter()
        response = send(*request, **options)
        waits.append(time.perf_counter() - started)
        sizes.append(len(response.data))
        return response

    before = server.cpu_seconds()
    app = kind(timed, server.name, server.password)
    app.sync(system_clock())
    cpu = server.cpu_seconds() - before
    assert len(app.items) == len(app.unread) == entries, (len(app.items), len(app.unread))
    return {"seconds": sum(waits), "seconds of CPU": cpu, "MB": sum(sizes) / 1e6}


if __name__ == "__main__":
    main()
