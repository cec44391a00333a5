import json

import feedparser
import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from functions.aggregate.job import aggregate
from functions.api.http.calls import Site
from functions.api.syndication import Entry, OutputFeed, as_atom, as_json_feed
from functions.score.job import score
from functions.search.job import index
from shared.core.records import MAX_TEXT_LENGTH
from shared.core.times import DAY, MINUTE
from shared.feeds.parsing import parse_feed
from shared.storage.content.feeds import Subscription
from shared.storage.readers.credentials import Kind
from tests.support.feed_server import FeedServer, rss
from tests.support.http import problem, serving
from tests.support.reading import events, report, send, two_subjects
from tests.support.samples import article

FORMATS = pytest.mark.parametrize("format", ["atom", "json"])
MARKUP = '<script>alert(1)</script><img src=x onerror=alert(1)><a href="javascript:alert(1)">x</a>'


@pytest.fixture
def member(stranger, store, clock):
    """A reader, with a function that fetches a feed as their feed reader would."""
    reader, token = store.readers.add("first reader", clock())
    client = stranger.with_token(token)
    client.feed_token = store.credentials.issue(reader.id, Kind.FEED, clock())

    def fetch(name, headers=None, **query):
        fields = {"token": client.feed_token, **query}
        return stranger.request("GET", f"/feeds/{name}", fields=fields, headers=headers)

    client.fetch = fetch
    return client


@pytest.fixture
def articles(listed, run, clock):
    cards = listed(two_subjects(clock(), each=4))
    index(run)
    return cards


def entries(response):
    """As Newsvane's own parser reads them."""
    assert response.status == 200, response.data
    return parse_feed(
        response.data, "https://example.org/", response.headers["Content-Type"]
    ).entries


@FORMATS
@pytest.mark.parametrize(
    ("name", "path", "query"),
    [
        ("articles", "/articles", {}),
        ("articles", "/articles", {"category": "SPACE", "sort": "top"}),
        ("articles", "/articles", {"sort": "new", "limit": 3}),
        ("search", "/search", {"q": "comet", "sort": "relevance"}),
        ("for-you", "/me/for-you", {}),
        ("bookmarks", "/me/bookmarks", {}),
    ],
)
def test_a_feed_has_what_its_list_has(member, articles, run, format, name, path, query):
    member.vote(articles[4].id, 1)
    report(member, events("bookmark", articles[1], articles[2]))
    score(run)

    titles = [item["title"] for item in member.get(path, **query)["items"]]

    assert titles
    if name == "for-you":
        titles = [card.title for card in articles if card.title in titles]  # the latest first
    assert [entry.title for entry in entries(member.fetch(f"{name}.{format}", **query))] == titles


def test_feedparser_reads_the_atom(member, listed, clock):
    [card] = listed(
        [
            article(
                "Comet & <Vec>",
                clock(),
                text="One < two.\n\nThree.",
                published=clock() - DAY,
                url="https://example.org/a?b=1&c=2",
                source="example.org",
            )
        ]
    )

    feed = feedparser.parse(member.fetch("articles.atom").data)

    assert (feed.version, feed.bozo, feed.feed.title) == ("atom10", False, "Hot · Newsvane")
    [entry] = feed.entries
    assert (entry.title, entry.title_detail.type) == (card.title, "text/plain")
    assert (entry.link, entry.author, entry.tags[0].term) == (card.url, "example.org", "general")
    assert entry.published == entry.updated == feed.feed.updated == "2025-06-15T12:00:00Z"
    assert entry.content[0].value.startswith("<p>One &lt; two.</p><p>Three.</p>")
    assert f"{member.origin}/articles/{card.id}" in entry.content[0].value


@FORMATS
@pytest.mark.parametrize("name", ["articles", "search", "for-you", "bookmarks"])
def test_a_feed_is_unchanged_until_its_list_changes(member, articles, run, clock, name, format):
    report(member, events("bookmark", articles[0]))
    held = {"If-None-Match": member.fetch(f"{name}.{format}", q="comet").headers["ETag"]}

    clock.advance(30 * MINUTE)
    score(run)

    assert member.fetch(f"{name}.{format}", held, q="comet").status == 304


