from email.utils import format_datetime

import pytest

from functions.aggregate import schedule
from functions.aggregate.job import aggregate, dispatch
from shared.core.records import stable_id
from shared.core.times import DAY, HOUR, MINUTE, to_datetime
from shared.services.subscriptions import health
from shared.storage.content.feeds import PollState
from tests.support.clock import NOON
from tests.support.feed_server import FeedServer, posts, rss

FEED = rss(*posts([1]), {"title": "A note with no link"})
PAGE = '<html><link rel="alternate" type="application/rss+xml" href="/new">'


def polls_in_a_week(gap):
    """For a feed that has news every so many seconds."""
    state, now, polls = PollState(), NOON, 0
    while now < NOON + 7 * DAY:
        had_news = now // gap != (state.polled_at or 0) // gap
        state = schedule.succeeded("feed", state, now, had_news=had_news)
        now, polls = state.due, polls + 1
    return polls


def test_the_interval_follows_a_feeds_pace():
    assert polls_in_a_week(MINUTE) == pytest.approx(7 * DAY / schedule.MIN_INTERVAL, rel=0.05)
    assert 3 * 28 < polls_in_a_week(6 * HOUR) < 5 * 28
    assert polls_in_a_week(365 * DAY) < 36


def test_feeds_added_together_spread_over_the_rounds():
    states = (
        schedule.succeeded(stable_id(str(n)), PollState(), 0, had_news=True) for n in range(99)
    )
    assert {state.due / MINUTE for state in states} == {45, 60, 75}


def test_failures_back_off_and_never_give_up():
    state = schedule.failed("feed", PollState(failures=9999), NOON, "Down.")
    assert state.due - NOON == pytest.approx(schedule.MAX_BACKOFF, rel=0.25)
    assert not state.retired


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("wait", [str(DAY), format_datetime(to_datetime(NOON + DAY), usegmt=True)])
def test_retry_after_holds_even_when_forced(server, subscribe, poll, store, clock, status, wait):
    feed = subscribe(server.serve("/feed", status=status, headers={"Retry-After": wait}))
    subscribe(server.serve("/other", FEED))
    poll()
    assert store.feeds.get(feed).state.due == NOON + DAY
    server.serve("/feed", FEED)
    clock.advance(DAY - 1)
    assert +poll() == {"feeds polled": 1, "feeds asked to wait": 1}
    clock.advance(1)
    assert poll()["feeds polled"] == 2


def test_a_site_that_turns_feeds_away_is_left_alone(server, subscribe, run, store, clock):
    for number in range(40):
        subscribe(server.serve(f"/{number}", status=429, headers={"Retry-After": str(DAY)}))
    aggregate(run)
    assert len(server.requests) <= 6
    clock.advance(DAY - 1)
    assert not +dispatch(run)
    for number in range(40):
        server.serve(f"/{number}", FEED)
    clock.advance(1)
    assert aggregate(run)["feeds polled"] == 40
    assert store.feeds.back_offs() == {}


@pytest.mark.parametrize(
    ("statuses", "saved"),
    [((301, 308), "/new"), ((301, 302), "/between"), ((307, 301), "/old")],
)
def test_only_permanent_redirects_are_saved(server, subscribe, poll, store, statuses, saved):
    feed = subscribe(server.serve("/old", FEED, headers={"ETag": "1"}))
    poll()
    server.serve("/old", status=statuses[0], headers={"Location": "/between"})
    server.redirect(
        "/between", server.serve("/new", FEED + " ", headers={"ETag": "1"}), statuses[1]
    )
    assert +poll() == {"feeds polled": 1}
    assert health(store.feeds.get(feed))["url"] == server.url(saved)
    server.requests.clear()
    poll()
    assert server.paths[0] == saved


@pytest.mark.parametrize("answer", ["<html>", "Parked", PAGE])
def test_a_redirect_to_anything_but_the_feed_is_not_saved(server, subscribe, poll, store, answer):
    feed = subscribe(url := server.serve("/feed", FEED))
    poll()
    server.serve("/new", rss(*posts([2]), title="The whole site"))
    server.redirect("/feed", server.serve("/home", answer))
    assert +poll() == {"feeds polled": 1, "feeds failed": 1}
    assert store.feeds.get(feed).address == url


def test_a_saved_address_is_not_trusted(server, subscribe, poll, store):
    feed = store.feeds.get(subscribe(server.url("/feed")))
    with FeedServer() as other:
        # As if its name had been public when the redirect was saved.
        store.feeds.save_state(feed, PollState(location=other.serve("/feed", FEED)))
        poll()
        assert not other.requests
    assert "not a public address" in store.feeds.get(feed.id).state.error


def test_a_feed_that_moves_back_is_found_again(server, subscribe, poll, store):
    feed = subscribe(url := server.redirect("/feed", server.serve("/new", FEED)))
    poll()
    server.serve("/new", status=404)
    server.serve("/feed", FEED)
    assert [poll()["feeds failed"] for _ in range(4)] == [1, 1, 1, 0]
    assert store.feeds.get(feed).address == url


def test_a_feed_that_becomes_another_retires(server, subscribe, poll, store, stored):
    subscribe(server.serve("/new", FEED))
    old = subscribe(server.redirect("/old", "/new"))
    poll()
    assert health(store.feeds.get(old))["status"] == "retired"
    assert len(stored()) == 2


def test_a_poll_that_meets_a_page_finds_the_feed(server, subscribe, poll, store):
    feed, url = subscribe(server.serve("/", PAGE)), server.serve("/new", FEED)
    assert poll()["articles added"] == 2
    assert store.feeds.get(feed).address == url


def test_gone_retires_a_feed_until_it_is_retried(server, subscribe, poll, run, store):
    feed = subscribe(server.serve("/feed", status=410))
    poll(), poll()
    assert len(server.requests) == 1
    assert health(store.feeds.get(feed))["status"] == "retired"
    server.serve("/feed", FEED)
    store.feeds.retry(feed)
    assert aggregate(run)["articles added"] == 2


def test_a_paused_feed_is_not_polled_and_a_moved_one_repeats_nothing(
    server, subscribe, poll, store, stored
):
    feed = subscribe(server.serve("/feed", FEED))
    poll()
    store.feeds.pause(feed)
    url = server.serve("/new", FEED.replace("<item>", "<item><title>News</title></item><item>", 1))
    store.feeds.move(feed, category="Local", url=url)
    assert not +poll()
    store.feeds.resume(feed)
    poll()
    assert [article.category for article in stored()] == ["general", "Local", "general"]


def test_a_body_that_changes_around_the_same_entries_is_two_writes(server, subscribe, poll, store):
    subscribe(server.serve("/feed", rss(*posts(range(50)))))
    poll()
    server.serve("/feed", rss(*posts(reversed(range(50)))) + "<!-- 12:05 -->")
    before = store.table.usage.write_units
    poll()
    assert store.table.usage.write_units == before + 2  # the mark, and the poll state
