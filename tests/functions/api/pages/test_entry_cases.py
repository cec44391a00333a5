"""Each file in cases/entries has one kind of entry or page that trips feed readers."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from newsvane.runner import run_jobs
from shared.storage.content.feeds import Subscription
from tests.support.http import Client

CASES = Path(__file__).parents[3] / "shared" / "feeds" / "cases" / "entries"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"public": True})


# The cases about servers are in tests/functions/aggregate/test_servers.py.
@pytest.mark.parametrize("name", [name for name in EXPECTED if "server" not in EXPECTED[name]])
def test_a_feed_shows_what_was_published(name, server, run, origin, stranger):
    case, api = EXPECTED[name], Client(origin)
    for file in CASES.glob("*.html"):
        server.serve(f"/{file.name}", file.read_bytes())
    for path, target in case.get("redirects", {}).items():
        server.serve(f"/{target}", (CASES / target.partition("?")[0]).read_bytes())
        server.redirect(f"/{path}", target, 302)
    run.store.feeds.add([Subscription(server.serve(f"/{name}", (CASES / name).read_bytes()))])
    settings = run.settings.model_copy(update={"full_text": case.get("full_text", False)})
    run_jobs(replace(run, settings=settings))

    ids = {card["title"]: card["id"] for card in api.every(sort="new")}
    assert sorted(ids) == sorted(expected["title"] for expected in case["articles"])
    for expected in case["articles"]:
        path = f"/articles/{ids[expected['title']]}"
        article, page = api.get(path), stranger.open(path).html
        link = expected["url"].replace("http://feeds.example.org", server.url(""))
        assert link in (article["url"], article["comments_url"])
        assert article["published"] == expected["published"]
        assert article["source"] == expected.get("source", article["source"])
        assert [text for text in expected.get("text_has", ()) if text not in article["text"]] == []
        assert [text for text in expected.get("text_lacks", ()) if text in article["text"]] == []
        assert [text for text in expected.get("html_lacks", ()) if text in article["html"]] == []
        shown = *expected.get("html_has", ()), *expected.get("page_has", ())
        assert [text for text in shown if text not in page] == []
    for query, titles in case.get("searches", {}).items():
        found = api.get("/search", q=query)["items"]
        assert sorted(card["title"] for card in found) == sorted(titles)
