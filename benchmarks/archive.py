"""Grows a community's store with the real jobs on a simulated clock, and measures their cost."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.feeds import ARTICLES_A_DAY, publish
from benchmarks.measuring import BILLED, counting, report
from benchmarks.texts import Text
from functions.adapt.job import adapt, is_due
from functions.aggregate.job import aggregate
from functions.score.job import score
from functions.search.job import index
from newsvane.runner import tune_process_for_jobs
from shared.core.settings import Settings
from shared.core.times import DAY, system_clock
from shared.runtime.jobs import ARTICLES_ADDED, Run, perform
from shared.storage.store import Store, open_embedded
from tests.support.feed_server import FeedServer

ROUND = 1_000  # articles from one poll to the next
_READERS = 20
_VOTES_IN_A_ROUND = 100


def grow(folder: Path, texts: Iterator[Text], size: int) -> None:
    """The last articles arrive now."""
    store, began = open_embedded(folder), system_clock() - size * DAY // ARTICLES_A_DAY
    for number in range(_READERS):
        store.readers.add(f"voter {number}", began)
    _take_in(folder, texts, range(size), began)


def time_jobs(folder: Path, size: int, texts: Iterator[Text]) -> None:
    """Over one more day, and so one night's learning and rescoring."""
    grown_at = open_embedded(folder).runs.last_successes()["aggregate"].started_at
    spent = _take_in(folder, texts, range(size, size + ARTICLES_A_DAY), grown_at)
    spent["All"] = sum(spent.values(), Counter())
    columns = ["CPU", *BILLED]
    report(
        f"Jobs, for each of the {ARTICLES_A_DAY:,} articles after {size:,}",
        ["", "CPU, ms", *BILLED],
        ([job, *(used[name] / ARTICLES_A_DAY for name in columns)] for job, used in spent.items()),
    )


def _take_in(
    folder: Path, texts: Iterator[Text], numbers: range, now: int
) -> dict[str, Counter[str]]:
    """What each job spent."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
    tune_process_for_jobs()
    store, rng = open_embedded(folder), random.Random(0)
    run = Run(store, Settings(data_dir=folder, full_text=False), lambda: now)
    spent: dict[str, Counter[str]] = defaultdict(Counter)
    with FeedServer() as server:
        for first in numbers[::ROUND]:
            now += ROUND * DAY // ARTICLES_A_DAY
            store.feeds.add(publish(server, islice(texts, ROUND), first=first, until=now))
            with counting(store, spent["aggregate"]):
                counts = perform("aggregate", aggregate, replace(run, force=True))
            assert counts[ARTICLES_ADDED] == ROUND, counts
            for name, job in (("adapt", adapt), ("score", score), ("search", index)):
                if job is not adapt or is_due(run):
                    with counting(store, spent[name]):
                        perform(name, job, run)
            _vote(store, now, rng)
    unsubscribe(store)
    return spent


def unsubscribe(store: Store) -> None:
    """Call before the feed server stops, as another program may then take its port."""
    for feed in store.feeds.all():
        store.feeds.remove(feed.id)


def newest_ids(store: Store, count: int) -> list[str]:
    return [article_id for _, article_id in store.articles.newest(None, limit=count)]


def _vote(store: Store, now: int, rng: random.Random) -> None:
    readers = list(store.readers.all())
    articles = store.articles.get_many(rng.sample(newest_ids(store, ROUND), _VOTES_IN_A_ROUND))
    for article in articles.values():
        store.votes.cast(rng.choice(readers).id, article, 1, now)
