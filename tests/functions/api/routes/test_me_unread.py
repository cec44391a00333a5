from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from functions.adapt.job import adapt
from functions.api.http.calls import Site
from functions.score.job import score
from functions.search.job import index
from newsvane.repair.repairing import repair
from shared.core.times import DAY, HOUR, to_iso
from shared.models.reader.state import ReaderState
from shared.services.accounts.export_and_erase import export
from shared.services.personal.preferences import reader_profile_of
from shared.storage.backends.protocols import Put
from shared.storage.jobs.pending import Work
from shared.storage.readers.keys import reader_key
from tests.support.http import problem, serving
from tests.support.reading import events, ids, report, send, two_subjects
from tests.support.samples import about

SORTS = ["new", "hot", "top", "predicted"]


@pytest.fixture
def articles(listed, clock):
    """Eight, the newest first, on alternating subjects. Each subject is a feed."""
    offered = two_subjects(clock(), each=4)
    return listed((changed(card, feed=card.category), body) for card, body in offered)


def unread(client, path="/articles", **query):
    return set(ids(client.every(path, unread="true", **{"sort": "new"} | query)))


def of(articles):
    return {article.id for article in articles}


def total(client):
    return client.get("/me/unread")["total"]


@pytest.mark.parametrize("sort", SORTS)
def test_what_is_opened_voted_on_or_marked_leaves_the_unread_view(reader, sign_up, articles, sort):
    report(reader, events("open", articles[0]) + events("mark_read", articles[1]))
    report(reader, events("seen", articles[3]) + events("bookmark", articles[4]))
    assert reader.vote(articles[2].id, -1)["read"]
    assert unread(reader, sort=sort, limit=2) == of(articles[3:])
    assert set(ids(reader.every(sort=sort, unread="false"))) == of(articles[:3])
    for field, expected in {
        "read": articles[:3],
        "seen": [articles[3]],
        "saved": [articles[4]],
    }.items():
        assert {item["id"] for item in reader.every(sort=sort) if item[field]} == of(expected)
    assert unread(sign_up("another"), sort=sort) == of(articles)


def test_counts_are_by_feed_and_category_without_what_is_muted_or_hidden(reader, articles):
    report(reader, events("open", articles[0]) + events("hide", articles[2]))
    counts, expected = reader.get("/me/unread"), {"space": 2, "baking": 4}
    assert (counts["total"], counts["feeds"], counts["categories"]) == (6, expected, expected)
    for mutes in (
        {"sources": ["baking.example"]},
        {"topics": ["Baking"]},
        {"words": ["comet", "loaf"]},
    ):
        send(reader, "PUT", "/me/mutes", mutes)
        assert total(reader) == len(unread(reader)) < 6


def test_marking_teaches_nothing_and_a_late_retry_undoes_nothing(reader, articles, store):
    first = events("mark_read", *articles[:2])
    report(reader, first)
    report(reader, events("mark_unread", articles[0]))
    report(reader, first)
    assert unread(reader) == of(articles) - {articles[1].id}
    send(reader, "POST", "/me/read", {})
    state = reader_profile_of(store, store.readers.named("first reader").id).state
    assert state == ReaderState(event_ids=state.event_ids)
    assert [*store.pending.entries(Work.EVENTS)] == []
    assert reader.get("/me/history")["items"] == []


def test_the_time_reported_on_leaving_does_not_undo_mark_unread(reader, articles):
    report(reader, events("open", articles[0]) + events("mark_unread", articles[0]))
    report(reader, events("read", articles[0], seconds=20))
    assert not reader.get(f"/articles/{articles[0].id}")["read"]


@pytest.mark.parametrize(
    ("body", "marked"),
    [
        ({}, slice(None)),
        ({"feed": "space"}, slice(0, None, 2)),
        ({"category": "BAKING"}, slice(1, None, 2)),
        ({"feed": "gone"}, slice(0)),
    ],
)
def test_mark_all_read(reader, articles, body, marked):
    assert send(reader, "POST", "/me/read", body) == {"marked": len(articles[marked])}
    assert unread(reader) == of(articles) - of(articles[marked])
    assert send(reader, "POST", "/me/read", body) == {"marked": 0}


def test_mark_all_read_by_age(reader, articles):
    send(reader, "POST", "/me/read", {"before": to_iso(articles[3].listed_at)})
    assert unread(reader) == of(articles[:4])


@pytest.mark.parametrize("body", [{"fed": "space"}, {"before": "soon"}, {"feed": 7}])
def test_a_mistyped_request_marks_nothing(reader, articles, body):
    assert next(iter(body)) in problem(reader.request("POST", "/me/read", json=body), 400)
    assert total(reader) == len(articles)


def test_a_new_reader_starts_with_fourteen_days_unread(sign_up, articles, listed, clock):
    clock.advance(14 * DAY + HOUR)
    backlog = listed([about("space", 50, clock(), published=clock() - 400 * DAY)])
    reader = sign_up("newcomer")
    clock.advance(60 * DAY)
    assert unread(reader) == of(backlog)
    report(reader, events("mark_unread", articles[0]))
    assert unread(reader) == of([*backlog, articles[0]])


def test_new_is_what_arrived_since_the_previous_visit(reader, articles, listed, clock):
    report(reader, events("seen", articles[0]))
    assert (reader.get("/me/unread")["new"], reader.get("/me/unread")["since"]) == (0, None)
    left = to_iso(clock())
    clock.advance(HOUR)
    later = listed(about("space", number, clock()) for number in (50, 51))
    report(reader, events("open", later[0]))
    counts = reader.get("/me/unread")
    assert (counts["new"], counts["since"]) == (1, left)


