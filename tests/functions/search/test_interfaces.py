"""Search over HTTP and from the command."""

import json
import math

import pytest

from functions.api.http.calls import Site
from tests.support.clock import NOON
from tests.support.command import Command
from tests.support.http import problem, serving
from tests.support.samples import article


def test_the_route_pages_through_articles_with_snippets_and_votes(store, settings, clock, indexed):
    indexed(*(article(f"Note {n}", NOON - n, text="A <comet> passed.") for n in range(5)))
    with serving(Site(store, settings, clock)) as stranger:
        problem(stranger.request("GET", "/search?q=comet"), 401)
        reader = stranger.with_token(store.readers.add("first", NOON)[1])
        page = reader.get("/search", q="comets", limit=2)
        assert (page["total"], len(page["items"])) == (5, 2)
        reader.vote(page["items"][0]["id"], 1)
        items = reader.every("/search", q="comets", limit=2, sort="new", ranking="tfidf")
        assert [item["title"] for item in items] == [f"Note {n}" for n in range(5)]
        assert (items[0]["votes"], items[0]["my_vote"]) == (1, 1)
        assert items[0]["snippet"] == "A &lt;<mark>comet</mark>&gt; passed."
        assert "4,096" in problem(reader.request("GET", "/search", fields={"q": "a" * 4097}), 400)
        assert "cursor" in problem(reader.request("GET", "/search?q=comet&cursor=x"), 400)


def test_the_command_searches_and_reindexes(settings, indexed):
    indexed(article("Comet", NOON, text="A \x1b[2J<comet> passed."), article("Comet tail", NOON))
    newsvane = Command(settings.data_dir)
    assert "articles indexed: 2" in newsvane("reindex").stderr
    assert [hit["title"] for hit in newsvane.json("search", "comet -tail")] == ["Comet"]
    assert "A  [2J<comet> passed." in newsvane("search", "comet").stdout


def test_the_evaluation_reports_ndcg(tmp_path):
    files = {
        "articles": [{"id": 1, "title": "Comet"}, {"id": 2, "title": "A comet and much else"}],
        "queries": [{"text": "comet", "relevant": {"2": "1"}}],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = Command(tmp_path / "unused").json("eval", "search", tmp_path)
    expected = {"ndcg": 1 / math.log2(3), "reciprocal_rank": 0.5, "recall": 1}
    assert report["bm25"] == pytest.approx(expected)


def test_the_route_tells_of_mutes_and_of_a_date_it_cannot_read(store, settings, clock, indexed):
    indexed(article("Comet seen", NOON), article("Comet sale", NOON))
    with serving(Site(store, settings, clock)) as stranger:
        token = store.readers.add("first", NOON)[1]
        reader = stranger.with_token(token)
        reader.request("PUT", "/me/mutes", json={"words": ["sale"]})
        page = reader.get("/search", q="comet after:soon")
        assert (page["total"], page["muted"]) == (1, 1)
        assert "“soon” is not a date" in page["notes"][0]
