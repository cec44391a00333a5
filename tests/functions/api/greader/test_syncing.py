"""What apps are given, and what their marks and stars do."""

import base64
import gzip
import json

import pytest

from functions.api.http.access import APP_WRITES_PER_MINUTE, WRITES_PER_MINUTE
from functions.api.http.calls import Site
from functions.score.job import score
from shared.core.records import Body, Enclosure
from shared.models.reader.events import Kind
from shared.services import selection
from shared.storage.readers.accounts import id_of
from tests.support.apps import ITEM, LABEL, READ, STARRED, STATE, CapyReader, check_two_phones
from tests.support.gateway import Gateway
from tests.support.samples import article, publish

COMETS, LOAVES = ({f"{word} {n}" for n in range(3)} for word in ("Comet", "Loaf"))


def logged(store):
    return [a.event.kind for _, batch in store.event_logs.log(id_of("ada")) for a in batch.actions]


def test_what_one_app_does_reaches_the_other_and_the_site(site, clock):
    _, starred = check_two_phones(site.send, "Ada", site.app.token, clock())
    assert [item["title"] for item in site.app.api.get("/me/bookmarks")["items"]] == [starred]


def test_a_star_teaches_once_and_marking_read_teaches_nothing(site, store):
    app = site.app
    app.tag(app.items, READ)
    app.tag([app.number("Loaf 0")], READ, on=False)
    assert [a["title"] for a in app.api.every(sort="new", unread="true")] == ["Loaf 0"]
    app.text(app.post("mark-all-as-read", s=f"{STATE}reading-list"))
    assert app.api.get("/me/unread")["total"] == 0
    assert not list(store.event_logs.log(id_of("ada")))

    for _ in range(2):
        app.tag([app.number("Comet 1")], STARRED)
    assert logged(store) == [Kind.BOOKMARK]


def test_an_item_brings_its_author_files_picture_and_links(site, clock):
    episode = Enclosure("https://cast.example/1.mp3", "audio/mpeg", 1234)
    card = site.add(
        "<b>Bold</b> & plain",
        text="One <script> line.\nAnother.",
        url="https://cast.example/1",
        author="The night desk",
        image="https://cast.example/1.png",
        enclosures=(episode,),
        comments_url='https://cast.example/1?"#comments',
        published=clock() - 3600,
    )
    site.app.sync(clock())
    item = site.app.items[site.app.number(card.title)]

    assert (item.author, item.published) == ("The night desk", clock() - 3600)
    assert (item.origin.title, item.canonical[0].href) == ("Sky Notes", card.url)
    assert [(file.href, file.type) for file in item.enclosure] == [
        (episode.url, "audio/mpeg"),
        (card.image, "image/*"),
    ]
    assert item.summary.content.startswith("<p>One &lt;script&gt; line.</p><p>Another.</p>")
    for link in (episode.url, "1?&quot;#comments", f"/articles/{card.id}"):
        assert f'{link}">' in item.summary.content


def test_streams_are_filtered_ordered_and_paged(site, clock):
    app, sky = site.app, f"feed/{site.sky.id}"
    newest = [app.number(title) for title in reversed(site.cards)]
    app.tag(newest[:1], READ)
    app.tag(newest[:2], STARRED)

    assert app.ids(n=2) == newest
    assert app.ids(n=4, r="o") == newest[::-1]
    assert app.titles(app.ids(sky)) == app.titles(app.ids("user/7/label/space/sky")) == COMETS
    assert app.ids(READ) == app.ids(it=[STARRED, READ]) == newest[:1]
    assert app.ids(STARRED, xt=READ) == newest[1:2]
    assert app.titles(app.ids(xt=sky)) == LOAVES
    assert app.ids(ot=clock() - 120, nt=clock() - 60) == newest[1:3]
    assert app.ids("feed/unknown") == app.ids(f"{STATE}broadcast") == []

    page = app.decoded(app.get(f"stream/contents/{LABEL}Space%2FSky", n=2))
    rest = app.decoded(app.get("stream/contents", s=sky, c=page["continuation"]))
    assert [item["title"] for item in page["items"] + rest["items"]] == sorted(COMETS)[::-1]
    assert "continuation" not in rest
    assert STARRED in page["items"][0]["categories"]

    counts = {c["id"]: c["count"] for c in app.decoded(app.get("unread-count"))["unreadcounts"]}
    assert (counts[f"{STATE}reading-list"], counts[sky], counts[f"{LABEL}Baking"]) == (5, 3, 2)


def test_a_late_article_with_an_old_date_is_new_to_an_app(site, clock):
    last_sync = clock() + 1
    clock.advance(60)
    site.add("Late comet", published=clock() - 30 * 86_400)
    site.app.sync(clock())
    assert site.app.titles(site.app.ids(ot=last_sync)) == {"Late comet"}


@pytest.mark.parametrize("unit", [1, 10**3, 10**6])
def test_marking_all_read_spares_other_feeds_and_later_arrivals(site, clock, unit):
    seen = site.cards["Comet 1"].first_seen * unit
    assert (
        site.app.text(site.app.post("mark-all-as-read", s=f"feed/{site.sky.id}", ts=seen)) == "OK"
    )
    assert site.app.titles(site.app.ids(READ)) == {"Comet 0", "Comet 1"}


def test_every_spelling_of_an_id_is_understood(site, clock):
    for n in range(12):
        site.add(f"Nebula {n}")
    app = site.app
    for spelling in ("16", "0000000000000010", f"{ITEM}10", f"{ITEM}0000000000000010"):
        unknown = ["-5", "0", "99999", f"{ITEM}ffffffffffffffff"]
        answer = app.decoded(app.post("stream/items/contents", i=[spelling, *unknown]))
        assert [item["id"] for item in answer["items"]] == [f"{ITEM}0000000000000010"]
        assert app.text(app.post("edit-tag", i=unknown, a=[READ, STARRED, f"{LABEL}Later"])) == "OK"


