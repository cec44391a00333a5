"""Feeds as readers see them: named on their articles, and never by their address."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from functions.aggregate.job import aggregate
from functions.score.job import score
from functions.search.job import reindex
from shared.core.times import HOUR, to_iso
from shared.services.categories import rename_category
from shared.storage.content.directory import UNTITLED, public_feed
from shared.storage.content.feeds import Feed, PollState, Subscription
from tests.support.feed_server import posts, rss


@pytest.fixture
def follow(run, server):
    """Subscribes to a feed of the given posts, and brings them in. Returns the feed's id."""

    def subscribe(title, numbers, category="general"):
        url = server.serve(f"/{len(run.store.feeds.all())}", rss(*posts(numbers), title=title))
        [added] = run.store.feeds.add([Subscription(url, category)])
        aggregate(replace(run, force=True))
        score(run)
        return added.id

    return subscribe


def named(items):
    return {item["title"]: [feed["title"] for feed in item["feeds"]] for item in items}


@pytest.mark.parametrize("path", ["/articles", "/articles?sort=new", "/me/for-you"])
def test_an_article_names_every_feed_that_carried_it(reader, follow, path):
    follow("Valley Notes", [1, 2])
    reader.get(path)
    follow("Hill Notes", [2, 3])

    assert named(reader.get(path)["items"]) == {
        "Post 1": ["Valley Notes"],
        "Post 2": ["Valley Notes", "Hill Notes"],
        "Post 3": ["Hill Notes"],
    }


def test_a_removed_feed_is_named_no_more(reader, follow, store):
    first, second = follow("Valley Notes", [1]), follow("Hill Notes", [1], "Hills")
    assert [feed["id"] for feed in reader.get("/feeds")["items"]] == [second, first]

    store.feeds.remove(first)

    assert named(reader.every()) == {"Post 1": ["Hill Notes"]}
    [left] = reader.get("/feeds")["items"]
    assert f"/icons/{second}/" in left.pop("icon")
    assert left == {"id": second, "title": "Hill Notes", "category": "Hills", "site": None}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('site:"The Verge"', [1, 2]),
        ("site:theverge", [1, 2]),
        ("post -site:THEVERGE", [3]),
        ("site:theverge site:hill", [1, 2, 3]),
        ("site:verg", []),
    ],
)
def test_search_finds_a_feeds_articles_by_its_name(reader, follow, run, query, expected):
    follow("Hill Notes", [2, 3])
    follow("The Verge - All Posts", [1, 2])
    reindex(run)

    found = reader.get(f"/search?q={quote(query)}")["items"]

    assert sorted(named(found)) == [f"Post {number}" for number in expected]


def test_a_new_name_is_shown_and_searched_at_once(reader, follow, run):
    feed = follow("Valley Notes", [1])
    reindex(run)
    reader.every()

    run.store.feeds.rename(feed, "Gossip")

    assert named(reader.get("/search?q=site:gossip")["items"]) == {"Post 1": ["Gossip"]}


def test_a_former_name_is_searched_until_another_feed_takes_it(reader, follow, run, server):
    def found(name):
        return sorted(named(reader.get(f'/search?q=site:"{name}"')["items"]))

    valley, hill = follow("Valley Notes", [1]), follow("Hill Notes", [2])
    reindex(run)
    server.serve("/0", rss(*posts([1]), title="Dale Diary"))
    run.store.feeds.retry(valley)
    aggregate(run)
    run.store.feeds.rename(valley, "Gossip")
    assert found("Valley Notes") == found("valley") == found("Dale Diary") == ["Post 1"]

    run.store.feeds.rename(hill, "Valley Notes")
    assert found("Valley Notes") == ["Post 2"]


