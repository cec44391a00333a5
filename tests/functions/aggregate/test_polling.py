import logging
import threading
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from msgspec import structs

from functions.aggregate import handler
from functions.aggregate.job import aggregate, dispatch, drain
from shared.core.errors import StorageError
from shared.core.records import stable_id
from shared.core.times import HOUR
from shared.runtime import lambdas
from shared.storage.jobs.pending import Work
from tests.support.feed_server import rss

OWLS = {"title": "Owls", "link": "https://www.example.org/owls", "description": "They hoot."}
BATS = {"title": "Bats", "link": "https://example.org/bats"}


def before_each_write(monkeypatch, store, action):
    for name in ("write", "write_many", "transact"):
        real = getattr(store.table, name)
        monkeypatch.setattr(store.table, name, lambda w, real=real: action(w) or real(w))


def test_an_entry_becomes_an_article(server, subscribe, poll, stored, store, clock):
    feed = subscribe(server.serve("/feed", rss(OWLS)), "Nature")
    assert poll()["articles added"] == 1
    (owls,) = stored()
    assert (owls.category, owls.source, owls.summary) == ("Nature", "example.org", "They hoot.")
    assert (owls.feed, owls.first_seen) == (feed, clock())
    assert store.articles.bodies([owls.id])[owls.id].text == "They hoot."


def test_feeds_that_are_polled_together_share_a_transaction(server, subscribe, poll, stored, store):
    first = subscribe(server.serve("/first", rss(OWLS)))
    second = subscribe(server.serve("/second", rss(OWLS, BATS)))
    assert poll()["articles added"] == 2
    assert len([*store.pending.entries(Work.SCORE)]) == 1
    carriers = {article.title: set(article.feeds) for article in stored()}
    assert carriers == {"Owls": {first, second}, "Bats": {second}}


def test_a_slow_server_does_not_hold_back_other_feeds_articles(
    server, subscribe, poll, store, monkeypatch
):
    monkeypatch.setattr("functions.aggregate.new_articles._LONGEST_WAIT", 0.1)
    is_stored, in_time = threading.Event(), []
    monkeypatch.setattr(store.table, "transact", lambda writes: is_stored.set())

    def slowly(request):
        in_time.append(is_stored.wait(10))
        request.send_error(500)

    subscribe(server.serve("/feed", rss(BATS)))
    subscribe(server.route("/slow", slowly))
    poll()
    assert in_time == [True]


def test_an_entry_with_only_text(server, subscribe, poll, stored):
    subscribe(server.serve("/secret", rss({"description": "<p>Owls hoot.</p><p>Often.</p>"})))
    poll()
    assert [(a.title, a.url, a.source) for a in stored()] == [("Owls hoot.", None, "Valley Notes")]


@pytest.mark.parametrize(
    ("headers", "asked"),
    [({}, None), ({"ETag": '"1"'}, "If-None-Match"), ({"Last-Modified": "x"}, "If-Modified-Since")],
)
def test_an_unchanged_poll_is_one_write(
    server, subscribe, poll, store, monkeypatch, headers, asked
):
    subscribe(server.serve("/feed", rss(OWLS), headers=headers))
    poll()
    writes = []
    before_each_write(monkeypatch, store, writes.append)
    assert +poll() == +poll() == {"feeds polled": 1}
    assert len(writes) == 2
    assert [name for name in server.requests[-1][1] if name.lower().startswith("if-")] == (
        [asked.lower()] if asked else []
    )


def test_only_the_first_feed_may_edit_an_article(server, subscribe, poll, stored, clock):
    subscribe(server.serve("/first", rss(OWLS)))
    poll()
    (before,) = stored()
    clock.advance(HOUR)
    other = subscribe(server.serve("/other", rss({**OWLS, "title": "Birds"})))
    poll()
    server.serve("/other", rss({**OWLS, "title": "Big birds"}))
    poll()
    assert stored() == [structs.replace(before, later_feeds=(other,))]
    server.serve("/first", rss({**OWLS, "title": "Barn owls"}))
    assert poll()["articles edited"] == 1
    assert [(a.id, a.title, a.first_seen) for a in stored()] == [
        (before.id, "Barn owls", before.first_seen)
    ]


