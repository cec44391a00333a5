"""Times "for you" and its jobs on a large, generated community, on the embedded store.

Usage: python -m benchmarks.for_you [--readers N] [--events N] [--articles N]
"""

import argparse
import json
import random
import resource
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count, islice
from pathlib import Path

from benchmarks.connection import Connection
from benchmarks.measuring import BILLED, counting, milliseconds, p50_and_p99, report
from benchmarks.meter import peak_megabytes
from benchmarks.texts import generated
from functions.adapt.readers import review_readers
from functions.api.http.calls import Site
from functions.api.http.routing import API_ROOT
from functions.score.interactions import count_events
from functions.score.job import score
from shared.core.records import MAX_SUMMARY_LENGTH, Article, Body, stable_id
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR, system_clock
from shared.models.reader.events import Event, Kind
from shared.models.reader.state import ReaderState
from shared.runtime.jobs import Run
from shared.storage.store import Store, open_embedded
from tests.support.http import serving

_SUBJECTS = 20
# A visit sees a page of 20, opens four and likes one.
_SEEN, _OPENED = 20, 4
_VISIT = _SEEN + _OPENED + 1
_REQUESTS = 300


def generate_articles(number: int, now: int, rng: random.Random) -> list[Article]:
    """Two days' worth, the oldest first."""
    return [
        Article(
            stable_id(str(n)),
            title=title,
            category=f"subject {n % _SUBJECTS}",
            first_seen=now - 2 * DAY + n * 2 * DAY // number,
            source=f"site{rng.randrange(1000)}.example",
            summary=text[:MAX_SUMMARY_LENGTH],
        )
        for n, (title, text) in enumerate(islice(generated(), number))
    ]


def fill(
    store: Store, sizes: argparse.Namespace, now: int, tick: Callable[[int], None]
) -> list[str]:
    """All the events fall on the last day, which is the daily job's worst case."""
    rng = random.Random(0)
    articles = generate_articles(sizes.articles, now, rng)
    store.articles.add((article, Body()) for article in articles)
    score(Run(store, Settings(), lambda: now))
    accounts = [store.readers.add(f"reader {n}", now) for n in range(sizes.readers)]
    by_id, visits = {article.id: article for article in articles}, sizes.events // _VISIT
    states = [ReaderState() for _ in accounts]
    numbers = [count(1) for _ in accounts]
    for visit in range(visits):
        time, reader = now - DAY + visit * DAY // visits, rng.randrange(len(accounts))
        newest = len(articles) // 2 + visit * len(articles) // 2 // visits
        page = rng.sample(articles[max(newest - 1000, 0) : newest], _SEEN)
        page.sort(key=lambda article: article.category != f"subject {reader % _SUBJECTS}")
        kinds = [(Kind.SEEN, page), (Kind.OPEN, page[:_OPENED]), (Kind.LIKE, page[:1])]
        events = [
            Event(article.id, kind, time, id=f"{visit}{kind}{article.id}")
            for kind, some in kinds
            for article in some
        ]
        batch = states[reader].apply_events(events, by_id, {}, time)
        store.event_logs.append(
            store.event_logs.get(accounts[reader][0].id), next(numbers[reader]), batch
        )
        if visit % (visits // 24 or 1) == 0:
            tick(time)
    tick(now)
    return [token for _, token in accounts]


def measure(store: Store, ask: Callable[[], object], repeats: int = _REQUESTS) -> list[object]:
    spent: Counter[str] = Counter()
    with counting(store, spent):
        times = [milliseconds(ask) for _ in range(repeats)]
    spread = p50_and_p99(times) if repeats > 1 else (times[0], None)
    return [*spread, *(spent[column] / repeats for column in ("CPU", *BILLED))]


def main(sizes: argparse.Namespace, folder: Path) -> None:
    store, settings, now = open_embedded(folder), Settings(data_dir=folder), system_clock()
    tokens = fill(
        store, sizes, now, lambda at: count_events(Run(store, settings, lambda: at)) and None
    )
    run = Run(store, settings, lambda: now + HOUR)
    rows = [["The nightly round", *measure(store, partial(review_readers, run), 1)]]
    with serving(Site(store, settings, run.clock)) as site:
        ask = Connection.of_readers(site.origin, tokens).ask
        for_you = partial(ask, "GET", f"{API_ROOT}/me/for-you")
        page = json.loads(for_you())["items"]
        seen = [{"id": item["id"], "article": item["id"], "kind": "seen"} for item in page]
        opened = [{"id": "open", "article": page[0]["id"], "kind": "open"}]
        for label, events in (("Reporting 20 seen", seen), ("Reporting an open", opened)):
            reporting = partial(ask, "POST", f"{API_ROOT}/events", {"events": events})
            rows.append([label, *measure(store, reporting)])
        rows += [
            ["A minute's counting", *measure(store, partial(count_events, run), 1)],
            ["The first list after it", *measure(store, for_you, 1)],
            ["For you", *measure(store, for_you)],
        ]
    title = f"{sizes.readers:,} readers, within {peak_megabytes(resource.RUSAGE_SELF):.0f} MB"
    report(title, ["", "p50, ms", "p99, ms", "CPU, ms", *BILLED], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", type=int, default=10_000)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--articles", type=int, default=5_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
