import gzip
import threading
import time
from collections import Counter
from functools import partial

import pytest

from shared.core.errors import FeedError
from shared.net.addresses import permitted_addresses
from shared.net.fetching import MAX_BYTES, fetch
from shared.net.sites import MAX_AT_ONCE_FOR_A_SITE, RequestPool
from tests.support.feed_server import FeedServer


def body_of(address, **options):
    with fetch(address, **options).download.file as file:
        return file.read()


def permitted(*addresses, trusted):
    return permitted_addresses("a.example", 80, trusted=trusted, resolve=lambda *_: addresses)


@pytest.mark.parametrize("address", ["169.254.1.1", "fe80::1", "::ffff:169.254.1.1", "fd00:ec2::1"])
def test_link_local_is_refused_even_when_trusted(address):
    with pytest.raises(FeedError, match="link-local"):
        permitted(address, trusted=True)


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.0.0.1", "100.64.0.1", "0.0.0.0", "::1", "64:ff9b::10.0.0.1"]
)
def test_private_addresses_need_trust(address):
    assert permitted(address, trusted=True) == [address]
    with pytest.raises(FeedError, match="not a public address"):
        permitted(address, trusted=False)


def test_only_the_public_ones_of_a_hosts_addresses_are_used():
    assert permitted("10.0.0.1", "93.184.216.34", trusted=False) == ["93.184.216.34"]


def test_the_address_checked_is_the_one_connected_to(server):
    server.serve("/feed", "news")
    host = f"feeds.invalid:{server.port}"
    assert body_of(f"http://{host}/feed", resolve=lambda *_: ["127.0.0.1"]) == b"news"
    assert server.requests[0][1]["Host"] == host


def test_a_redirect_is_followed_on_the_same_port_only(server):
    server.serve("/new", "news")
    assert body_of(server.serve("/old", status=301, headers={"Location": "new"})) == b"news"
    with FeedServer() as other:
        away = server.serve("/away", status=302, headers={"Location": other.serve("/private")})
        with pytest.raises(FeedError, match="not a public address"):
            fetch(away)
        assert not other.requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 500}, "500 Internal Server Error"),
        ({"status": 302, "headers": {"Location": "/secret"}}, "redirects more than"),
        ({"status": 302, "headers": {"Location": "gopher:secret"}}, "other than an http"),
        ({"body": "short", "headers": {"Content-Length": 99}}, "cut short"),
        ({"body": "plain", "headers": {"Content-Encoding": "gzip"}}, "compression"),
    ],
)
def test_failures_name_their_cause_and_not_the_address(server, answer, cause):
    with pytest.raises(FeedError, match=cause) as raised:
        fetch(server.serve("/secret", **answer))
    assert "secret" not in str(raised.value)


def test_size_is_capped_after_decompression(server):
    packed = gzip.compress(bytes(MAX_BYTES + 1), 1)
    with pytest.raises(FeedError, match="larger than"):
        fetch(server.serve("/feed", packed, headers={"Content-Encoding": "gzip"}))


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_server_meets_the_deadline(server, start):
    finished = threading.Event()

    def drip(request):
        request.wfile.write(start)
        for _ in range(500):
            request.wfile.write(b"x")
            time.sleep(0.02)
        finished.set()

    with pytest.raises(FeedError, match="did not arrive within"):
        fetch(server.route("/feed", drip), seconds=0.2)
    assert not finished.is_set()


def test_a_password_in_the_address_is_sent(server):
    body_of(server.serve("/feed", "news").replace("//", "//ann:p%40ss@"))
    assert server.requests[0][1]["Authorization"] == "Basic YW5uOnBAc3M="


def test_a_slow_site_is_limited_and_delays_no_other():
    started, release = Counter(), threading.Event()

    def visit(site):
        started[site] += 1
        assert site == "quick" or release.wait(10)

        return site

    def note(visited):
        ended.append(visited.result())
        if len(ended) == 9:
            assert started["slow"] <= MAX_AT_ONCE_FOR_A_SITE
            release.set()

    pool, ended = RequestPool(), []
    for site in ["slow"] * 99 + ["quick"] * 9:
        pool.add(site, partial(visit, site), note)
    pool.run(stop=lambda: False)
    assert ended == ["quick"] * 9 + ["slow"] * 99


def test_a_name_lookup_meets_the_deadline():
    never = threading.Event()
    with pytest.raises(FeedError, match="did not arrive within"):
        fetch("http://feeds.invalid/", seconds=0.05, resolve=lambda *_: never.wait(30) and [])
    never.set()


def test_interim_answers_are_skipped(server):
    def hint(request):
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n" * 2)
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nnews")

    assert body_of(server.route("/feed", hint)) == b"news"