def test_bad_input_is_named_and_changes_nothing(site):
    app = site.app
    refused = {
        "item's id": app.post("edit-tag", i=["1", "one"], a=READ),
        "both add and remove": app.post("edit-tag", i="1", a=READ, r=READ),
        "s is missing": app.post("mark-all-as-read"),
        "ts must be": app.post("mark-all-as-read", s=f"{STATE}reading-list", ts="today"),
        "stream's id": app.get("stream/items/ids", s="everything"),
        "continuation": app.get("stream/items/ids", c="?"),
        "20,000 parameters": app.post("edit-tag", i=["1"] * 20_001, a=READ),
    }
    for cause, answer in refused.items():
        assert answer.status == 400
        assert cause in answer.data.decode()
    assert app.ids(READ) == []


@pytest.mark.parametrize("kind", ["words", "sources", "topics", "feeds"])
def test_mutes_hold_except_for_stars(site, clock, kind, monkeypatch):
    monkeypatch.setattr(selection, "_MOST_SEARCHED", 2)
    site.app.tag([site.app.number("Loaf 0")], STARRED)
    muted = {"words": "loaf", "sources": "loaf.example", "topics": "Baking", "feeds": site.oven.id}
    assert site.app.api.request("PUT", "/me/mutes", json={kind: [muted[kind]]}).status == 200

    app = CapyReader(site.send, "ada", site.app.token)
    app.sync(clock())
    assert (app.titles(app.unread), app.titles(app.starred)) == (COMETS, {"Loaf 0"})
    monkeypatch.undo()  # lists search all that they give, but counts only so many
    assert app.decoded(app.get("unread-count"))["max"] == 3
    assert b"Loaf" not in app.request("GET", f"/reader/atom/feed%2F{site.oven.id}").data


def test_a_hidden_article_is_gone_at_once(site, store, clock):
    store.articles.moderate(site.cards["Loaf 1"].id, clock(), hidden=True, breaking=None)
    answer = site.app.decoded(site.app.post("stream/items/contents", i=list(site.app.items)))
    assert {item["title"] for item in answer["items"]} == COMETS | LOAVES - {"Loaf 1"}


def test_articles_without_a_feed_get_a_stand_in(site, store, clock):
    site.add("A submitted link", None, category="Links")
    site.app.tag([site.app.number("Loaf 0")], STARRED)
    store.feeds.remove(site.oven.id)

    app = CapyReader(site.send, "ada", site.app.token)
    app.sync(clock())
    assert {feed.title: app.titles(app.ids(feed.id)) for feed in app.feeds.values()} == {
        "Sky Notes": COMETS,
        "Other articles in Links": {"A submitted link"},
        "Other articles in Baking": {"Loaf 0"},
    }


def test_marks_sent_one_by_one_have_a_limit_of_their_own(site, store, clock, monkeypatch):
    app = site.app
    for n in range(WRITES_PER_MINUTE + 10):
        app.tag([1], READ, on=n % 2 == 0)
    assert app.api.vote(site.cards["Comet 0"].id, 1)

    count = store.rates.count
    monkeypatch.setattr(store.rates, "count", lambda _, *more: count(APP_WRITES_PER_MINUTE, *more))
    assert app.post("edit-tag", i=1, a=READ).status == 429
    assert app.post("stream/items/contents", i=1).status == 200


def test_long_articles_reach_an_app_in_responses_that_fit_lambda(site, store, settings, run, clock):
    html = '<p title="">ж</p>' * 10_000
    cards = (article(f"Long {n}", clock(), feed=site.sky.id)[0] for n in range(30))
    publish(store, ((card, Body("ж", html)) for card in cards))
    score(run)
    gateway = Gateway(Site(store, settings, clock))

    def get(path, **query):
        answer = gateway.request(site.app.token, "GET", path, **query)
        assert answer["statusCode"] == 200
        assert len(json.dumps(answer)) < 6 * 2**20
        return base64.b64decode(answer["body"]) if answer["isBase64Encoded"] else answer["body"]

    first = json.loads(get("/reader/api/0/stream/contents", n=100))
    rest = json.loads(get("/reader/api/0/stream/contents", n=100, c=first["continuation"]))
    items = first["items"] + rest["items"]
    assert len({item["id"] for item in items}) == len(items) == 36
    assert sum(item["summary"]["content"].startswith(html) for item in items) == 30
    assert get(f"/reader/atom/feed/{site.sky.id}", n=100)

    wanted = site.app.post("stream/items/contents", i=list(range(1, 37)))
    assert len(json.dumps(wanted.data.decode())) < 6 * 2**20
    for _ in range(2):  # an app asks again for what it lacks
        site.app.sync(clock())
    assert len(site.app.items) == 36


def test_contents_are_compressed_and_read_in_one_batch(site, store):
    headers = {"Authorization": f"GoogleLogin auth={site.app.token}", "Accept-Encoding": "gzip"}

    def round_trips(ids):
        before = store.table.usage.requests.total()
        path = "/reader/api/0/stream/items/contents"
        answer = site.send("POST", path, headers=headers, body=ids, decode_content=False)
        assert json.loads(gzip.decompress(answer.data))["items"]
        return store.table.usage.requests.total() - before

    assert round_trips("i=1&i=2&i=3") == round_trips("i=1&i=2&i=3&i=4&i=5&i=6") <= 5
