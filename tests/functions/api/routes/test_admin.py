import pytest

from functions.score.job import score
from functions.search.job import index
from shared.core.times import HOUR
from shared.runtime.jobs import perform
from tests.support.feed_server import FeedServer, rss
from tests.support.http import problem
from tests.support.samples import article


@pytest.fixture
def admin(sign_up):
    return sign_up("operator", admin=True)


def send(client, method, path, **body):
    response = client.request(method, f"/admin{path}", json=body)
    assert response.status < 300, response.data
    return response.json() if response.data else None


def test_a_feed_is_added_changed_and_removed(admin):
    with FeedServer() as feeds:
        url = feeds.serve("/feed", rss({"title": "Comet"}))
        path = f"/feeds/{send(admin, 'POST', '/feeds', url=url)['feed']['id']}"

    changed = send(admin, "PATCH", path, category="Sky", paused=True)

    assert (changed["url"], changed["category"], changed["status"]) == (url, "Sky", "paused")
    assert admin.get("/admin/feeds") == {"items": [changed]}
    assert admin.get("/admin/categories") == {"items": [{"name": "Sky", "feeds": 1, "listed": 0}]}
    send(admin, "DELETE", path)
    problem(admin.request("POST", f"/admin{path}/retry"), 404)


def test_opml_goes_in_and_comes_out(admin):
    opml = """<?xml version="1.0" encoding="ISO-8859-1"?>
        <opml><outline text="Café"><outline xmlUrl="https://example.org/feed"/></outline></opml>"""

    assert send(admin, "POST", "/opml", opml=opml)["added"] == 1

    exported = admin.request("GET", "/admin/opml").data.decode()
    assert 'text="Café"' in exported
    assert send(admin, "POST", "/opml", opml=exported)["already_there"] == 1


def test_a_hidden_article_leaves_every_list_and_search_and_can_come_back(admin, listed, run, clock):
    [card] = listed([article("Comet", clock())])
    admin.vote(card.id, 1)

    def found_after(**change):
        send(admin, "PATCH", f"/articles/{card.id}", **change)
        score(run)
        index(run)
        lists = [admin.every(sort=sort) for sort in ("hot", "new")] + [
            admin.every("/search", q="comet")
        ]
        return [[item["votes"] for item in items] for items in lists]

    assert found_after(hidden=True) == [[], [], []]
    problem(admin.request("GET", f"/articles/{card.id}"), 404)
    assert [item["title"] for item in admin.get("/admin/hidden")["items"]] == ["Comet"]
    assert found_after(hidden=False) == [[1], [1], [1]]
    assert admin.get("/admin/hidden") == {"items": []}


@pytest.mark.parametrize("path", ["/articles", "/me/for-you"])
def test_a_hidden_article_leaves_the_pages_of_an_earlier_cursor(admin, listed, run, clock, path):
    title = "Lunar probe finds water ice in a crater at the south pole"
    copies = [
        article(f"{title}{mark}", clock() - HOUR, source=f"{len(mark)}.example")
        for mark in ("", ".")
    ]
    listed([article("Comet", clock()), *copies, article("Yeast", clock() - 2 * HOUR)])
    cursor = admin.get(path, limit=1)["next_cursor"]
    story, last = admin.get(path, cursor=cursor)["items"]

    for hidden in story["also"][0], last:
        send(admin, "PATCH", f"/articles/{hidden['id']}", hidden=True)
    score(run)

    assert admin.get(path, cursor=cursor)["items"] == [story | {"also": []}]


def test_a_story_marked_as_breaking_cools_by_itself(admin, listed, run, clock):
    [card] = listed([article("Comet", clock())])
    send(admin, "PATCH", f"/articles/{card.id}", breaking=True)
    score(run)
    assert admin.every()[0]["breaking"]

    clock.advance(12 * HOUR)
    score(run)
    assert not admin.every()[0]["breaking"]


def test_the_last_administrator_stays(admin, reader):
    own = f"/readers/{admin.get('/me')['id']}"
    for change in ({"admin": False}, {"banned": True}):
        assert "only" in problem(admin.request("PATCH", f"/admin{own}", json=change), 400)
    assert "only" in problem(admin.request("DELETE", "/me"), 400)

    send(admin, "PATCH", f"/readers/{reader.get('/me')['id']}", admin=True)
    assert not send(admin, "PATCH", own, admin=False)["admin"]


def test_an_administrator_who_is_the_last_reader_may_go(admin, store):
    assert admin.request("DELETE", "/me").status == 204
    assert not list(store.readers.all())


def test_an_invitation_is_listed_without_its_code_and_can_be_withdrawn(admin):
    made = send(admin, "POST", "/invitations", note="For the night desk")

    assert made["url"] == f"{admin.origin}/register?invitation={made['code']}"
    assert [item.keys() for item in admin.get("/admin/invitations")["items"]] == [
        {"id", "admin", "note", "uses", "made_by", "expires"}
    ]
    send(admin, "DELETE", f"/invitations/{made['id']}")
    assert admin.get("/admin/invitations") == {"items": []}


def test_the_jobs_last_runs_are_shown(admin, run):
    perform("score", score, run)
    assert admin.get("/admin/jobs") == {
        "items": [{"name": "score", "last_success": "2025-06-16T12:00:00Z", "counts": {}}]
    }
