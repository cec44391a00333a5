import pytest

from tests.support.apps import LABEL, CapyReader, NetNewsWire
from tests.support.feed_server import posts, rss
from tests.support.scene import FEED_SECRET


def folders(app, clock):
    app.sync(clock())
    return {feed.title: feed.categories[0].label for feed in app.feeds.values()}


def test_only_administrators_see_addresses(site):
    admin = site.sign_up("root", admin=True)
    assert all(FEED_SECRET in feed.url for feed in admin.feeds.values())
    assert FEED_SECRET not in repr([site.app.feeds, site.app.items])
    assert len({feed.url for feed in site.app.feeds.values()}) == 2


@pytest.mark.parametrize("kind", [NetNewsWire, CapyReader])
def test_an_administrator_manages_feeds_from_an_app(site, server, clock, kind):
    admin, url = site.sign_up("root", kind, admin=True), server.serve("/feed", rss(*posts([1])))
    feed = admin.subscribe(url, "Hills & dales", "The valley")
    assert folders(site.app, clock)["The valley"] == "Hills & dales"

    admin.text(admin.post("rename-tag", s=f"{LABEL}Hills & dales", dest=f"{LABEL}Outdoors"))
    assert folders(site.app, clock)["The valley"] == "Outdoors"
    admin.text(admin.post("disable-tag", s=f"{LABEL}Outdoors"))
    assert folders(site.app, clock)["The valley"] == "general"
    admin.text(admin.post("subscription/edit", s=feed, ac="unsubscribe"))
    assert "The valley" not in folders(site.app, clock)

    form = {"s": f"feed/{url}", "ac": "subscribe", "a": f"{LABEL}Back", "t": "Again"}
    admin.text(admin.post("subscription/edit", **form))
    assert folders(site.app, clock)["Again"] == "Back"


def test_a_list_is_imported(site, clock):
    admin = site.sign_up("root", admin=True)
    opml = '<opml><outline text="Art"><outline text="Ink" xmlUrl="https://ink.example/"/></outline></opml>'
    admin.text(admin.request("POST", "/reader/api/0/subscription/import", opml))
    assert folders(admin, clock)["Ink"] == "Art"
