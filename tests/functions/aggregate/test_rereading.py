from unittest import mock

from msgspec.structs import replace

from tests.support.feed_server import rss


def test_links_that_an_earlier_parser_stored_are_corrected_once(
    server, subscribe, poll, store, stored
):
    feed = rss(
        {"title": "Owls", "link": "owls", "guid": "1"},
        {"title": "Bats", "description": 'Seen<a href="#fn1">1</a>'},
    )
    feed_id = subscribe(server.serve("/private/hush/feed.xml", feed, headers={"ETag": "a"}))
    with mock.patch("shared.feeds.xml_feed.public_folder", lambda url, home=None: url):
        poll()
    ids = [article.id for article in stored()]

    def shown():
        return f"{stored()} {store.articles.bodies(ids)}"

    assert shown().count("hush") == 2
    earlier = store.feeds.get(feed_id)
    store.feeds.save_state(earlier, replace(earlier.state, parser_version=0))
    assert poll()["articles edited"] == 2
    assert "hush" not in shown()
    assert [article.id for article in stored()] == ids
    poll()
    assert server.requests[-1][1]["If-None-Match"] == "a"
