import re
import threading
from dataclasses import replace
from itertools import count

import pytest

from functions.aggregate import intake
from functions.aggregate.job import aggregate
from shared.core.settings import Settings
from shared.feeds import full_text
from shared.runtime.jobs import Run
from tests.support.faults import Killed, die, interrupted
from tests.support.feed_server import FeedServer, rss

SENTENCES = [
    f"On night {n} the volunteers counted the owls of the valley again." for n in range(12)
]
TEXT = "\n\n".join(SENTENCES)
PAGE = (
    '<html><body><nav><a href="/">Home</a></nav><article><script>steal()</script>'
    + "".join(f"<p>{line}</p>" for line in SENTENCES).replace("owls", '<a href="/owls">owls</a>', 1)
    + "</article><footer>All rights reserved</footer></body></html>"
)
TEASER = "Owls were counted."


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data", full_text=True)


@pytest.fixture
def texts(store, stored):
    def of_every_article():
        ids = [article.id for article in stored()]
        bodies = store.articles.bodies(ids)
        return [re.sub(r" \(\d+\)", "", bodies[article_id].text) for article_id in ids]

    return of_every_article


def teasers(*links, text=TEASER):
    return rss(
        *({"title": f"Owls {n}", "link": url, "description": text} for n, url in enumerate(links))
    )


def own_page(number):
    """One page for several links would be taken for a wall. `texts` leaves the number out."""
    return PAGE.replace("valley", f"valley ({number})")


def three_pages(server):
    return teasers(*(server.serve(f"/{number}", own_page(number)) for number in range(3)))


@pytest.mark.parametrize("teaser", [TEASER, SENTENCES[0] * 10 + " Continue reading"])
def test_a_teaser_gets_its_pages_text(server, subscribe, poll, stored, store, teaser):
    url = server.serve("/feed", teasers(server.serve("/a", PAGE), text=teaser))
    subscribe(url.replace("//", "//ann:secret@"))
    assert poll()["pages read"] == 1
    (body,) = store.articles.bodies([stored()[0].id]).values()
    assert body.text == TEXT
    assert f'href="{server.url("/owls")}"' in body.html
    assert "steal" not in body.html
    assert [path for path, sent in server.requests if sent["Authorization"]] == ["/feed"]


def test_an_edit_keeps_the_pages_text(server, subscribe, poll, stored, texts):
    feed = teasers(server.serve("/a", PAGE))
    subscribe(server.serve("/feed", feed))
    poll()
    server.serve("/feed", feed.replace("Owls 0", "Barn owls"))
    poll()
    assert (stored()[0].title, texts()) == ("Barn owls", [TEXT])
    assert server.paths.count("/a") == 1


def test_no_page_is_fetched_needlessly(server, subscribe, run, store, settings):
    subscribe(server.serve("/full", teasers(server.serve("/a", PAGE), text=TEXT)))
    subscribe(server.serve("/log", teasers(server.url("/b#1"), server.url("/b#2"))))
    aggregate(run)
    subscribe(server.serve("/off", three_pages(server)))
    aggregate(replace(run, settings=settings.model_copy(update={"full_text": False})))
    assert sorted(server.paths) == ["/full", "/log", "/off"]


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 500},
        {"body": "<html><p>Log in.</p></html>"},
        {"body": PAGE, "headers": {"Content-Type": "audio/mpeg"}},
        {"body": PAGE + " " * full_text.MAX_PAGE_BYTES},
    ],
    ids=["error", "wall", "audio", "huge"],
)
def test_the_teaser_stays_if_the_page_fails(server, subscribe, poll, texts, answer):
    subscribe(server.serve("/feed", teasers(server.serve("/a", **answer))))
    assert poll()["feeds failed"] == 0
    assert texts() == [TEASER]


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        ({"body": "User-agent: *\nDisallow: /*private"}, [TEXT, TEASER, TEASER]),
        ({"body": "User-agent: newsvane\nDisallow: /\n\nUser-agent: *\nAllow: /"}, [TEASER] * 3),
        ({"status": 503}, [TEASER] * 3),
        ({"status": 404}, [TEXT] * 3),
    ],
)
def test_robots_are_obeyed_through_redirects(server, subscribe, poll, texts, robots, expected):
    server.serve("/robots.txt", **robots)
    private = server.serve("/private", own_page(1))
    moved = server.serve("/private/moved", own_page(2))
    links = server.serve("/open", PAGE), private, server.redirect("/short", moved)
    subscribe(server.serve("/feed", teasers(*links)))
    poll()
    assert texts() == expected
    assert server.paths.count("/robots.txt") == 1
    assert sum("private" in path for path in server.paths) == expected[1:].count(TEXT)


def test_a_link_cannot_reach_another_private_port(server, subscribe, poll, texts):
    with FeedServer() as other:
        link = other.serve("/a", PAGE)
        subscribe(server.serve("/feed", teasers(link, server.redirect("/b", link))))
        poll()
        assert not other.requests
    assert texts() == [TEASER] * 2


