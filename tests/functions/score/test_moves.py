"""Articles follow their feed to another category, and their category to another name."""

from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.aggregate.job import aggregate
from functions.score import moves
from functions.score.job import score
from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.records import Article, Body
from shared.core.times import DAY
from shared.models.features.features import read_features
from shared.models.lists.sorts import Sort
from shared.models.reader.choices import Choices
from shared.models.reader.mutes import Mutes
from shared.services.categories import rename_category
from shared.services.lists import Lists
from shared.storage.content.feeds import Subscription
from tests.support.feed_server import FeedServer, posts, rss


@pytest.fixture
def follow(run):
    """Subscribes to a feed of the given posts, and stores them. Returns the feed's id."""
    with FeedServer() as server:

        def subscribe(category, numbers):
            url = server.serve(f"/{numbers[0]}", rss(*posts(numbers)))
            [added] = run.store.feeds.add([Subscription(url, category)])
            aggregate(run)
            return added.id

        yield subscribe


def filed(run):
    """Each category's number of articles, once score has run. Every kind of list must agree."""
    score(run)
    lists, counts = Lists(run.store), {}
    for name in lists.current().categories.values():
        newest = lists.page(name, Sort.NEW, 100, None, run.clock()).listings
        assert {item.article.category for item in newest} == {name}
        assert len(list(run.store.articles.newest(name))) == len(newest)
        counts[name] = len(newest)
    assert sum(counts.values()) == len(list(run.store.articles.newest(None)))
    assert not list(run.store.moves.waiting())
    return counts


def test_a_feeds_articles_follow_it_and_no_others(run, store, follow, monkeypatch):
    monkeypatch.setattr(moves, "_PAGE", 28)
    moved = follow("Sprot", range(60))
    follow("Sprot", [100])
    assert filed(run) == {"Sprot": 61}

    store.feeds.move(moved, category="Sport")

    assert filed(run) == {"Sport": 60, "Sprot": 1}
    arrivals = store.articles.arrivals([id_ for _, id_ in store.articles.newest("Sport")])
    assert {read_features(arrival.features).category for arrival in arrivals.values()} == {"sport"}


@pytest.mark.parametrize("has_vote", [False, True])
def test_profiles_are_rebuilt_only_if_votes_move_with_a_feed(run, store, follow, has_vote):
    feed = follow("Sprot", [1])
    score(run)
    if has_vote:
        [listing] = Lists(store).current().board.listings
        store.votes.cast("ann", listing.article, 1, run.clock())

    store.feeds.move(feed, category="Sport")
    score(run)

    assert bool(store.profiles.rebuild_request()) == has_vote


def test_moves_in_a_row_end_where_the_feed_is_even_for_unscored_articles(run, store, follow):
    feed = follow("A", [1, 2])
    for category in "BACB":
        store.feeds.move(feed, category=category)

    assert filed(run) == {"B": 2}


def test_what_a_poll_brings_while_its_feed_moves_follows_too(run, store, follow):
    polled = store.feeds.get(follow("Sprot", [1]))
    store.feeds.move(polled.id, category="Sport")
    score(run)

    store.articles.add([(Article("a" * 20, "Late", "Sprot", run.clock(), feed=polled.id), Body())])
    store.feeds.save_state(polled, polled.state)

    assert filed(run) == {"Sport": 2}


def test_a_move_goes_on_after_a_run_that_ran_out_of_time(run, store, follow):
    feed = follow("Sprot", range(30))
    score(run)
    store.feeds.move(feed, category="Sport")

    keys = {key for key, _ in store.moves.waiting()}
    assert moves.move_articles(replace(run, deadline=0), keys)["articles moved"] < 30

    assert filed(run) == {"Sport": 30}


def test_a_move_overrules_the_classifier_and_auto_is_not_the_category_auto(run, store, follow):
    sorted_feed = follow("auto", [1, 2])
    follow("Auto", [3])
    assert filed(run) == {"Auto": 1, "general": 2}

    store.feeds.move(sorted_feed, category="AUTO")
    assert filed(run) == {"Auto": 3}

    store.feeds.move(sorted_feed, category="auto")
    assert filed(run) == {"Auto": 3}


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("Games", {"Games": 2, "Sport": 1}),
        ("SPROT", {"SPROT": 2, "Sport": 1}),
        ("sport", {"Sport": 3}),
    ],
)
def test_a_category_takes_all_its_articles_to_a_new_name(run, store, follow, new, expected):
    store.feeds.remove(follow("Sprot", [1]))
    follow("Sprot", [2])
    follow("Sport", [3])
    score(run)

    rename_category(store, "sprot", new)

    assert filed(run) == expected
    assert {feed.subscription.category for feed in store.feeds.all()} == expected.keys()
    assert bool(store.profiles.rebuild_request()) == (new != "SPROT")


def test_under_retention_a_renamed_category_keeps_all_that_was_learned(run, store, voted_day):
    run = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))
    run.clock.advance(2 * DAY)
    adapt(run)
    before = dict(store.profiles.serving(run.settings.ranker))

    rename_category(store, "sky", "Space")
    score(run)
    adapt(run)

    before["category:space"] = before.pop("category:sky")
    assert dict(store.profiles.serving(run.settings.ranker)) == before
    assert not store.profiles.rebuild_request()


def test_choices_and_mutes_follow_and_a_merger_mutes_nothing_more(run, store, follow):
    feed = follow("Sprot", [1])
    follow("News", [2])
    store.readers.add("ann", run.clock())
    reader = store.readers.named("ann").id
    store.choices.change(reader, lambda _: Choices(topics=["sprot"]))
    store.mutes.change(reader, lambda _: Mutes(topics=["sprot"]))

    rename_category(store, "Sprot", "Sport")
    assert list(store.mutes.get(reader).topics) == ["sport"]

    rename_category(store, "Sport", "News")
    mutes = store.mutes.get(reader)
    assert (list(mutes.topics), list(mutes.feeds)) == ([], [feed])
    assert list(store.choices.get(reader).topics) == ["news"]
    assert filed(run) == {"News": 2}


def test_only_a_real_category_is_renamed(store, follow):
    follow("Sport", [1])
    with pytest.raises(NotFoundError):
        rename_category(store, "Sprot", "Sport")
    with pytest.raises(InvalidInputError):
        rename_category(store, "Sport", "auto")
