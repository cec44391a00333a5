"""Mutes, saved queries and personal searches."""

import pytest

from functions.adapt.job import adapt
from functions.search.job import index
from shared.core.records import Article, Listing
from shared.core.times import DAY
from shared.models.lists.board import Board
from shared.models.lists.filters import Filter
from shared.models.lists.sorts import Period, Sort
from shared.models.reader.marks import ReaderView
from shared.models.reader.mutes import Mutes
from shared.services.lists import Snapshot
from tests.support.feed_server import FeedServer, posts, rss
from tests.support.http import problem
from tests.support.reading import categories, ids, send, two_subjects
from tests.support.samples import WORDS, article

ASKED = "/find?q=comet%20%26x%3D%2F%23%20%CE%B6"


@pytest.fixture
def engine():
    with FeedServer() as server:
        yield server


@pytest.fixture
def settings(settings, engine):
    return settings.model_copy(update={"search_url": engine.url("/find?q={query}")})


@pytest.fixture
def articles(listed, run, clock):
    published = listed(two_subjects(clock()))
    index(run)
    return published


@pytest.mark.parametrize(
    "mutes",
    [
        {"topics": ["SPACE"]},
        {"sources": ["https://www.Space.example/news"]},
        {"words": [f"{word}s".upper().replace("YS", "IES") for word in WORDS["space"]]},
    ],
)
def test_mutes_apply_to_every_list_and_search(reader, sign_up, articles, mutes):
    send(reader, "PUT", "/me/mutes", mutes)
    other = sign_up("other")
    for path, query in [
        *(("/articles", {"sort": sort}) for sort in ("hot", "predicted", "top", "new")),
        ("/me/for-you", {}),
        ("/me/for-you", {"method": "trending"}),
        ("/search", {"q": "comet oven"}),
    ]:
        everything = other.every(path, limit=100, **query)
        assert categories(everything) == {"space", "baking"}
        wanted = [item for item in everything if item["category"] == "baking"]
        assert ids(reader.every(path, limit=5, **query)) == ids(wanted), path
        assert len(reader.get(path, limit=5, **query)["items"]) == 5


@pytest.mark.parametrize(
    ("word", "title", "is_muted"),
    [
        ("art", "A party starts", False),
        ("world cup", "The World Cups of old", True),
        ("world cup", "A cup for the world", False),
        ("εκλογές", "Οι ΕΚΛΟΓΕΣ και το αποτέλεσμα", True),
        ("足球", "中国足球队获胜", True),
        ("球", "中国足球队获胜", True),
    ],
)
def test_a_muted_word_is_a_whole_word_in_any_form(word, title, is_muted):
    assert Mutes(words=[word]).matches(Article("a", title, "general", 0)) == is_muted


def test_a_story_outlives_the_muting_of_one_of_its_sources():
    told = [Listing(Article(name, "Flood", "general", 0, source=name), "s", 50) for name in "ab"]

    def shown(mutes):
        view, snapshot = ReaderView(mutes=mutes), Snapshot(None, Board(told, 0))
        ranked = snapshot.ranked(Filter(), Sort.PREDICTED, Period.DAY, view, 0)
        return [mutes.without_muted_coverage(listing) for _, listing in ranked]

    assert [(item.article.source, item.also) for item in shown(Mutes(sources=["a"]))] == [("b", ())]
    assert shown(Mutes(words=["floods"])) == []


def test_a_mistyped_mute_is_refused(reader):
    assert "no word" in problem(reader.request("PUT", "/me/mutes", json={"words": ["?!"]}), 400)
    assert "word" in problem(reader.request("PUT", "/me/mutes", json={"word": ["tax"]}), 400)


def test_a_search_follows_the_readers_interests_on_request(reader, listed, run, clock):
    cars, cats = (
        article(f"Jaguar {title}", clock())
        for title in ("engine recall", "cubs roam the rainforest at night")
    )
    cars, cats = listed([cars, cats])
    index(run)
    send(reader, "PUT", "/me/interests", {"examples": ["Cubs of the rainforest"]})
    assert ids(reader.get("/search", q="jaguar")["items"]) == [cars.id, cats.id]
    assert ids(reader.get("/search", q="jaguar", personal="true")["items"]) == [cats.id, cars.id]


def test_a_saved_query_keeps_collecting_for_its_reader_alone(
    reader, sign_up, articles, engine, listed, run, clock
):
    engine.serve(ASKED, rss(*posts([1])))
    saved = send(reader, "POST", "/me/queries", {"q": "comet &x=/# ζ"}, status=201)
    assert send(reader, "POST", "/me/queries", {"q": "Comet &x=/# ζ"}, status=201) == saved
    path = f"/me/queries/{saved['id']}"
    assert [finding["title"] for finding in reader.get(path)["elsewhere"]] == ["Post 1"]
    assert categories(reader.get(path)["items"]) == {"space"}
    assert engine.paths == [ASKED]

    clock.advance(DAY)
    engine.serve(ASKED, rss(*posts([2])))
    assert adapt(run)["queries collected"] == 1
    [newest] = listed([article("Another comet", clock())])
    index(run)
    clock.advance(DAY)
    engine.serve(ASKED, status=500)
    results = reader.get(path)
    assert [finding["title"] for finding in results["elsewhere"]] == ["Post 2", "Post 1"]
    assert "500" in results["failure"]
    assert results["items"][0]["id"] == newest.id

    other = sign_up("other")
    problem(other.request("GET", path), 404)
    assert other.get("/search", q="post")["items"] == []
    send(reader, "PUT", "/me/mutes", {"sources": ["example.org"]})
    assert reader.get(path)["elsewhere"] == []
    send(reader, "DELETE", path, status=204)
    assert reader.get("/me/queries")["items"] == []
