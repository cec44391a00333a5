"""A clock that leaps ahead and is put right, and one that falls behind."""

from dataclasses import replace

import pytest

from functions.api.http.calls import Site
from functions.search.query import search
from newsvane.scheduler import tick
from shared.core.times import DAY, HOUR, MINUTE, system_clock
from shared.models.lists.sorts import Sort
from shared.services.lists import Lists
from shared.services.status import read_status
from shared.storage.backends.protocols import Put
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import REVIEWING
from tests.support.command import Command
from tests.support.feed_server import posts, rss
from tests.support.http import problem, serving
from tests.support.samples import about, publish


@pytest.fixture
def post(run, server, clock):
    """Adds a post to the site's feed, moves the clock and lets the scheduler tick."""
    run.store.queue._clock = clock
    run.store.feeds.add([Subscription(server.url("/feed"))])

    def post(number, after):
        server.serve("/feed", rss(*posts(range(number, 0, -1))))
        clock.advance(after)
        tick(run)

    return post


def titles(run, sort, category=None):
    page = Lists(run.store).page(category, sort, 20, None, run.clock())
    return [listing.article.title for listing in page.listings]


def first_seen(run):
    ids = [article_id for _, article_id in run.store.articles.newest(None)]
    return [card.first_seen for card in run.store.articles.get_many(ids).values()]


@pytest.mark.parametrize("ahead", [9 * HOUR, 30 * DAY, 3650 * DAY])
def test_after_a_run_with_the_clock_ahead_the_site_goes_on_as_before(run, clock, post, ahead):
    post(1, after=0)
    post(2, after=ahead)
    post(2, after=MINUTE - ahead)
    post(3, after=8 * HOUR)

    assert titles(run, Sort.NEW) == titles(run, Sort.HOT) == ["Post 3", "Post 2", "Post 1"]
    assert len(list(run.store.articles.newest("general"))) == len(first_seen(run)) == 3
    hits = search(run.store, Lists(run.store), "post", limit=9).hits
    assert max(hit.listing.article.first_seen for hit in hits) == clock()
    found = read_status(run.store, run.settings, clock())
    assert (found.faults, found.future_articles) == ([], 0)
    assert not any(job.stalled for job in found.jobs)

    reviews = run.store.heads.read(REVIEWING).generation
    for _ in range(3):
        post(3, after=DAY)
    ids = [article_id for _, article_id in run.store.articles.newest(None)]
    assert len(run.store.profiles.learned(ids)) == 3
    assert run.store.heads.read(REVIEWING).generation > reviews
    waiting = [entry.due for work in Work for entry in run.store.pending.entries(work)]
    assert max(waiting, default=0) <= clock() + HOUR
    assert not list(run.store.table.query("litter#search"))


def test_one_run_with_the_clock_ahead_gives_retention_nothing(run, clock, post):
    post(1, after=0)
    post(1, after=2 * DAY)
    clock.advance(60 * DAY)
    tick(replace(run, settings=run.settings.model_copy(update={"retention_days": 30})))
    assert titles(run, Sort.NEW) == ["Post 1"]
    assert first_seen(run)


def test_a_site_whose_first_run_was_ahead_recovers_too(run, clock, post):
    post(1, after=30 * DAY)
    post(2, after=-30 * DAY)
    assert first_seen(run) == [clock(), clock()]


def test_a_run_that_slept_through_the_correction_lists_no_article_twice(run, clock, post):
    post(1, after=30 * DAY)
    table = run.store.table
    journal = [Put(key, item) for key, item in table.scan() if key.partition.startswith("timeline")]
    post(2, after=-30 * DAY)
    table.write_many(journal)
    assert len([*run.store.articles.newest(None)]) == 3
    post(3, after=DAY)
    assert sum(key.partition.startswith("timeline") for key, _ in table.scan()) == 2 * 3


def test_work_that_was_queued_in_the_future_is_done_now(run, clock):
    tick(run)
    publish(run.store, [about("space", 1, clock() + 30 * DAY)])
    tick(run)
    assert read_status(run.store, run.settings, clock()).future_articles == 1


@pytest.mark.parametrize("behind", [3 * DAY, 50 * 365 * DAY])
def test_a_clock_that_falls_behind_changes_no_articles_time(run, clock, post, behind):
    for number in range(1, 7):
        post(number, after=DAY)
    times = first_seen(run)
    for _ in range(2):  # the return from the first time looks like a leap ahead
        post(6, after=-behind)
        post(6, after=behind + MINUTE)
    post(6, after=-behind)
    assert set(first_seen(run)) >= set(times[1:])
    assert read_status(run.store, run.settings, clock()).future_articles >= 2


def test_jobs_wait_while_the_clock_has_been_reset(run, clock, post):
    post(1, after=0)
    post(1, after=2 * DAY)
    post(2, after=-50 * 365 * DAY)
    assert titles(run, Sort.NEW) == ["Post 1"]
    assert "clock is wrong" in read_status(run.store, run.settings, clock()).faults[0]


def test_status_names_articles_from_the_future_and_can_date_them_now(run, clock):
    clock.now, newsvane = system_clock() + 30 * DAY, Command(run.settings.data_dir)
    publish(run.store, [about("space", 1, clock())])
    tick(run)
    shown = newsvane("status", succeeds=False).stdout
    assert "the clock is wrong" in shown
    assert "Articles dated in the future: 1" in shown
    assert "future" not in newsvane("status", "--trust-clock", succeeds=False).stdout
    assert first_seen(run) <= [system_clock()]


def test_health_tells_of_a_wrong_clock_and_of_stalled_jobs(run, clock):
    with serving(Site(run.store, run.settings, clock)) as visitor:
        tick(run)
        assert visitor.get("/health")["status"] == "ok"
        clock.advance(HOUR)
        assert "score job has stalled" in problem(visitor.request("GET", "/health"), 503)
        clock.advance(-DAY)
        assert "clock is wrong" in problem(visitor.request("GET", "/health"), 503)
