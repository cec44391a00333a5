"""Each file in tests/feeds/cases has one kind of fault that trips feed readers."""

import json
from pathlib import Path

import pytest

from shared.core.records import DEFAULT_CATEGORY
from shared.core.times import DAY, to_iso
from shared.feeds.opml import read_opml

CASES = Path(__file__).parents[2] / "shared" / "feeds" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if "articles" in EXPECTED[name]])
def test_a_feed_yields_its_articles(name, server, subscribe, poll, stored, clock):
    clock.advance(365 * DAY)
    subscribe(server.serve(f"/{name}", (CASES / name).read_bytes()))
    poll()
    found = [
        {
            "title": article.title,
            "url": article.url.replace(server.url(""), "http://feeds.example.org"),
            "published": article.published and to_iso(article.published),
        }
        for article in stored()
    ]
    assert found == sorted(EXPECTED[name]["articles"], key=lambda article: article["title"])


@pytest.mark.parametrize("name", [name for name in EXPECTED if "feeds" in EXPECTED[name]])
def test_a_list_yields_its_feeds(name):
    found = read_opml((CASES / name).read_bytes()).subscriptions
    assert [(feed.url, feed.category) for feed in found] == [
        (feed["url"], feed["category"] or DEFAULT_CATEGORY) for feed in EXPECTED[name]["feeds"]
    ]


def test_changing_guids_keep_their_articles(server, subscribe, poll, stored):
    subscribe(server.serve("/feed", (CASES / "guid-changes-poll1.xml").read_bytes()))
    poll()
    before = stored()
    server.serve("/feed", (CASES / "guid-changes-poll2.xml").read_bytes())
    poll()
    assert len(before) == 2
    assert stored() == before