def test_a_muted_feed_leaves_lists_searches_and_counts(reader, follow, run):
    muted, kept = follow("Valley Notes", [1]), follow("Hill Notes", [2])
    reindex(run)

    assert reader.request("PUT", "/me/mutes", json={"feeds": ["nothing"]}).status == 400
    reader.request("PUT", "/me/mutes", json={"feeds": [muted]})
    reader.request("PUT", "/me/mutes", json={"words": ["oven"]})  # as a program for 0.1.0 would

    for path in ("/articles", "/articles?sort=new", "/me/for-you", "/search?q=post"):
        assert list(named(reader.get(path)["items"])) == ["Post 2"]
    assert reader.get("/search?q=post")["muted"] == 1
    unread = reader.get("/me/unread")
    assert (unread["total"], list(unread["feeds"])) == (1, [kept])


def test_a_move_reaches_search_and_unread_counts(reader, follow, run):
    run.store.feeds.move(follow("Valley Notes", [1], "Sprot"), category="Sport")
    score(run)
    reindex(run)

    assert reader.get("/search?q=category:sport")["total"] == 1
    assert reader.get("/me/unread")["categories"] == {"Sport": 1}


def test_a_former_name_leads_to_its_category_until_it_is_used_again(reader, follow, run):
    def found():
        reindex(run)
        paths = "/articles?category=sprot", "/me/for-you?category=sprot", f"/me/queries/{saved}"
        [titles] = {tuple(named(reader.get(path)["items"])) for path in paths}
        return titles

    follow("Valley Notes", [1], "Sprot")
    follow("Hill Notes", [2], "Hills")
    saved = reader.request("POST", "/me/queries", json={"q": "post category:Sprot"}).json()["id"]
    for old, new in (("Sprot", "Sport"), ("Sport", "Games")):
        rename_category(run.store, old, new)
        score(run)
        assert found() == ("Post 1",)

    follow("Lake Notes", [3], "Sprot")
    assert found() == ("Post 3",)


@pytest.mark.parametrize("name", ["category", "feed", "before"])
def test_a_searchs_filters_apply_before_it_is_ranked(reader, follow, run, name):
    feed = follow("Valley Notes", [1], "Valleys")
    run.clock.advance(HOUR)
    follow("Hill Notes", range(2, 9))
    reindex(run)
    value = {"category": "valleys", "feed": feed, "before": to_iso(run.clock())}[name]

    page = reader.get(f"/search?q=post&sort=new&limit=1&{name}={value}")

    assert (list(named(page["items"])), page["total"], page["next_cursor"]) == (["Post 1"], 1, None)
    assert reader.get(f"/search?q=!&{name}={value}")["total"] == 0


def test_names_are_listed_again_only_after_a_change(reader, follow, run, monkeypatch):
    follow("Valley Notes", [1])
    reader.every()
    aggregate(replace(run, force=True))
    monkeypatch.setattr(run.store.feeds, "all", None)

    assert named(reader.every()) == {"Post 1": ["Valley Notes"]}


SECRET = "https://k3y9x7q2w5z8.feeds.example.org/u/9f8e7d6c5b4a3f2e/rss?auth=Zm9vYmFy12345"


@pytest.mark.parametrize(
    ("given", "own", "home", "expected"),
    [
        ("Mine", "Theirs", None, "Mine"),
        ("example.org", "Theirs", None, "example.org"),
        (SECRET[:63] + "…", "Theirs", None, "Theirs"),
        (SECRET.removeprefix("https://"), "", "https://www.example.org/", "example.org"),
        ("", "Private feed 9F8E7D6C5B4A3F2E", None, UNTITLED),
        ("", "Feed for Zm9vYmFy1…", None, UNTITLED),
        ("k3y9x7q2w5z8.feeds.example.org", "", SECRET, UNTITLED),
        ("", "", None, UNTITLED),
    ],
)
def test_a_title_never_gives_the_address_away(given, own, home, expected):
    feed = Feed("1", Subscription(SECRET, title=given), PollState(title=own, home=home))

    assert public_feed(feed).title == expected