@FORMATS
def test_an_entry_is_the_same_whatever_its_votes_and_its_list(
    member, articles, listed, clock, format
):
    before = entries(member.fetch(f"articles.{format}", sort="new"))
    member.vote(articles[3].id, 1)
    clock.advance(DAY)
    listed([article("Fresh", clock())])

    after = entries(member.fetch(f"articles.{format}", sort="predicted"))

    assert [entry.title for entry in after if entry not in before] == ["Fresh"]
    assert len({entry.guid for entry in after}) == len(before) + 1


@FORMATS
def test_the_token_is_nowhere_in_the_feed(member, articles, format):
    response = member.fetch(f"articles.{format}", category="space")
    assert entries(response)
    assert b"token" not in response.data
    assert member.feed_token.encode() not in response.data


def test_a_public_feed_names_its_own_address(store, settings):
    public = settings.model_copy(update={"public": True, "base_url": "https://example.org/news"})
    with serving(Site(store, public)) as stranger:
        feed = stranger.get("/feeds/articles.json", sort="top", unknown="1")
        assert "token" in problem(stranger.request("GET", "/feeds/for-you.json"), 401)
    assert feed["feed_url"] == "https://example.org/news/api/v1/feeds/articles.json?sort=top"
    assert (feed["version"], feed["items"]) == ("https://jsonfeed.org/version/1.1", [])


def test_only_a_live_feed_token_goes_in_an_address(reader, stranger):
    made = {
        kind: send(reader, "POST", "/me/tokens", {"kind": kind}, 201) for kind in ("api", "feed")
    }

    def status(kind):
        return stranger.request("GET", f"/feeds/articles.atom?token={made[kind]['token']}").status

    assert (status("feed"), status("api")) == (200, 401)
    send(reader, "DELETE", f"/me/tokens/{made['feed']['id']}", status=204)
    assert status("feed") == 401


def test_another_format_is_refused_by_name(member):
    assert "atom or json" in problem(member.fetch("articles.rss"), 404)


def test_long_articles_give_way_to_their_summaries(member, listed, clock):
    text = "word " * (MAX_TEXT_LENGTH // 5)
    listed(article(f"Long {n}", clock() - n, text=text, summary="In short.") for n in range(4))

    items = member.fetch("articles.json", sort="new").json()["items"]

    assert ["In short." in item["content_html"] for item in items] == [False, False, True, True]


@FORMATS
def test_a_publishers_markup_stays_inert(member, run, format):
    hostile = [
        {"title": f"Comet {MARKUP}", "link": "javascript:alert(1)", "description": MARKUP},
        {
            "title": "Comet <svg onload=alert(1)>",
            "description": '<a href="">a</a><a href="#">b</a>',
        },
        {"title": "Comet ]]>", "link": 'https://example.org/"><script>', "author": MARKUP},
        {"title": "Comet", "description": "Use &lt;script&gt;alert(1)&lt;/script&gt; tags."},
    ]
    with FeedServer() as feeds:
        url = feeds.serve("/feed", rss(*hostile, title=MARKUP))
        run.store.feeds.add([Subscription(url, "<script>alert(1)</script>")])
        for job in (aggregate, score, index):
            job(run)

    response = member.fetch(f"search.{format}", q="comet <script>")

    found = entries(response)
    assert len(found) == len(hostile)
    for entry in found:
        content = lxml.html.fragment_fromstring(entry.content, create_parent=True)
        assert not content.xpath("//script | //svg | //@*[starts-with(name(), 'on')]")
        links = [entry.link, *content.xpath("//@href | //@src")]
        assert all(link.startswith(("http://", "https://")) for link in links), links
    if format == "atom":
        root = etree.fromstring(response.data)
        assert not root.xpath("//*[local-name() = 'script' or local-name() = 'svg']")
        assert {etree.QName(node).localname for node in root.xpath("//*[@type='html']")} == {
            "content"
        }


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('\0\x0b\ufffe\uffff<>&"]')))
def test_any_text_makes_a_well_formed_feed(text):
    time = "2025-06-16T12:00:00Z"
    feed = OutputFeed(text, text, text, text, [Entry(*[text] * 5, time, time, text, text)])

    title = etree.fromstring(as_atom(feed)).findtext("{*}entry/{*}title")

    assert [c for c in title if c.isprintable() and c != " "] == [
        c for c in text if c.isprintable() and c != " "
    ]
    assert json.loads(as_json_feed(feed))["items"][0]["title"] == text
