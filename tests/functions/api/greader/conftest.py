from types import SimpleNamespace

import pytest

from functions.api.http.calls import Site
from functions.score.job import score
from shared.storage.content.feeds import Subscription
from tests.support.apps import NetNewsWire, over_http
from tests.support.http import serving
from tests.support.samples import article, publish
from tests.support.scene import FEED_SECRET


@pytest.fixture
def site(store, settings, clock, run):
    """Three articles in each of two feeds, and a reader's app that has synced them."""
    sky, oven = store.feeds.add(
        Subscription(f"https://example.org/{path}?{FEED_SECRET}", category)
        for path, category in (("sky", "Space/Sky"), ("oven", "Baking"))
    )
    store.feeds.rename(sky.id, "Sky Notes")

    def add(title, feed=sky, **fields):
        where = {"feed": feed.id, "category": feed.category} if feed else {}
        [card] = publish(store, [article(title, clock(), **where | fields)])
        score(run)
        return card

    def sign_up(name, kind=NetNewsWire, **role):
        token = store.readers.add(name, clock(), **role)[1]
        app = kind(send, name, token)
        app.sync(clock())
        app.token, app.api = token, stranger.with_token(token)
        return app

    cards = {}
    for n in range(3):
        for word, feed in (("Comet", sky), ("Loaf", oven)):
            clock.advance(60)
            cards[f"{word} {n}"] = add(f"{word} {n}", feed, source=f"{word.lower()}.example")
    with serving(Site(store, settings, clock)) as stranger:
        send = over_http(stranger.origin)
        yield SimpleNamespace(
            sky=sky, oven=oven, cards=cards, add=add, sign_up=sign_up, send=send, app=sign_up("ada")
        )
