"""Names go to a stand-in resolver, and every connection to the test's own server."""

from dataclasses import replace
from unittest import mock

import pytest

from functions.adapt.job import adapt
from functions.aggregate.job import aggregate
from functions.score.job import score
from newsvane.runner import run_jobs
from shared.core.times import DAY, HOUR
from shared.services.changes import ChangeFeed
from shared.services.lists import Lists
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.pending import Work
from tests.support.feed_server import rss
from tests.support.http import problem
from tests.support.public_web import LINK, PAGE, TITLE, public_web
from tests.support.samples import article, publish


@pytest.fixture(autouse=True)
def web(server):
    with public_web(server):
        yield server


def send(client, url=LINK, **fields):
    return client.request("POST", "/articles", json={"url": url, **fields})


def submit(client, url=LINK, **fields):
    response = send(client, url, **fields)
    assert response.status == 200, response.data
    return response.json()


def test_a_link_is_read_upvoted_and_then_listed(reader, run):
    answer = submit(reader, f"{LINK}?utm_source=chat")
    assert (
        answer.items()
        >= {
            "title": TITLE,
            "url": LINK,
            "source": "news.example",
            "category": "general",
            "summary": "It was last seen in 1911.",
            "image": "http://news.example/comet.jpg",
            "votes": 1,
            "my_vote": 1,
        }.items()
    )
    assert "telescope" in reader.get(f"/articles/{answer['id']}")["text"]

    run_jobs(run)
    assert [item["id"] for item in reader.every(sort="top")] == [answer["id"]]
    assert [item.votes for item in Lists(run.store).current().board.listings] == [1]
    assert [item["id"] for item in reader.every("/search", q="telescope")] == [answer["id"]]
    [change] = ChangeFeed(run.store, Lists(run.store)).page(None, 10).changes
    assert change.is_news


def test_a_new_link_is_predicted_at_once(reader, run, voted_day):
    run.clock.advance(2 * DAY)
    run_jobs(run)
    provisional = submit(reader, category="sky")
    assert reader.get(f"/articles/{provisional['id']}")["reasons"]
    score(run)
    assert provisional["predicted"] > 55
    scored = run.store.articles.arrivals([provisional["id"]])[provisional["id"]]
    assert provisional["predicted"] == pytest.approx(scored.predicted, abs=1)


def test_a_link_is_marked_read_though_score_died_after_numbering_it(reader, run):
    link = submit(reader)["id"]
    dying = mock.patch.object(run.store.marks, "change", side_effect=SystemExit)
    with dying, pytest.raises(SystemExit):
        score(run)

    score(run)

    assert reader.get(f"/articles/{link}")["read"]


def test_what_the_submitter_does_before_it_is_scored_lasts(reader, run):
    bookmark = {"id": "1", "article": submit(reader)["id"], "kind": "bookmark"}
    assert reader.request("POST", "/events", json={"events": [bookmark]}).json()["accepted"] == 1
    score(run)
    marks = run.store.marks.get(reader.get("/me")["id"])
    assert (list(marks.read), list(marks.saved)) == ([1], [1])
    assert not list(run.store.pending.entries(Work.MARK))


def test_a_known_link_is_not_fetched_and_gains_one_vote_a_reader(reader, sign_up, web):
    first = submit(reader)
    assert submit(reader, title="Another title") == first
    again = submit(sign_up("second"), "www.news.example/comet/")
    assert (again["id"], again["votes"]) == (first["id"], 2)
    assert web.paths == ["/comet"]


@pytest.mark.parametrize(
    ("stored", "sent", "is_known"),
    [
        (["#tk.rss_all"], "", True),
        ([""], "#comments", True),
        (["#v1"], "#v2", False),
        (["#v1", "#v2"], "", False),
        ([""], "#/post/1", False),
    ],
)
def test_a_fragment_alone_does_not_make_a_link_new(reader, run, web, stored, sent, is_known):
    offered = (article(f"Entry {end}", run.clock(), url=LINK + end) for end in stored)
    ids = [card.id for card in publish(run.store, offered)]
    score(run)
    assert (submit(reader, LINK + sent)["id"] in ids, not web.paths) == (is_known, is_known)


def test_a_feeds_entry_and_a_link_are_one_article(reader, run, web):
    entries = [{"title": "Comet", "link": LINK}, {"title": "Oven", "link": f"{LINK}/oven"}]
    run.store.feeds.add([Subscription(web.serve("/feed", rss(*entries)))])
    submit(reader)
    aggregate(run)
    assert submit(reader, f"{LINK}/oven")["title"] == "Oven"
    score(run)
    assert {item["title"] for item in reader.every(sort="new")} == {TITLE, "Oven"}
    assert web.paths == ["/comet", "/feed"]


