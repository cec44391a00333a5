"""Servers that want cookies, ration requests, or say that nothing has changed when it has."""

import re
import socket
import threading
from pathlib import Path

import pytest

from functions.aggregate.job import aggregate
from shared.core.times import DAY, HOUR
from shared.net.sites import MAX_AT_ONCE_FOR_A_SITE, domain_of
from shared.services import subscriptions
from shared.storage.content.feeds import Subscription
from tests.support.feed_server import posts, rss

CASES = Path(__file__).parents[2] / "shared" / "feeds" / "cases" / "entries"


def case(name):
    return (CASES / f"http-{name}.xml").read_text(encoding="utf-8")


def answer(request, status, body="", **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), value)
    request.end_headers()
    request.wfile.write(body.encode())


@pytest.fixture
def titles(stored):
    return lambda: [article.title for article in stored()]


@pytest.fixture
def every_host_is_local(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))


def test_a_cookie_lasts_for_one_fetch(server, subscribe, poll, titles):
    def respond(request):
        if request.headers["Cookie"] == "seen=1":
            answer(request, 200, case("cookie-redirect"))
        else:
            answer(request, 302, Location="/feed", Set_Cookie="seen=1; Path=/")

    subscribe(server.route("/feed", respond))
    poll()
    poll()
    assert titles() == ["Well gets a cover"]
    assert [sent["Cookie"] for _, sent in server.requests] == [None, "seen=1"] * 2


def test_a_cookie_keeps_to_its_path(server, subscribe, poll):
    headers = {"Location": server.serve("/feed", rss()), "Set-Cookie": "seen=1; Path=/gate"}
    subscribe(server.serve("/gate", status=302, headers=headers))
    poll()
    assert [sent["Cookie"] for _, sent in server.requests] == [None, None]


def test_adding_a_feed_and_polling_it_make_one_request(server, run, titles):
    subscriptions.subscribe(
        run.store.feeds, server.serve("/feed", case("add-fetches-twice")), clock=run.clock
    )
    server.serve("/feed", status=429)
    aggregate(run)
    assert (titles(), server.paths) == (["Well gets a cover"], ["/feed"])


def test_a_late_first_poll_asks_again(server, run, clock, titles):
    subscriptions.subscribe(run.store.feeds, server.serve("/feed", rss(*posts([1]))), clock=clock)
    server.serve("/feed", rss(*posts([2])))
    clock.advance(HOUR)
    aggregate(run)
    assert titles() == ["Post 2"]


@pytest.mark.parametrize("is_retried", [True, False])
def test_a_false_304_does_not_last(server, subscribe, poll, store, clock, titles, is_retried):
    whole, headers = case("stale-304"), {"ETag": '"same"'}
    first = re.sub("<item>.*?</item>", "", whole, count=1)
    feed_id = subscribe(server.serve("/feed", first, headers=headers))
    poll()
    server.serve("/feed", whole, headers=headers)
    clock.advance(DAY - HOUR)
    poll()
    assert titles() == ["Well gets a cover"]
    if is_retried:
        store.feeds.retry(feed_id)
    else:
        clock.advance(HOUR)
    poll()
    assert titles() == ["Pump works again", "Well gets a cover"]


@pytest.mark.usefixtures("every_host_is_local")
def test_subdomains_share_a_limit(server, store, poll):
    together = threading.Barrier(MAX_AT_ONCE_FOR_A_SITE)

    def refuse(request):
        if len(server.requests) <= together.parties:
            together.wait(10)
        answer(request, 429, Retry_After="3600")

    server.route("/feed", refuse)
    blogs = (f"http://b{number}.blogs.example.org:{server.port}/feed" for number in range(1, 13))
    store.feeds.add(map(Subscription, blogs), is_private=lambda url: True)
    poll()
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("address", "domain"),
    [
        ("https://feeds.paper.co.uk/rss", "paper.co.uk"),
        ("https://ann.blogspot.com/", "blogspot.com"),
        ("https://news.xn--bcher-kva.example/", "bücher.example"),
        ("http://192.0.2.7:8080/feed", "192.0.2.7:8080"),
        ("http://[::1]/feed", "[::1]"),
        ("http://wiki/feed", "wiki"),
    ],
)
def test_the_domain_that_limits_apply_to(address, domain):
    assert domain_of(address) == domain