def test_a_bad_feed_backs_off_and_recovers(server, subscribe, poll, store, clock, caplog):
    caplog.set_level(logging.INFO, "functions")
    bad = subscribe(server.serve("/secret", "<html>", headers={"ETag": "1"}))
    subscribe(server.serve("/good", rss(OWLS)))
    assert +poll() == {"feeds polled": 2, "feeds failed": 1, "articles added": 1}
    poll(), poll()
    (feed,) = store.feeds.get_many([bad])
    assert (feed.state.failures, feed.state.error) == (
        3,
        "It is a web page, not a feed, and leads to none.",
    )
    assert feed.state.due > clock() + HOUR / 2
    assert bad in caplog.text
    assert "secret" not in caplog.text
    server.serve("/secret", rss(BATS))
    assert poll()["articles added"] == 1
    assert store.feeds.get_many([bad])[0].state.error is None


def test_a_poll_does_not_bring_back_a_removed_feed(server, subscribe, poll, store):
    def remove_meanwhile(request):
        store.feeds.remove(feed)
        request.send_error(500)

    feed = subscribe(server.route("/feed", remove_meanwhile))
    assert poll()["feeds failed"] == 1
    assert store.feeds.all() == []


@pytest.mark.parametrize("fatal", range(5))
def test_a_crash_at_any_write_loses_and_doubles_nothing(
    server, subscribe, poll, stored, store, monkeypatch, fatal
):
    soup = {"title": "Soup", "link": "https://example.org/menu", "description": "Leek."}
    subscribe(server.serve("/feed", rss(OWLS)))
    poll()
    edited = {**OWLS, "title": "Barn owls"}
    server.serve("/feed", rss(soup, edited))
    writes = count()

    def crash(write):
        if next(writes) == fatal:
            raise StorageError("crash")

    before_each_write(monkeypatch, store, crash)
    with pytest.raises(StorageError):
        poll()
    server.serve("/feed", rss({**soup, "title": "Cake", "description": "Plum."}, soup, edited))
    poll()
    assert [article.title for article in stored()] == ["Barn owls", "Cake", "Soup"]


def test_only_due_feeds_are_polled_and_only_in_time(server, subscribe, run, clock):
    subscribe(server.serve("/feed", rss(OWLS)))
    assert not +aggregate(replace(run, deadline=0))
    assert aggregate(run)["feeds polled"] == 1
    assert not +aggregate(run)
    clock.advance(2 * HOUR)
    assert aggregate(run)["feeds polled"] == 1


def test_a_feed_queued_twice_is_polled_once(server, subscribe, run, store):
    for number in range(30):
        subscribe(server.serve(f"/{number}", rss({"title": f"News {number}"})))
    assert dispatch(run) == dispatch(run) == {"feeds queued": 30}
    assert drain(run)["articles added"] == len(server.requests) == 30
    assert store.queue.receive(hide_for=0) == []


@pytest.mark.parametrize(("milliseconds", "failed"), [(60_000, []), (0, [{"itemIdentifier": "0"}])])
def test_the_lambdas_report_unfinished_messages(
    server, subscribe, stored, store, settings, monkeypatch, milliseconds, failed
):
    monkeypatch.setattr(lambdas, "environment", lambda: (store, settings))
    context = SimpleNamespace(aws_request_id="1", get_remaining_time_in_millis=lambda: milliseconds)
    subscribe(server.serve("/feed", rss(OWLS)))
    fields = "version", "account", "region", "detail", "detail-type", "source", "time", "id"
    handler.dispatch(dict.fromkeys([*fields, "resources"], ""), context)
    bodies = [message.body for message in store.queue.receive(hide_for=60)] + [stable_id("gone")]
    records = [{"messageId": str(number), "body": body} for number, body in enumerate(bodies)]
    assert handler.poll({"Records": records}, context) == {"batchItemFailures": failed}
    assert len(stored()) == (0 if failed else 1)