@pytest.mark.parametrize(
    "path",
    [
        *(f"/articles?sort={sort}" for sort in SORTS),
        "/me/for-you?",
        "/feeds/articles.json?",
        "/feeds/for-you.json?",
        "/search?q=site:space.example+OR+site:baking.example",
        "/feeds/bookmarks.json?",
    ],
)
def test_filters(reader, articles, path, run):
    index(run)
    if "bookmarks" in path:
        report(reader, events("bookmark", *articles))
    report(reader, events("like", articles[-1]))
    articles = articles[:-1]
    middle = to_iso(articles[3].listed_at)
    for query, expected in {
        "feed=baking": articles[1::2],
        "source=SPACE.example": articles[::2],
        "source=ace.example": [],
        f"after={middle}": articles[:3],
        f"before={middle}&category=space": articles[4::2],
        "min_predicted=0": articles,
        "min_predicted=100": [],
    }.items():
        found = reader.request("GET", f"{path}&unread=true&{query}").json()["items"]
        assert {item["id"][-20:] for item in found} == of(expected), query


def test_min_predicted_goes_by_the_prediction_that_is_shown(reader, articles, run):
    reader.vote(articles[0].id, 1)
    score(run)
    shown = {item["id"]: item["predicted"] for item in reader.every(sort="new")}
    least = sorted(shown.values())[-3]
    expected = {id_ for id_, predicted in shown.items() if predicted >= least}
    assert set(ids(reader.every(sort="new", min_predicted=least))) == expected != shown.keys()


@pytest.mark.parametrize("path", ["/articles?sort=new", "/articles?sort=hot", "/me/for-you?"])
def test_marking_a_page_read_does_not_move_the_next(reader, articles, path):
    report(reader, events("like", articles[0]))
    whole = ids(reader.request("GET", f"{path}&unread=true").json()["items"])
    first = reader.request("GET", f"{path}&unread=true&limit=3").json()
    report(reader, events("mark_read", *(card for card in articles if card.id in whole[:3])))
    second = reader.request("GET", f"{path}&unread=true&cursor={first['next_cursor']}").json()
    assert ids(first["items"] + second["items"]) == whole


def test_what_is_hidden_or_read_never_returns_to_for_you(reader, articles, run, monkeypatch):
    monkeypatch.setattr("shared.models.reader.state._MAX_READINGS", 2)
    report(reader, events("hide", articles[0]) + events("open", *articles[1:6]))
    adapt(replace(run, force=True))
    assert (
        len(reader_profile_of(run.store, run.store.readers.named("first reader").id).state.readings)
        == 2
    )
    assert set(ids(reader.every("/me/for-you"))) == of(articles[6:])


def test_history_is_by_last_reading(reader, articles, clock):
    report(reader, events("open", *articles[:3]))
    clock.advance(HOUR)
    report(reader, events("open", articles[0]))
    history = reader.every("/me/history", limit=1)
    assert ids(history) == [articles[at].id for at in (0, 2, 1)]
    assert history[0]["time"] == to_iso(clock())


def test_top_by_period(reader, listed, clock, run, monkeypatch):
    monkeypatch.setattr("shared.models.lists.board._NEWEST_EACH", 1)
    cards = listed(about("space", age, clock() - age * DAY) for age in (0, 3, 10, 20, 40))
    report(reader, events("like", *cards))
    score(run)
    for kept, period in enumerate(["day", "week", "fortnight", "month"], 1):
        assert set(ids(reader.every(sort="top", period=period))) == of(cards[:kept])


def test_a_filtered_list_of_bookmarks_pages_through_all(reader, articles):
    report(reader, events("bookmark", *articles) + events("mark_read", *articles[2:5]))
    found = ids(reader.every("/me/bookmarks", unread="true", limit=2))
    assert sorted(found) == sorted(of(articles[:2] + articles[5:]))


def test_a_visitor_has_no_unread_articles(store, settings, clock, articles):
    with serving(Site(store, settings.model_copy(update={"public": True}), clock)) as visitor:
        assert not any(item["read"] for item in visitor.every())
        assert "Only a reader" in problem(visitor.request("GET", "/articles?unread=true"), 401)


def test_repair_restores_damaged_marks_and_leaves_sound_ones(reader, articles, run, store):
    report(reader, events("open", *articles[:3]) + events("mark_unread", articles[0]))
    report(reader, events("hide", articles[3]) + events("bookmark", articles[4]))
    assert "pages of read marks corrected" not in repair(run).mended
    assert unread(reader) == of([articles[0], *articles[4:]])

    page = reader_key(store.readers.named("first reader").id, "marks#00000")
    store.table.write(Put(page, {"data": b"\x01damaged"}))
    assert total(reader) == len(articles)
    assert repair(run).mended["pages of read marks corrected"] == 1
    assert unread(reader) == of(articles[4:])
    assert reader.get(f"/articles/{articles[4].id}")["saved"]


def test_an_export_has_the_marks(reader, articles, store):
    report(reader, events("mark_read", articles[0]) + events("mark_unread", articles[1]))
    marks = export(store, store.readers.named("first reader"))["marks"]
    assert marks == {"read": [articles[0].id], "unread": [articles[1].id], "hidden": []}
