"""Feeds as readers see them: named on their articles, and never by their address."""

from dataclasses import replace

import pytest

from functions.aggregate.job import aggregate
from functions.score.job import score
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
    assert reader.get("/feeds")["items"] == [
        {"id": second, "title": "Hill Notes", "category": "Hills", "site": None}
    ]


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
