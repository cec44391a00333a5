"""A feed that kills the process reading it, as running out of memory does."""

from dataclasses import replace

import pytest
from msgspec import structs

from functions.aggregate import polling
from functions.aggregate.job import aggregate, dispatch, poll_messages
from shared.core.errors import StorageError
from shared.core.times import HOUR
from tests.support.faults import Killed, die, interrupted
from tests.support.feed_server import posts, rss


@pytest.fixture
def fatal(server, subscribe, store, monkeypatch):
    """The id of a feed that is polled before three harmless ones."""

    def parse_or_die(content, *arguments):
        return die() if b"Fatal" in content else parse_feed(content, *arguments)

    parse_feed = polling.parse_feed
    monkeypatch.setattr(polling, "parse_feed", parse_or_die)
    monkeypatch.setattr("shared.net.sites.MAX_AT_ONCE", 1)
    for number in range(3):
        feed = store.feeds.get(subscribe(server.serve(f"/{number}", rss(*posts([number])))))
        store.feeds.save_state(feed, structs.replace(feed.state, due=1))
    return subscribe(server.serve("/fatal", rss(*posts([9]), title="Fatal")))


def as_lambda(run):
    """Each call is one delivery of the same messages."""
    dispatch(run)
    bodies = [message.body for message in run.store.queue.receive(hide_for=60)]
    return lambda: poll_messages(run, bodies)


@pytest.mark.parametrize("home", [lambda run: lambda: aggregate(run), as_lambda])
def test_it_is_named_and_backed_off_while_the_others_go_on(fatal, run, store, stored, home):
    attempt = home(run)
    for _ in range(2):
        with pytest.raises(Killed):
            attempt()
    attempt()  # SQS's third and last delivery
    assert len(stored()) == 3
    (failing,) = (feed for feed in store.feeds.all() if feed.state.failures)
    assert failing.id == fatal
    assert "stopped the process" in failing.state.error


def test_it_waits_longer_each_time_and_recovers_once_mended(fatal, run, store, clock, server):
    for _ in range(4):
        clock.advance(HOUR)
        with pytest.raises(Killed):
            aggregate(run)
    assert store.feeds.get(fatal).state.failures == 3
    server.serve("/fatal", rss(*posts([9])))
    clock.advance(2 * HOUR)
    assert aggregate(run)["articles added"] == 1
    assert store.feeds.get(fatal).state.error is None


def test_a_feed_caught_in_one_crash_is_neither_blamed_nor_delayed(server, subscribe, run, store):
    feed = subscribe(server.serve("/feed", rss(*posts([1]))))
    with pytest.raises(Killed):
        aggregate(replace(run, store=interrupted(store, 2, die)))
    assert store.feeds.get(feed).state.error is None
    assert aggregate(run)["articles added"] == 1
    assert store.feeds.get(feed).state.error is None


def test_storage_errors_are_not_blamed_on_a_feed(server, subscribe, run, store):
    def fail():
        raise StorageError("The disk is full.")

    feed = subscribe(server.serve("/feed", rss(*posts([1]))))
    for _ in range(2):
        with pytest.raises(StorageError):
            aggregate(replace(run, store=interrupted(store, 2, fail)))
    assert store.feeds.get(feed).state.error is None