def test_a_slow_site_delays_no_other_and_is_given_up(server, subscribe, run, texts):
    others_stored = threading.Event()

    def stall(request):
        waited.append(others_stored.wait(10))
        request.send_error(429)

    waited = []
    with FeedServer() as slow:
        subscribe(slow.serve("/feed", teasers(*(slow.route(f"/{n}", stall) for n in range(30)))))
        subscribe(server.serve("/feed", three_pages(server)))
        aggregate(replace(run, progress=lambda done, left: others_stored.set()))
    assert set(waited) == {True}
    assert len(waited) <= 6
    assert sorted(texts()) == [TEXT] * 3 + [TEASER] * 30


def test_only_the_newest_of_a_backlog_get_their_pages(server, subscribe, poll, texts, monkeypatch):
    monkeypatch.setattr(intake, "MAX_PAGES", 2)
    subscribe(server.serve("/feed", three_pages(server)))
    poll()
    assert texts() == [TEXT, TEXT, TEASER]


def test_pages_left_at_the_deadline_come_next_time(server, subscribe, run, texts, monkeypatch):
    subscribe(server.serve("/feed", three_pages(server), headers={"ETag": "1"}))
    with monkeypatch.context() as hurried:
        hurried.setattr(Run, "out_of_time", property(lambda run: bool(server.requests)))
        aggregate(run)
    assert texts() == []
    aggregate(run)
    assert texts() == [TEXT] * 3


def test_a_crash_at_any_write_costs_no_article_its_text(server, subscribe, run, store, texts):
    for fatal in count(1):
        links = [server.serve(f"/{fatal}/{number}", own_page(number)) for number in range(2)]
        subscribe(server.serve(f"/{fatal}", teasers(*links), headers={"ETag": "1"}))
        try:
            aggregate(replace(run, store=interrupted(store, fatal, die)))
            break
        except Killed:
            aggregate(run)
    assert fatal > 5
    assert texts() == [TEXT] * 2 * fatal


@pytest.mark.parametrize("header", ["text/html; charset=mac-greek", 'text/html; Charset="koi8-r"'])
def test_a_charset_that_only_the_header_gives(server, subscribe, poll, texts, header):
    word, charset = ("γλαύκα", "mac-greek") if "greek" in header else ("совы", "koi8-r")
    page = PAGE.replace("valley", word).encode(charset)
    link = server.serve("/a", page, headers={"Content-Type": header})
    subscribe(server.serve("/feed", teasers(link)))
    poll()
    assert texts() == [TEXT.replace("valley", word)]


@pytest.mark.parametrize(
    ("robots", "text"),
    [
        ({"status": 404, "headers": {"Retry-After": "60"}}, TEXT),
        ({"body": "User-agent: news\nDisallow: /"}, TEXT),
        ({"body": "User-agent: news\nAllow: /\n\nUser-agent: *\nDisallow: /"}, TEASER),
        ({"body": "User-agent: news\nuser-agent: NEWSVANE\nDisallow: /"}, TEASER),
    ],
    ids=["missing", "another agent", "all but another agent", "ours too"],
)
def test_only_rules_that_are_meant_for_us_apply(server, subscribe, poll, texts, robots, text):
    server.serve("/robots.txt", **robots)
    subscribe(server.serve("/feed", teasers(server.serve("/a", PAGE))))
    poll()
    assert texts() == [text]


def test_a_feed_can_have_full_text_turned_off(server, subscribe, poll, store, texts):
    store.feeds.set_full_text(subscribe(server.serve("/feed", three_pages(server))), is_on=False)
    poll()
    assert (texts(), server.paths) == ([TEASER] * 3, ["/feed"])


def test_a_wall_is_known_again_at_the_next_poll(server, subscribe, poll, texts):
    """This one speaks of the entries, so only its sameness gives it away."""
    links = [server.serve(f"/{number}", PAGE) for number in range(3)]
    subscribe(server.serve("/feed", teasers(*links[:2])))
    poll()
    server.serve("/feed", teasers(*links))
    poll()
    assert "/2" in server.paths
    assert texts() == [TEASER] * 3


def test_what_the_feed_supplied_stays(server, subscribe, poll, stored, store):
    supplied = '<p>Owls were counted by a zoologist.</p><img src="https://example.org/owl.jpg">'
    subscribe(server.serve("/feed", teasers(server.serve("/a", PAGE), text=supplied)))
    poll()
    (body,) = store.articles.bodies([stored()[0].id]).values()
    assert body.text == f"Owls were counted by a zoologist.\n\n{TEXT}"
    assert body.html.count("https://example.org/owl.jpg") == 1


def test_a_page_gives_the_author_and_picture_that_the_feed_lacks(server, subscribe, poll, stored):
    head = '<meta name="author" content="Ann Lee"><meta property="og:image" content="/owl.jpg">'
    page = PAGE.replace("<body>", f"<head>{head}</head><body>")
    subscribe(server.serve("/feed", teasers(server.serve("/a", page))))
    poll()
    assert (stored()[0].author, stored()[0].image) == ("Ann Lee", server.url("/owl.jpg"))