@pytest.mark.parametrize("age", [HOUR, 900 * DAY])
def test_an_imported_link_is_known(reader, run, web, age):
    now = run.clock()
    [card] = publish(run.store, [article("Old", now, url=LINK, published=now - age, votes=3)])
    run_jobs(run)
    assert submit(reader)["id"] == card.id
    assert not web.requests


@pytest.mark.parametrize(("status", "stored"), [(301, LINK), (302, "http://news.example/short")])
def test_only_a_permanent_redirect_changes_the_link(reader, web, status, stored):
    web.redirect("/short", LINK, status)
    for _ in range(2):
        answer = submit(reader, "http://news.example/short")
        assert (answer["url"], answer["title"], answer["votes"]) == (stored, TITLE, 1)


@pytest.mark.parametrize("way", ["address", "name", "redirect"])
def test_a_private_address_is_refused_even_with_a_title(reader, web, way):
    private = web.serve("/private", PAGE)
    web.redirect("/away", private)
    url = {
        "address": private,
        "name": private.replace("127.0.0.1", "inside.example"),
        "redirect": "http://news.example/away",
    }[way]
    assert "public address" in problem(send(reader, url, title="A title"), 400)
    assert "/private" not in web.paths


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 403}, "403"),
        ({"headers": {"Content-Type": "application/pdf"}}, "not a web page"),
        ({"body": ""}, "no title"),
    ],
)
def test_a_page_that_cannot_be_read_needs_a_title(reader, web, answer, cause):
    web.serve("/comet", **answer)
    assert cause in problem(send(reader), 400)
    assert (
        submit(reader, title=" A <b>paper</b>\non comets ")["title"] == "A <b>paper</b> on comets"
    )


@pytest.mark.parametrize("url", ["javascript:alert(1)", "ftp://news.example/", "comet", " "])
def test_what_is_no_web_address_is_refused(reader, url):
    assert "http or https" in problem(send(reader, url, title="A title"), 400)


def test_a_hidden_article_cannot_be_submitted_again(reader, run):
    run.store.articles.moderate(submit(reader)["id"], run.clock(), hidden=True, breaking=None)
    assert "hidden" in problem(send(reader), 409)


def test_a_link_whose_article_retention_deleted_comes_back(reader, run):
    first = submit(reader)["id"]
    reader.vote(first, 0)
    run = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))
    for days in (2, 31, 1, 1, 1):
        run.clock.advance(days * DAY)
        for job in (score, adapt, score):
            job(run)
    assert not run.store.articles.get_many([first])
    assert submit(reader)["id"] == submit(reader)["id"] != first


def test_new_links_are_limited_and_known_ones_are_not(reader, web, clock):
    for number in range(20):
        submit(reader, f"{LINK}/{number}", title="A title")
    refused = send(reader)
    assert "20 new links an hour" in problem(refused, 429)
    assert "/comet" not in web.paths
    submit(reader, f"{LINK}/0")
    clock.advance(int(refused.headers["Retry-After"]))
    submit(reader)


def test_a_reader_on_probation_makes_no_category_and_no_news(sign_up, run, listed):
    listed([article("Known", run.clock(), category="Sky")])
    newcomer = sign_up("newcomer")
    run.store.readers.change(newcomer.get("/me")["id"], on_probation=True)
    assert "categories" in problem(send(newcomer, category="Casino"), 400)
    answer = submit(newcomer, category="sky")
    assert answer["category"] == "Sky"
    assert not run.store.articles.get_many([answer["id"]])[answer["id"]].is_news


def test_a_submission_is_exported_and_erased_as_a_vote(reader, run):
    article_id, reader_id = submit(reader)["id"], reader.get("/me")["id"]
    assert [vote["article"] for vote in reader.get("/me/export")["votes"]] == [article_id]
    assert reader.request("DELETE", "/me").status == 204
    run_jobs(run)
    assert [item.votes for item in Lists(run.store).listings([article_id])] == [0]
    assert not [key for key, item in run.store.table.scan() if reader_id in repr((key, item))]


def test_a_link_that_is_voted_on_before_it_is_scored_stays_read(reader, sign_up, run):
    voter, link = sign_up("voter"), submit(reader)["id"]
    voter.vote(link, 1)
    score(run)
    assert voter.get(f"/articles/{link}")["read"]
