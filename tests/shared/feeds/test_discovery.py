import pytest

from shared.core.errors import InvalidInputError
from shared.services.subscriptions import health, subscribe
from tests.support.feed_server import FeedServer, rss


def offer(href, kind="application/rss+xml", title="Posts"):
    return f'<link rel="alternate" type="{kind}" title="{title}" href="{href}">'


@pytest.mark.parametrize(
    "page",
    [
        offer("news.xml"),
        "<LINK REL='Alternate Home' TYPE='Application/Atom+XML' HREF=' /blog/news.xml '>",
        offer("/talk.xml", title="Comments") + offer("news.xml"),
        offer("/missing") + offer("/api", "application/json") + offer("news.xml"),
        offer("http://[") + offer("javascript:x()") + offer("news.xml"),
        '<base href="/blog/2025/">' + offer("../news.xml"),
        '<body><a href="/about">About</a><a href="news.xml">Subscribe</a>',
    ],
)
def test_a_sites_address_leads_to_its_feed(store, server, page):
    url = server.serve("/blog/news.xml", rss())
    server.serve("/talk.xml", rss())
    server.serve("/api", '{"posts": []}')
    feed, is_new, trouble = subscribe(store.feeds, server.serve("/blog/", f"<!doctype html>{page}"))
    assert (health(feed)["url"], is_new, trouble) == (url, True, None)
    assert not subscribe(store.feeds, url).is_new


def test_a_feed_in_a_usual_place_is_found_and_not_added_twice(store, server):
    first = subscribe(store.feeds, server.serve("/blog/index.xml", rss())).feed
    assert subscribe(store.feeds, server.serve("/blog", "<html>")) == (first, False, None)


def test_a_page_with_no_feed_is_refused(store, server):
    with pytest.raises(InvalidInputError, match="web page"):
        subscribe(store.feeds, server.serve("/", "<html>"))
    assert store.feeds.all() == []


@pytest.mark.parametrize(("status", "cause"), [(503, "503"), (200, "web page")])
def test_a_feed_that_is_down_is_added_with_the_cause(store, server, status, cause):
    subscribed = subscribe(store.feeds, server.serve("/feed", "<html>Back soon", status=status))
    assert subscribed.is_new
    assert cause in subscribed.trouble


def test_a_page_cannot_lead_to_another_private_port(store, server):
    with FeedServer() as other:
        with pytest.raises(InvalidInputError):
            subscribe(store.feeds, server.serve("/", offer(other.serve("/feed", rss()))))
        assert not other.requests
