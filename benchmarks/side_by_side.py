"""Newsvane and `reader` on the same feeds: import and index, refresh, and search."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.feeds import publish
from benchmarks.measuring import Newsvane, cost_of, environment, milliseconds, p50_and_p99, report
from benchmarks.routes import Connection
from benchmarks.texts import Text, queries
from shared.core.times import system_clock
from shared.runtime.jobs import ARTICLES_INDEXED, FEEDS_POLLED
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_embedded
from tests.support.feed_server import FeedServer

# `make bench` sets it up.
PEER = Path(__file__).parents[1] / ".venv-peer/bin/python", Path(__file__).with_name("peer.py")
_QUERIES = 200


def compare(texts: Sequence[Text], repeats: int) -> None:
    rows = []
    with FeedServer() as server, TemporaryDirectory() as scratch:
        feeds = publish(server, texts[:1], first=0, until=system_clock())
        _take_in(feeds, 1, Path(scratch, "to compile bytecode"))
        for kind, full in (("teasers", False), ("full texts", True)):
            feeds = publish(server, texts, first=0, until=system_clock(), full=full)
            folders = [Path(scratch, f"{kind} {number}") for number in range(repeats)]
            runs = [_take_in(feeds, len(texts), folder) for folder in folders]
            for measure in runs[0]:
                ours, theirs = map(median, zip(*(run[measure] for run in runs), strict=True))
                rows.append((f"{measure}, {kind}", ours, theirs, ours / theirs))
        ours, theirs = map(p50_and_p99, zip(*_search(texts, folders[-1]), strict=True))
        for name, our_ms, their_ms in zip(("p50", "p99"), ours, theirs, strict=True):
            rows.append((f"Search, ms at {name}", our_ms, their_ms, our_ms / their_ms))
    report(f"Side by side, on {len(texts):,} articles", ["", "Newsvane", "reader", "Ratio"], rows)


def _take_in(
    feeds: Sequence[Subscription], entries: int, folder: Path
) -> dict[str, tuple[float, float]]:
    """Whole commands, by turns. The feed server is in this process, and so is not counted."""
    store, newsvane, peer = open_embedded(folder), Newsvane(folder), [*PEER, folder / "reader.db"]
    store.feeds.add(feeds)
    subprocess.run([*peer, "subscribe", *(feed.url for feed in feeds)], check=True)

    imported = newsvane.cost("run"), cost_of([*peer, "import"], environment())
    assert store.runs.last_successes()["search"].counts[ARTICLES_INDEXED] == entries
    assert int(subprocess.check_output([*peer, "count"])) == entries
    refreshed = (
        newsvane.cost("run", "aggregate", "--force"),
        cost_of([*peer, "refresh"], environment()),
    )
    assert store.runs.last_successes()["aggregate"].counts == {FEEDS_POLLED: len(feeds)}
    return {
        "Import, ms of CPU an entry": tuple(1000 * run.cpu_seconds / entries for run in imported),
        "Import, peak MB": tuple(run.megabytes for run in imported),
        "Refresh, ms of CPU an entry": tuple(1000 * run.cpu_seconds / entries for run in refreshed),
    }


def _search(texts: Sequence[Text], folder: Path) -> Iterator[tuple[float, float]]:
    """The top 20 with snippets, by turns: Newsvane over HTTP, and `reader` in process.

    `reader` matches all of the words, as it does by default. Any of them would take it far longer.
    """
    command = [*PEER, folder / "reader.db", "search"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with Newsvane(folder).serving() as site, subprocess.Popen(command, **pipes) as peer:
        connection = Connection(site.origin)
        for query, _ in queries(texts)[:_QUERIES]:
            print(query, file=peer.stdin, flush=True)
            peers_time = float(peer.stdout.readline())
            yield milliseconds(connection.search, query), peers_time
