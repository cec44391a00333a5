"""One schedule: some days of a small site with faults, then some without, to finish the work."""

import json
import logging
import os
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from unittest import mock

from functions.adapt.job import adapt
from functions.aggregate.job import dispatch, drain
from functions.api.http.calls import Site
from functions.score.job import score
from functions.search.job import index
from shared.core.records import Body
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR, MINUTE
from shared.feeds.extraction import Page
from shared.runtime.jobs import Run, perform
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_embedded
from tests.faults import newsroom
from tests.faults.commits import recording_commits
from tests.faults.storm import Storm
from tests.support.clock import FakeClock
from tests.support.faults import Killed
from tests.support.follower import Follower
from tests.support.gateway import Gateway

JOBS = {"dispatch": dispatch, "poll": drain, "score": score, "search": index, "adapt": adapt}

# So small that a few articles take several batches, messages, merges and folds.
_SMALL = {
    "shared.services.polls._FEEDS_IN_A_MESSAGE": 2,
    "functions.aggregate.intake.BATCH": 3,
    "shared.storage.jobs.heads._SHORT_JOURNAL_BYTES": 500,
    "functions.score.job._BATCH": 5,
    "functions.search.job._BATCH": 5,
    "functions.search.tiers.FAN_IN": 3,
    "functions.adapt.readers._BATCH": 2,
    "shared.services.personal.events._LONGEST_TAIL": 6,
    "shared.net.sites.MAX_AT_ONCE": 1,  # answers then come in the order asked
}
# Bodies stay in the table, as they do locally; or all are packed; or some are, as on AWS.
_SMALLEST_PACKS = (None, 1, 1500)


def seeds(usually):
    first, _, last = os.environ.get("FAULT_SCHEDULES", str(usually)).rpartition("-")
    return range(int(first or 1), int(last) + 1)


def play(seed, folder):
    """Without a seed, nothing goes wrong and nothing overlaps."""
    site = StormySite(seed, Settings(data_dir=folder))
    with standing_in(site.news), recording_commits(site.store.table) as site.commits:
        for site.news.round in range(newsroom.ROUNDS):
            for _ in range(2):
                site.tick()
                site.let_time_pass()
        site.calm_down()
    return site


class StormySite:
    """`store` is the real store. Jobs and clients reach it through the storm, as `run.store`."""

    def __init__(self, seed, settings):
        self.clock, self.news = FakeClock(), newsroom.Newsroom()
        self.store = store = open_embedded(settings.data_dir)
        store.queue._clock = self.clock
        store.table.smallest_pack = _SMALLEST_PACKS[(seed or 0) % len(_SMALLEST_PACKS)]
        store.feeds.add(
            Subscription(newsroom.address(name), it) for name, it in newsroom.FEEDS.items()
        )
        self.storm = Storm(seed or 0, store, self.clock)
        self.storm.calm = seed is None
        self.run = Run(self.storm.store, settings, self.clock)
        gateway = Gateway(Site(self.storm.store, settings, self.clock))
        self.clients = [
            _Client(name, store, self.storm, gateway, self.clock) for name in newsroom.READERS
        ]
        self.readers = {client.name: client.reader for client in self.clients}
        self.follower = self.clients[0].follow_changes()

    def tick(self):
        _tick(self.storm, self.run, self.clients)

    def let_time_pass(self):
        self.clock.advance(self.storm.chance.choice([MINUTE, 20 * MINUTE, 2 * HOUR, 8 * HOUR, DAY]))

    def calm_down(self, days=3):
        self.storm.calm = True
        for _ in range(days):
            self.storm.run()
            self.clock.advance(DAY + HOUR)
            for name, job in JOBS.items():
                perform(name, job, self.run)
            for client in self.clients:
                client.work(len(client.requests))
        for job in (score, index):
            job(self.run)
        self.clock.advance(DAY)
        self.store.heads.sweep(self.clock())
        index(self.run)


def _tick(storm, run, clients):
    chance = storm.chance
    for name, job in JOBS.items():
        for _ in range(1 if storm.calm else chance.choice([1, 1, 2])):
            # A forced poll comes sooner, and a deadline that has passed allows one batch.
            own = replace(run, force=name in ("dispatch", "poll") and chance.random() < 0.7)
            own = replace(own, deadline=0) if name != "poll" and chance.random() < 0.2 else own
            storm.start(name, partial(perform, name, job, own))
            if storm.calm or (name == "dispatch" and chance.random() < 0.7):
                storm.run()
    for client in clients:
        if not client.is_busy:
            client.is_busy = True
            storm.start("api", partial(client.work, chance.randint(0, 2)))
    storm.run()


class _UnavailableError(Exception):
    pass


class _Client:
    """Sends its requests one at a time, and each until it is answered."""

    def __init__(self, name, store, storm, gateway, clock):
        self.name, self.is_busy = name, False
        self.requests = list(enumerate(newsroom.script(name)))
        self.reader, token = store.readers.add(name, clock())
        self._store, self._storm = store, storm
        self._send = partial(gateway.request, token)
        self._follower = None

    def follow_changes(self):
        self._follower = Follower(self._get, limit=7)
        return self._follower

    def work(self, requests):
        for _ in range(min(requests, len(self.requests))):
            number, (link, what) = self.requests[0]
            if article := self._listed(link):
                while not self._is_answered(number, article, what):
                    self._storm.pause(stall=self._storm.chance.random() < 0.3)
                self.requests.pop(0)
        with suppress(Killed, _UnavailableError):
            if self._follower:
                self._follower.catch_up()
        self.is_busy = False

    def _get(self, path, **query):
        answer = self._send("GET", f"/api/v1{path}", **query)
        if answer["statusCode"] == 503:
            raise _UnavailableError
        assert answer["statusCode"] == 200, answer
        return json.loads(answer["body"])

    def _listed(self, link):
        articles = self._store.articles
        listings = articles.listings([id_ for _, id_ in articles.newest(None)])
        return next((id_ for id_, row in listings.items() if row.article.url == link), None)

    def _is_answered(self, number, article, what):
        with suppress(Killed):
            status = self._send(*_request(number, article, what))["statusCode"]
            assert status in (200, 503), status
            return status == 200
        return False


def _request(number, article, what):
    if isinstance(what, int):
        path = f"/api/v1/articles/{article}/vote"
        return ("PUT", path, {"value": what}) if what else ("DELETE", path)
    events = [
        {"id": f"{number}-{at}", "article": article, "kind": kind}
        | ({"seconds": 40} if kind == "read" else {})
        for at, kind in enumerate(what)
    ]
    return "POST", "/api/v1/events", {"events": events}


def _read_page(download):
    return Page(Body(download.file.read().decode()))


@contextmanager
def standing_in(news):
    stand_ins = {
        "functions.aggregate.polling.fetch_feed": news.fetch_feed,
        "shared.feeds.full_text.PageFetcher.fetch": news.fetch_page,
        "functions.aggregate.full_text.read_page": _read_page,
        "functions.aggregate.full_text.agrees": lambda page, title, teaser, has_media: True,
        # The actors share one thread, so one that waited for a paused load would stop them all.
        "shared.services.loading_cache.Lock": nullcontext,
    }
    with ExitStack() as stack:
        for name, value in (_SMALL | stand_ins).items():
            stack.enter_context(mock.patch(name, value))
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        yield
