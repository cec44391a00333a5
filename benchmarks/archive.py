"""Grows a community's store with the real jobs on a simulated clock, and measures their cost."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from itertools import islice, pairwise
from pathlib import Path

from benchmarks.feeds import ARTICLES_A_DAY, publish
from benchmarks.measuring import BILLED, against, report
from benchmarks.texts import Text
from benchmarks.workers import Done, workers
from functions.adapt.job import is_due
from shared.core.settings import Settings
from shared.core.times import DAY, system_clock
from shared.runtime.jobs import ARTICLES_ADDED, Run
from shared.storage.store import Store, open_embedded
from tests.support.feed_server import FeedServer

ROUND = 1_000  # articles from one poll to the next
# Two days: two nights of learning, and one of the index's largest merges.
_TIMED = 2 * ARTICLES_A_DAY
_READERS = 20
_VOTES_IN_A_ROUND = 100
# The target for what ten times the archive may cost.
MAX_GROWTH = 1.3
# The target for a job's memory is no growth. Peaks vary by about this much between runs.
_MAX_MEMORY_GROWTH = 1.1


def grow(folder: Path, texts: Iterator[Text], size: int, *, ago: int = 0) -> None:
    """The last articles arrive so many seconds ago."""
    store, began = open_embedded(folder), system_clock() - ago - size * DAY // ARTICLES_A_DAY
    for number in range(_READERS):
        store.readers.add(f"voter {number}", began)
    _take_in(folder, texts, range(size), began)


def time_jobs(folder: Path, size: int, texts: Iterator[Text]) -> dict[str, float]:
    """Over _TIMED more articles. Returns the figures that must not grow."""
    grown_at = open_embedded(folder).runs.last_successes()["aggregate"].started_at
    runs = _take_in(folder, texts, range(size, size + _TIMED), grown_at)
    runs["all"] = [run for of_job in runs.values() for run in of_job]
    rows = {}
    for job, done in runs.items():
        spent = sum((run.spent for run in done), Counter())
        each = (spent[name] / _TIMED for name in ("CPU", *BILLED))
        rows[job] = max(run.megabytes for run in done), *each
    report(
        f"Jobs, for each of the {_TIMED:,} articles after {size:,}",
        ["", "Peak MB", "CPU, ms", *BILLED],
        ((job, *row) for job, row in rows.items()),
    )
    costs = zip(("ms of CPU", *map(str.lower, BILLED)), rows.pop("all")[1:], strict=True)
    return {
        **{f"An article, {name}": cost for name, cost in costs},
        **{f"{job}, peak MB": row[0] for job, row in rows.items()},
    }


def report_growth(by_size: Mapping[int, Mapping[str, float]]) -> None:
    for (small, before), (large, after) in pairwise(sorted(by_size.items())):
        rows = []
        for name in filter(before.get, after):
            target = _MAX_MEMORY_GROWTH if name.endswith("MB") else MAX_GROWTH
            rows.append((name, *against(after[name], before[name], target)))
        columns = ["", f"{large:,}", f"{small:,}", "Ratio", "Target"]
        report(f"From {small:,} articles to {large:,}", columns, rows)


def _take_in(
    folder: Path, texts: Iterator[Text], numbers: range, now: int
) -> dict[str, list[Done]]:
    """Each job's runs. They overlap, to use two cores."""
    store, rng = open_embedded(folder), random.Random(0)
    times = [now + n * DAY // ARTICLES_A_DAY for n in range(ROUND, len(numbers) + 1, ROUND)]
    with FeedServer() as server, workers(folder) as jobs:
        rounds = (
            publish(server, islice(texts, ROUND), first=first, until=until)
            for first, until in zip(numbers[::ROUND], times, strict=True)
        )
        feeds = next(rounds)
        for now in times:
            store.feeds.add(feeds)
            names = ["search", "notify"]  # they take the round before
            if is_due(Run(store, Settings(data_dir=folder), lambda now=now: now)):
                names.append("adapt")
            running = [jobs[name].start(now) for name in names]
            counts = jobs["aggregate"].run(now, force=True).counts
            assert counts[ARTICLES_ADDED] == ROUND, counts
            running[0].result()  # or it might index a part of this round
            running.append(jobs["score"].start(now))
            feeds = next(rounds, [])
            wait(running)
            vote(store, now, rng, _VOTES_IN_A_ROUND)
        jobs["search"].run(now)
    unsubscribe(store)
    return {name: [run.result() for run in job.runs] for name, job in jobs.items()}


def unsubscribe(store: Store) -> None:
    """Call before the feed server stops, as another program may then take its port."""
    for feed in store.feeds.all():
        store.feeds.pause(feed.id)


def newest_ids(store: Store, count: int) -> list[str]:
    return [article_id for _, article_id in store.articles.newest(None, limit=count)]


def vote(store: Store, now: int, rng: random.Random, votes: int) -> None:
    readers = list(store.readers.all())
    for article in store.articles.get_many(rng.sample(newest_ids(store, ROUND), votes)).values():
        store.votes.cast(rng.choice(readers).id, article, 1, now)
