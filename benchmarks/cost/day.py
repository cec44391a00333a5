"""Runs the real jobs and API, minute by minute, on the template's schedules."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import cycle, islice
from math import ceil
from pathlib import Path
from unittest import mock

from msgspec import structs

from benchmarks.cost.audience import Audience
from benchmarks.cost.meter import Meter, Used
from benchmarks.cost.publishers import Publishers
from benchmarks.cost.template import Template
from benchmarks.cost.workloads import MIX, Workload
from functions.adapt import job as adapting
from functions.aggregate.job import aggregate, dispatch, poll_messages
from functions.api.http.calls import Site
from functions.notify import job as notifying
from functions.score import job as scoring
from functions.search import job as indexing
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR, MINUTE, last_midnight
from shared.net.sites import MAX_AT_ONCE
from shared.runtime.jobs import ARTICLES_INDEXED, FEEDS_POLLED, PAGES_READ, Counts, Run, perform
from shared.runtime.lambdas import HEARTBEAT
from shared.services import predictions
from shared.services.personal import analyses
from shared.storage.backends.aws.table import DynamoTable
from shared.storage.store import open_embedded
from tests.support.clock import NOON, FakeClock
from tests.support.gateway import Gateway

# The articles that a site starts with, at least: as many as the board keeps of the newest.
_FULL_BOARD = 5000
# Assumed: the slowest of the feeds that are fetched at once, and then robots.txt and a page.
FEEDS_WAIT, PAGES_WAIT = 2.0, 2.0
TLS_CPU = 0.003  # for each fetch, which loopback spares
# Lambda replaces a function's process, and with it its caches, every so often.
PROCESS_LIFE = HOUR
_JOBS = {
    "score": (scoring.is_due, scoring.score),
    "search": (indexing.is_due, indexing.index),
    "notify": (notifying.is_due, notifying.notify),
    "adapt": (adapting.is_due, adapting.adapt),
}


class Stack:
    """An idle deployment: no feeds and no readers."""

    def __init__(self, folder: Path, template: Template) -> None:
        self.store, self.clock = open_embedded(folder), FakeClock(last_midnight(NOON))
        self.store.table.smallest_pack = DynamoTable.smallest_pack
        self.meter, self.counts = Meter(self.store), Counts()
        self.busiest: Counter[str] = Counter()  # the most write units of a key in one invocation
        self.batches: list[int] = []  # of articles indexed
        self._template = template
        self._settings = Settings(data_dir=folder)
        self._processes: defaultdict[str, Run] = defaultdict(self._new_process)  # by function

    def run_for(self, seconds: int) -> None:
        for _ in range(seconds // MINUTE):
            self._minute()
            self.clock.advance(MINUTE)

    def midnight(self) -> None:
        """The daily job, and the rescoring that follows it."""
        self.clock.now = last_midnight(self.clock()) + DAY
        self.store.heads.sweep(self.clock())  # which the skipped hours would have done
        for name in ("adapt", "score"):
            self._tick(name)

    def readings(self) -> dict[str, Used]:
        """What has been used since the last call."""
        used = dict(self.meter.used)
        self.meter.used.clear()
        return used

    def _new_process(self) -> Run:
        return Run(self.meter.new_store(), self._settings, self.clock, heartbeat=HEARTBEAT)

    def _minute(self) -> None:
        if self.clock() % PROCESS_LIFE == 0:
            self._processes.clear()
        # Search goes first, as a tick seldom finds what score commits in the same minute.
        for name in ("search", "notify", "score", "dispatch", "adapt"):
            if self.clock() % (self._template.functions[name].period or 1) == 0:
                self._tick(name)

    def _tick(self, name: str) -> None:
        run, counts = self._processes[name], Counts()
        with self._invocation(name):
            if name == "dispatch":
                counts = perform("aggregate", dispatch, run)
                run.store.runs.last_successes()  # for the alarm
            else:
                is_due, job = _JOBS[name]
                if is_due(run):
                    counts = perform(name, job, run)
        self.counts += counts
        self.batches += filter(None, [counts[ARTICLES_INDEXED]])

    @contextmanager
    def _invocation(self, name: str) -> Iterator[Used]:
        self.meter.units_by_key.clear()
        with self.meter.invocation(name) as used:
            yield used
        self.busiest |= self.meter.units_by_key


class UsedStack(Stack):
    """A deployment with feeds and readers."""

    def __init__(
        self, folder: Path, template: Template, workload: Workload, publishers: Publishers
    ) -> None:
        super().__init__(folder, template)
        self._workload = workload
        self._publishers, self._rng = publishers, random.Random(0)
        self.audience = Audience(self.store, workload.readers, self.clock())
        self.by_request: dict[str, Used] = {kind: Used() for kind in MIX}
        self._gateway = self._new_api()

    def settle(self) -> None:
        """Two or more days' articles, which fill the board and every feed, and learning."""
        run = Run(self.store, self._settings, self.clock)
        feeds, daily = self._workload.feeds, self._workload.articles
        halves = cycle((range(feeds // 2), range(feeds // 2, feeds)))
        for sites in islice(halves, max(2, ceil(_FULL_BOARD / daily))):
            self.clock.advance(DAY)
            for age in range(DAY, 0, -DAY * len(sites) // daily):
                for site in sites:
                    self._publishers.publish(site, self.clock() - age + site, whole=True)
            self.store.feeds.add(map(self._publishers.subscription, sites))
            perform("adapt", adapting.adapt, run)
            aggregate(run)
            scoring.score(run)
        indexing.index(run)
        listings = self.store.boards.load(self.store.boards.name()).listings[:_FULL_BOARD]
        articles = [listing.article for listing in listings]
        self.audience.give_history(self.store, articles, self.clock())
        for at, feed in enumerate(self.store.feeds.all()):
            due = self.clock() + at * HOUR // feeds
            self.store.feeds.save_state(feed, structs.replace(feed.state, due=due))

    def start_counting(self) -> None:
        meter, self.audience.sought = self.meter, []
        counters = (meter.used, meter.units_by_kind, self.counts, self.batches, self.busiest)
        for counter in (*counters, *self.by_request.values()):
            counter.clear()

    def _minute(self) -> None:
        now = self.clock()
        for _ in range(_share(self._workload.articles, now)):
            self._publishers.publish(self._rng.randrange(self._workload.feeds), now)
        super()._minute()
        self._poll()
        if now % PROCESS_LIFE == 0:
            self._gateway = self._new_api()
        for _ in range(_share(self._workload.requests, now)):
            kind, *request = self.audience.request()
            with self._invocation("api") as used:
                content = self.audience.send(self._gateway, *request)
                used["bytes out"] = len(content)
            self.by_request[kind].update(used)
            if kind == "list":
                self.audience.look_at(content)

    def _poll(self) -> None:
        """Each message gets its own invocation, which is the most expensive case."""
        while messages := self.store.queue.receive(hide_for=HOUR):
            for message in messages:
                with self._invocation("poll") as used:
                    served = self._publishers.cpu
                    counts, _ = poll_messages(self._processes["poll"], [message.body])
                    feeds, pages = counts[FEEDS_POLLED], counts[PAGES_READ]
                    used["cpu"] += TLS_CPU * (feeds + 2 * pages) - (self._publishers.cpu - served)
                    used["waiting"] += ceil(feeds / MAX_AT_ONCE) * FEEDS_WAIT
                    used["waiting"] += ceil(pages / MAX_AT_ONCE) * PAGES_WAIT
                    used["SQS requests"] += 2
                self.counts += counts
            self.store.queue.delete(messages)

    def _new_api(self) -> Gateway:
        return Gateway(Site(self.meter.new_store(), self._settings, self.clock))


@contextmanager
def separate_caches() -> Iterator[None]:
    """On Lambda, the API and score neither share the entries of their caches nor evict them."""
    with (
        mock.patch.object(analyses, "analyses_of", lru_cache(2)(analyses.StoredAnalyses)),
        # Score has imported the original.
        mock.patch.object(predictions, "serving_ranker", lru_cache(1)(predictions.ServingRanker)),
    ):
        yield


def _share(daily: int, now: int) -> int:
    """This minute's share of a daily total."""
    return (now + MINUTE) * daily // DAY - now * daily // DAY
