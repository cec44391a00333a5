"""Imported stars are one reader's bookmarks and training, and nobody else's business."""

import json

import pytest

from newsvane.repair.repairing import repair
from shared.core.times import DAY
from shared.services.accounts.export_and_erase import erase, export
from shared.services.personal import stars
from shared.storage.backends.protocols import Delete, Key
from shared.storage.content.feeds import Subscription
from shared.storage.readers.credentials import Kind
from tests.support import public_web
from tests.support.apps import STARRED, CapyReader, NetNewsWire, over_http
from tests.support.feed_server import rss
from tests.support.http import Client
from tests.support.samples import about, article, publish
from tests.support.stars import MARCH, export_of, star

LINK = "https://example.org/zugzwang"
SECRET = star("Zugzwang explained", LINK, "<p>A <b>quixotic</b> move.<script>x()</script></p>")


def upload(reader, *items):
    return reader.open("/saved/import").press("Import", stars=("stars.json", export_of(*items)))


def get(reader, path):
    return json.loads(reader.request(f"/api/v1{path}").data)


def saved(reader):
    return get(reader, "/me/bookmarks?limit=100")["items"]


def lasting(store):
    return {
        k: item for k, item in store.table.scan() if not k.partition.startswith(("rate", "rec"))
    }


def numbered(count):
    return [star(f"Star {n}", f"{LINK}/{n}", starred=MARCH + n) for n in range(count)]


def test_a_star_is_saved_and_readable_and_a_second_import_changes_nothing(reader, store):
    assert "Saved 1 article." in upload(reader, SECRET).text
    before = lasting(store)
    assert "You already had 1 article" in upload(reader, SECRET).text
    assert lasting(store) == before
    [article] = saved(reader)
    assert (article["saved"], article["private"]) == (True, True)
    shown = reader.open("/saved").follow("Zugzwang explained")
    assert "<b>quixotic</b>" in shown.html
    assert "x()" not in shown.html


def test_nothing_of_it_is_stored_outside_its_readers_partition(reader, admin, store, news, tick):
    before = lasting(store)
    upload(reader, SECRET)
    [article], ines = saved(reader), store.readers.named("Ines").id
    changed = {key for key, item in lasting(store).items() if before.get(key) != item}
    assert {key for key in changed if key.partition != f"reader#{ines}"} == {("copy-owners", ines)}

    path = f"/articles/{article['id']}"
    reader.open("/saved").press("Save")
    reader.open(path).press("Save")
    tick()
    assert reader.open(path).status == 200
    assert admin.open(path).status == 404
    for listed in ("/articles?sort=new", "/search?q=quixotic", "/changes", "/me/for-you"):
        assert article["id"] not in json.dumps(get(admin, listed)["items"])


def test_its_reader_finds_it_among_the_sites_articles(reader, admin, store, clock, tick):
    def found(who, query):
        page = get(who, f"/search?q={query}&limit=1")
        items = page["items"]
        if page["next_cursor"]:
            items += get(who, f"/search?q={query}&cursor={page['next_cursor']}")["items"]
        assert page["total"] == len(items)
        return {item["title"]: item["snippet"] for item in items}

    publish(store, [article("A quixotic quest", clock())])
    tick()
    upload(reader, SECRET)
    assert found(reader, "quixotic").keys() == {"A quixotic quest", "Zugzwang explained"}
    assert found(admin, "quixotic").keys() == {"A quixotic quest"}
    assert not found(admin, "zugzwang")
    assert "<mark>" in found(reader, '"quixotic move"')["Zugzwang explained"]
    assert "<b>quixotic</b>" in reader.open("/search?q=zugzwang").follow("Zugzwang explained").html

    reader.open("/saved").press("Save")
    assert not found(reader, "zugzwang")


@pytest.mark.parametrize("kind", [NetNewsWire, CapyReader])
def test_only_its_readers_apps_have_it(kind, reader, admin, store, server, clock, tick):
    def synced(name):
        token = store.credentials.issue(store.readers.named(name).id, Kind.API, clock())
        app = kind(over_http(reader.origin), name, token)
        app.sync(clock())
        return app

    upload(reader, SECRET, *numbered(2))
    store.readers.add("Olga", clock())
    app, other = synced("Ines"), synced("Olga")
    number = app.number("Zugzwang explained")
    assert app.titles(app.starred) == {"Zugzwang explained", "Star 0", "Star 1"}
    assert "<b>quixotic</b>" in app.items[number].summary.content
    assert app.ids(STARRED, n=1) == app.ids(STARRED, n=1, r="o")[::-1] == app.ids(*app.feeds)
    assert not app.unread
    assert (other.feeds, other.ids()) == ({}, [])
    assert not other.decoded(other.post("stream/items/contents", i=number))["items"]

    app.tag([number], STARRED, on=False)
    assert len(saved(reader)) == len(app.ids(STARRED)) == 2
    app.tag([number], STARRED)
    feed = rss({"title": "As published", "link": LINK})
    store.feeds.add([Subscription(server.serve("/feed", feed))])
    assert number in app.ids(STARRED)
    tick()
    app.sync(clock())
    assert app.titles(app.starred) == {"As published", "Star 0", "Star 1"}


