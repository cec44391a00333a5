import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.errors import AlreadyExistsError, InvalidInputError, NotFoundError
from shared.feeds.opml import read_opml, write_opml
from shared.storage.content.feeds import Subscription
from tests.support.command import Command
from tests.support.feed_server import rss

URL = "https://example.org/feed?a=1&copy=2"


@pytest.mark.parametrize(
    "outline",
    [
        f'<outline text="The "best" <b>news</b>" xmlUrl="{URL}"/>',
        f"<OUTLINE XMLURL = ' {URL} '></OUTLINE>",
        f'<outline description="a > b <br/>" type="rss" url="{URL}" />',
        f'<!-- <outline xmlUrl="https://example.org/old"/> --><outline xmlUrl="{URL}"/>',
    ],
)
def test_malformed_outlines(outline):
    listed = f'<opml><body><outline title="Café">{outline}</outline><outline xmlUrl="{URL}3"/>'
    found = read_opml(listed.encode("cp1252")).subscriptions
    assert [(feed.url, feed.category) for feed in found] == [(URL, "Café"), (f"{URL}3", "general")]


def test_a_bad_address_is_reported_and_spoils_nothing():
    found = read_opml(f'<outline xmlUrl="ftp://x"/><outline xmlUrl="{URL}"/>'.encode())
    assert len(found.subscriptions) == 1
    assert "ftp://x" in found.faults[0]


def test_another_kind_of_file_is_refused():
    with pytest.raises(InvalidInputError, match="not an OPML"):
        read_opml(rss().encode())


@given(st.text("aé山&<>\"'=/", min_size=1, max_size=20))
def test_export_and_import_round_trip(category):
    subscriptions = [Subscription(URL, category, "Valley Notes")]
    assert read_opml(write_opml(subscriptions)).subscriptions == subscriptions


def test_a_category_keeps_its_first_spelling(store):
    store.feeds.add([Subscription(URL, " Local  News")])
    assert store.feeds.add([Subscription(f"{URL}3", "LOCAL NEWS")])[0].category == "Local News"


def test_the_command(tmp_path, server):
    newsvane, elsewhere = Command(tmp_path / "one"), Command(tmp_path / "other")
    url = server.url("/feed")
    newsvane("feeds", "add", url, "--category", "Local")
    assert "Already" in newsvane("feeds", "add", url).stderr
    (tmp_path / "list.opml").write_text(newsvane("feeds", "export").stdout)
    elsewhere("feeds", "import", tmp_path / "list.opml")
    (feed,) = elsewhere.json("feeds", "list")
    assert (feed["url"], feed["category"], feed["status"]) == (url, "Local", "new")
    assert len(server.requests) == 1  # to add it; neither a repeat nor an import asks
    newsvane("feeds", "remove", url)
    assert "No feed has" in newsvane("feeds", "remove", url, succeeds=False).stderr
    assert "Feeds added: 15." in newsvane("feeds", "import", "--starter").stderr


def test_the_commands_that_change_a_feed(tmp_path, server):
    newsvane = Command(tmp_path)
    site = server.serve("/", '<html><link rel="alternate" type="application/rss+xml" href="news">')
    url = server.serve("/news", rss())
    assert f"Found its feed at {url}" in newsvane("feeds", "add", site).stderr
    newsvane("feeds", "pause", url)
    newsvane("feeds", "move", site, "--category", "auto")
    (feed,) = newsvane.json("feeds", "list")
    assert (feed["url"], feed["status"], feed["category"]) == (url, "paused", "auto")
    assert "paused" in newsvane("feeds", "retry", feed["id"]).stderr
    newsvane("feeds", "resume", feed["id"])
    assert f'xmlUrl="{url}"' in newsvane("feeds", "export").stdout


def test_a_moved_feed_keeps_its_id_and_frees_its_address(store):
    store.feeds.add([Subscription(URL), Subscription(f"{URL}3")])
    feed = store.feeds.at(URL)
    with pytest.raises(AlreadyExistsError):
        store.feeds.move(feed.id, url=f"{URL}3")
    store.feeds.move(feed.id, url=f"{URL}4")
    assert store.feeds.add([Subscription(URL), Subscription(f"{URL}4")]) == [Subscription(URL)]
    assert store.feeds.at(f"{URL}4").id == feed.id != store.feeds.at(URL).id


@pytest.mark.parametrize("feed_id", ["", "owls", "ab" * 2000])
def test_an_unknown_id_is_not_found(store, feed_id):
    with pytest.raises(NotFoundError):
        store.feeds.pause(feed_id)
