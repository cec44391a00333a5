import pytest

from shared.storage.content.feeds import Subscription
from tests.support.feed_server import rss

FEED = """<rss xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><item>
<title>Hedges</title><link>https://example.org/12</link><author>Ann Lee</author>
<enclosure url="http://example.org/12.mp3" type="audio/mpeg"/>
<itunes:duration>31:10</itunes:duration><itunes:image href="http://example.org/12.jpg"/>
<description><![CDATA[<p>We lay a hedge.</p>
<iframe src="https://www.youtube.com/embed/abcdefghijk?rel=0"></iframe>
<video autoplay onplay="steal()" src="/clip.mp4"></video>]]></description>
</item></channel></rss>"""


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"public": True})


@pytest.fixture
def feed_id(server, store, tick):
    (subscription,) = store.feeds.add([Subscription(server.serve("/feed", FEED))])
    tick()
    return subscription.id


@pytest.mark.usefixtures("feed_id")
@pytest.mark.parametrize("is_signed_in", [False, True])
def test_thumbnails_send_no_referrer_and_can_be_turned_off(stranger, join, is_signed_in):
    visitor = join("Ines") if is_signed_in else stranger
    session, page = visitor.cookie, visitor.open("/?sort=new")
    (thumbnail,) = page.all("//img[@class!='feed-icon']")
    assert thumbnail.get("src") == "https://example.org/12.jpg"
    assert thumbnail.get("referrerpolicy") == "no-referrer"
    assert "Audio, 31 min" in page.text

    for button, count in ("Hide thumbnails", 0), ("Show thumbnails", 1):
        page.press(button)
        visitor.cookie = f"{session}; {visitor.cookie if count == 0 else ''}"
        page = visitor.open("/?sort=new")
        assert len(page.all("//img[@class!='feed-icon']")) == count


@pytest.mark.usefixtures("feed_id")
def test_players_load_nothing_until_asked_and_an_embed_is_a_link(stranger):
    page = stranger.open("/?sort=new").follow("Hedges")
    assert [
        dict(player.attrib) | {"aria-labelledby": ""} for player in page.all("//audio|//video")
    ] == [
        {
            "controls": "",
            "preload": "none",
            "src": f"https://example.org/{name}",
            "aria-labelledby": "",
        }
        for name in ("12.mp3", "clip.mp4")
    ]
    assert page.all("//a[@class='embed']/@href") == ["https://www.youtube.com/watch?v=abcdefghijk"]
    assert not page.all("//iframe")
    assert "Ann Lee" in page.text
    assert page.headers["Referrer-Policy"] == "same-origin"


@pytest.mark.parametrize("kind", ["audio/mpeg", "text/html", "binary/octet-stream"])
def test_a_recording_plays_however_its_entry_offers_it(server, store, tick, stranger, kind):
    feed = FEED.replace("audio/mpeg", kind).replace(
        "hedge.", '<a href="http://example.org/12.mp3">hedge</a>'
    )
    notes = '<enclosure url="https://example.org/12.pdf" type="application/pdf"/>'
    store.feeds.add([Subscription(server.serve("/feed", feed.replace("<item>", f"<item>{notes}")))])
    tick()
    page = stranger.open("/?sort=new").follow("Hedges")
    assert page.all("//audio/@src") == ["https://example.org/12.mp3"]


def test_a_video_shows_its_thumbnail_until_it_plays(server, store, tick, stranger):
    store.feeds.add([Subscription(server.serve("/feed", FEED.replace("audio/mpeg", "video/mp4")))])
    tick()
    page = stranger.open("/?sort=new").follow("Hedges")
    assert page.all("//video/@poster") == ["https://example.org/12.jpg"]


def test_an_administrator_turns_a_feeds_full_text_off(admin, feed_id, store):
    for button, is_on in ("Turn full text off", False), ("Turn full text on", True):
        assert "Full text is" in admin.open(f"/admin/feeds/{feed_id}").press(button).text
        assert store.feeds.get(feed_id).subscription.full_text is is_on


def test_a_picture_without_words_opens_on_the_site(server, store, tick, stranger):
    strip = {
        "title": "Strip 88",
        "link": "https://example.org/88",
        "description": '<img src="/88.png">',
    }
    store.feeds.add([Subscription(server.serve("/feed", rss(strip)))])
    tick()
    page = stranger.open("/?sort=new").follow("Strip 88")
    assert page.all("//*[@class='prose']//img/@src") == ["https://example.org/88.png"]