def test_a_private_copy_takes_no_vote(reader, store, clock):
    upload(reader, SECRET)
    [article] = saved(reader)
    csrf = reader.open("/saved").all("//*[@name='csrf']/@value")[0]
    reader.open(f"/articles/{article['id']}", "POST", {"csrf": csrf, "kind": "like"})
    token = store.credentials.issue(store.readers.named("Ines").id, Kind.API, clock())
    api = Client(reader.origin).with_token(token)
    assert api.request("PUT", f"/articles/{article['id']}/vote", json={"value": 1}).status == 400
    assert not store.votes.tallies([article["id"]])


def test_a_feed_makes_it_everyones_in_the_feeds_own_words(reader, admin, store, server, tick):
    upload(reader, SECRET)
    feed = rss({"title": "As published", "link": f"{LINK}/?utm_source=rss"})
    store.feeds.add([Subscription(server.serve("/feed", feed))])
    tick()
    [public], [own] = get(admin, "/articles?sort=new")["items"], saved(reader)
    assert (public["title"], public["saved"]) == ("As published", False)
    assert (own["id"], own["title"]) == (public["id"], "As published")
    assert (own["saved"], own["read"], own["private"]) == (True, True, False)

    upload(admin, SECRET)
    [own] = saved(admin)
    assert (own["title"], own["saved"]) == ("As published", True)
    assert "quixotic" not in admin.open(f"/articles/{own['id']}").html


def test_the_bookmarks_feed_has_the_copys_text_and_never_a_hidden_articles(
    reader, store, server, clock, tick
):
    feed = rss({"title": "As published", "link": LINK, "description": "Something libellous"})
    store.feeds.add([Subscription(server.serve("/feed", feed))])
    tick()
    [(_, hidden)] = store.articles.newest(None)
    store.articles.moderate(hidden, clock(), hidden=True, breaking=None)
    tick()
    upload(reader, SECRET)

    token = store.credentials.issue(store.readers.named("Ines").id, Kind.FEED, clock())
    [entry] = get(reader, f"/feeds/bookmarks.json?token={token}")["items"]

    assert "<b>quixotic</b>" in entry["content_html"]
    assert "libellous" not in json.dumps(entry)


def test_a_submitted_link_makes_it_everyones_too(reader, admin, server, tick):
    upload(reader, star("My own words", public_web.LINK))
    with public_web.public_web(server):
        assert "Submitted" in admin.open("/submit").press("Submit", url=public_web.LINK).text
    tick()
    [own] = saved(reader)
    assert (own["title"], own["saved"], own["private"]) == (public_web.TITLE, True, False)


@pytest.mark.parametrize("liked", ["space", "baking"])
def test_stars_are_the_first_training(liked, reader, store, clock, tick):
    subjects = "space", "baking"
    publish(store, [about(subject, n, clock()) for n in range(8) for subject in subjects])
    tick()
    earlier = [about(liked, n, clock()) for n in range(20, 26)]
    upload(reader, *(star(a.title, f"{LINK}/{a.id}", body.text) for a, body in earlier))
    wanted = {about(liked, n, clock())[0].id for n in range(8)}
    picks = get(reader, "/me/for-you?limit=3")
    assert picks["personal"]
    assert {pick["id"] for pick in picks["items"]} <= wanted
    named = {why["article"] for pick in picks["items"] for why in pick["reasons"]}
    assert named & {article["id"] for article in saved(reader)}


def test_an_unsaved_copy_is_deleted_after_a_week_unless_it_is_saved_again(reader, store, clock):
    upload(reader, *numbered(2))
    paths = [f"/articles/{article['id']}" for article in saved(reader)]
    for path in (*paths, paths[0]):
        reader.open(path).press("Save")
    store.table.expire(clock() + 8 * DAY)
    assert [reader.open(path).status for path in paths] == [200, 404]


def test_an_upload_stops_in_time_and_the_next_one_finishes_it(reader, monkeypatch):
    monkeypatch.setattr(stars, "TRAINED", 2)
    with monkeypatch.context() as hurry:
        hurry.setattr(stars, "UPLOAD_SECONDS", -1)
        assert "with 3 articles to go" in upload(reader, *numbered(5)).text
    monkeypatch.setattr(stars, "MAX_BOOKMARKS", 4)
    assert "no room for the oldest 1 article" in upload(reader, *numbered(5)).text
    assert [article["title"] for article in saved(reader)] == [f"Star {n}" for n in (4, 3, 2, 1)]


def test_a_wrong_file_gets_one_message_and_uploads_are_rate_limited(reader):
    def problem():
        return reader.open("/saved/import").press("Import", stars=("a.xml", b"<opml/>")).problem

    assert all("not an export" in problem() for _ in range(10))
    assert "10 files an hour" in problem()


def test_export_repair_and_erasure_cover_them(reader, run, store):
    upload(reader, SECRET)
    ines, [article] = store.readers.named("Ines"), saved(reader)
    assert [row["url"] for row in export(store, ines)["imported_articles"]] == [LINK]
    store.table.write(Delete(Key("copy-owners", ines.id)))
    repair(run)
    assert store.copies.owners_of([article["id"]]) == [(ines.id, article["id"])]
    erase(store, ines, run.clock())
    assert not [key for key in lasting(store) if ines.id in "".join(key)]
