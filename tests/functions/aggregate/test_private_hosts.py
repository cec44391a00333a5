"""Only a host that was private when it was added may be. Names go to a stand-in resolver."""

import socket

import pytest

from shared.feeds.opml import read_opml
from shared.net.addresses import is_private_by_name
from shared.services.subscriptions import subscribe as subscribe_by_hand
from shared.storage.content.feeds import PollState
from tests.support.feed_server import posts, rss

PUBLIC = "93.184.216.34"


@pytest.fixture
def answers(monkeypatch):
    """What the next lookups of a name give. After those, it is at 127.0.0.1."""

    def look_up(host, port, *arguments, **options):
        address = queued.pop(0) if queued and host != "127.0.0.1" else "127.0.0.1"
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))]

    queued = []
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return queued


@pytest.fixture
def url(server, answers):
    return server.serve("/feed", rss(*posts([1]))).replace("127.0.0.1", "news.example")


def test_a_lists_public_name_may_not_turn_private_until_it_is_typed(url, store, poll, server):
    store.feeds.add(read_opml(f'<outline xmlUrl="{url}"/>'.encode()).subscriptions)
    poll()
    assert "not a public address" in store.feeds.at(url).state.error
    assert not server.requests
    store.feeds.move(store.feeds.at(url).id, url=url)
    assert poll()["articles added"] == 1


def test_a_typed_name_that_is_private_works(url, store, poll):
    subscribe_by_hand(store.feeds, url)
    assert poll()["articles added"] == 1


def test_a_typed_name_may_not_turn_private(url, store, poll, server, answers, monkeypatch):
    monkeypatch.setattr("shared.services.subscriptions._probe", lambda *_: (None, None))
    answers.append(PUBLIC)
    subscribe_by_hand(store.feeds, url)
    poll()
    assert "not a public address" in store.feeds.at(url).state.error
    assert not server.requests


@pytest.mark.parametrize(("first_answer", "articles"), [("127.0.0.1", 1), (PUBLIC, 0)])
def test_an_earlier_releases_feed_stays_as_its_next_poll_finds_it(
    url, store, subscribe, poll, stored, answers, first_answer, articles
):
    store.feeds.save_state(store.feeds.get(subscribe(url)), PollState())
    answers.append(first_answer)
    poll()
    poll()
    assert len(stored()) == articles


@pytest.mark.parametrize("host", ["10.0.0.2:8080", "[::1]", "localhost", "rsshub", "nas.local"])
def test_a_list_may_name_a_plainly_private_host(host):
    assert is_private_by_name(f"http://ann:secret@{host}/feed")


@pytest.mark.parametrize("host", [PUBLIC, "local.example", "nas.local.example.org"])
def test_other_hosts_count_as_public(host):
    assert not is_private_by_name(f"http://{host}/feed")
