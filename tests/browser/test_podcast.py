import wave
from io import BytesIO

import pytest
from playwright.sync_api import expect

from shared.storage.content.feeds import Subscription

pytestmark = pytest.mark.xdist_group("browser")

EPISODE = "https://example.org/12.wav"
FEED = f"""<rss><channel><item><title>Hedges</title><link>https://example.org/12</link>
<enclosure url="{EPISODE}" type="audio/wav"/></item></channel></rss>"""


def silence():
    with wave.open(content := BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return content.getvalue()


def test_an_episode_plays_and_its_publisher_learns_no_page(open_tab, reader, server, store, tick):
    store.feeds.add([Subscription(server.serve("/podcast", FEED))])
    tick()
    [(_, article_id)] = store.articles.newest(None)
    tab = open_tab(reader.origin, reader.cookie)
    tab.route(EPISODE, lambda route: route.fulfill(body=silence(), content_type="audio/wav"))
    tab.goto(f"/articles/{article_id}")

    player = tab.locator("audio")
    with tab.expect_request(EPISODE) as asked:
        player.press("Space")
    expect(player).to_have_js_property("ended", True)
    assert "referer" not in asked.value.all_headers()
