"""Newsvane, with trained profiles, and Miniflux, with its database, take in the same feeds."""

import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks import miniflux
from benchmarks.archive import ROUND, grow, vote
from benchmarks.feeds import ENTRIES_IN_A_FEED, publish
from benchmarks.measuring import Cost, Newsvane, against, cost_of, report
from benchmarks.texts import Text
from benchmarks.workers import workers
from shared.core.times import DAY, MINUTE, system_clock
from shared.models.kernel import MAX_EXAMPLES
from shared.runtime.jobs import ARTICLES_ADDED, ARTICLES_INDEXED
from shared.storage.store import open_embedded
from tests.support.feed_server import FeedServer

# By kind of article: whether feeds have its full text, and the share of Miniflux's CPU to stay in.
_KINDS = {"teasers": (False, 2 / 3), "full texts": (True, 1 / 2)}
_TICKS = 20
_NEW_IN_A_TICK = 3
# The first ticks load code and models.
_WARMING_TICKS = 2

Figures = dict[str, tuple[float, float]]  # by name, Newsvane's and Miniflux's


def compare(texts: Sequence[Text], repeats: int) -> None:
    """The first texts train the profiles, and the rest are taken in."""
    rows, new = [], texts[ROUND:]
    with TemporaryDirectory() as scratch:
        trained = Path(scratch)
        _train(trained, texts[:ROUND])
        for kind, (full, target) in _KINDS.items():
            runs = [_one_run(trained, new, texts[:ROUND], full) for _ in range(repeats)]
            for place, name in enumerate(runs[0]):
                ours, theirs = map(median, zip(*(run[name] for run in runs), strict=True))
                rows.append((f"{name}, {kind}", *against(ours, theirs, None if place else target)))
    columns = ["", "Newsvane", "Miniflux", "Ratio", "Target"]
    report(f"Taking in {len(new):,} articles with trained profiles", columns, rows)


def _train(folder: Path, texts: Sequence[Text]) -> None:
    """With enough votes to fill the kernel model, so that ranking costs its most."""
    grow(folder, iter(texts), len(texts), ago=2 * DAY)
    store = open_embedded(folder)
    vote(store, system_clock() - 2 * DAY, random.Random(1), MAX_EXAMPLES // 2)
    Newsvane(folder)("run")  # which also compiles the bytecode
    assert store.runs.last_successes()["adapt"].counts["articles learned"] == len(texts)


def _one_run(trained: Path, texts: Sequence[Text], spare: Sequence[Text], full: bool) -> Figures:
    """Whole commands, by turns. The feed server is in this process, and so is not counted."""
    with FeedServer() as server, TemporaryDirectory() as scratch, miniflux.running() as peer:
        folder = shutil.copytree(trained, Path(scratch, "store"))
        store, newsvane = open_embedded(folder), Newsvane(folder)
        feeds = publish(server, texts, first=ROUND, until=system_clock(), full=full)
        store.feeds.add(feeds)
        peer.subscribe(feeds)

        imported = newsvane.cost("run"), _refresh(peer)
        assert store.runs.last_successes()["search"].counts[ARTICLES_INDEXED] == len(texts)
        assert peer.count() == len(texts)

        def add_news(tick: int) -> None:
            shown = spare[tick * _NEW_IN_A_TICK :][:ENTRIES_IN_A_FEED]
            first = ROUND + len(texts) + tick * _NEW_IN_A_TICK
            publish(server, shown, first=first, until=system_clock(), full=full)

        ticks = list(_ticks(folder, peer, feeds[0].url, add_news))[_WARMING_TICKS:]
    return {
        "Import, ms of CPU an article": tuple(1000 * c.cpu_seconds / len(texts) for c in imported),
        "Import, peak MB": tuple(cost.megabytes for cost in imported),
        f"A tick with {_NEW_IN_A_TICK} new articles, ms of CPU": tuple(
            map(mean, zip(*ticks, strict=True))
        ),
    }


def _refresh(peer: miniflux.Miniflux) -> Cost:
    """PostgreSQL's CPU time is included, but not its memory."""
    peer.sql("UPDATE feeds SET next_check_at = now() - interval '1 hour'")
    before = peer.cpu_seconds()
    cost = cost_of(peer.refresh_command, peer.environment)
    return cost._replace(cpu_seconds=cost.cpu_seconds + peer.cpu_seconds() - before)


def _ticks(
    folder: Path, peer: miniflux.Miniflux, url: str, add_news: Callable[[int], None]
) -> Iterator[tuple[float, float]]:
    """Warm processes poll the one feed that has news. Gives each side's milliseconds of CPU."""
    store = open_embedded(folder)
    for feed in store.feeds.all():
        if feed.subscription.url != url:
            store.feeds.remove(feed.id)
    peers_feed = peer.sql(f"SELECT id FROM feeds WHERE feed_url = '{url}'")
    with workers(folder) as jobs:
        for tick in range(_WARMING_TICKS + _TICKS):
            add_news(tick)
            now = system_clock() + tick * MINUTE
            polled = jobs["aggregate"].run(now, force=True)
            assert not tick or polled.counts[ARTICLES_ADDED] == _NEW_IN_A_TICK, polled.counts
            runs = [polled, *(jobs[name].run(now) for name in ("score", "search", "notify"))]
            before = peer.cpu_seconds()
            peer.api("PUT", f"/feeds/{peers_feed}/refresh")
            yield sum(run.spent["CPU"] for run in runs), 1000 * (peer.cpu_seconds() - before)
