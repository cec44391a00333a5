import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY, system_clock, to_iso
from shared.services.personal.preferences import reader_profile_of
from tests.support.command import Command
from tests.support.http import problem
from tests.support.reading import events, ids, report, send, two_subjects


@pytest.fixture
def articles(listed, clock):
    return listed(two_subjects(clock(), each=4))


def test_a_like_is_an_upvote_and_its_retry_does_not_undo_a_change_of_mind(reader, articles):
    like = events("like", articles[0])
    report(reader, like)
    assert reader.get(f"/articles/{articles[0].id}")["my_vote"] == 1
    reader.vote(articles[0].id, 0)
    report(reader, like)
    assert reader.get(f"/articles/{articles[0].id}")["votes"] == 0


def test_reading_time_adds_up_once_however_it_is_retried(reader, articles, run, store):
    batches = [events("read", articles[0], seconds=10) for _ in range(4)]
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda batch: report(reader, batch + batch), batches * 2))
    adapt(replace(run, force=True))
    report(reader, batches[0])
    state = reader_profile_of(store, store.readers.named("first reader").id).state
    assert state.readings[articles[0].id].seconds == 40
    assert state.opens == 1


def test_an_unknown_article_loses_none_of_the_other_events(reader, articles):
    batch = [{"id": 1, "article": "gone", "kind": "open"}, *events("open", articles[0])]
    assert report(reader, batch) == {"accepted": 1, "unknown": ["gone"]}
    assert ids(reader.get("/me/history")["items"]) == [articles[0].id]


@pytest.mark.parametrize(
    "fault", [{"kind": "wink"}, {"seconds": -1}, {"seconds": False}, {"time": "soon"}, {"id": ""}]
)
def test_a_bad_event_is_named_and_nothing_is_recorded(reader, articles, fault):
    batch = events("open", *articles[:2])
    batch[1] |= fault
    refused = reader.request("POST", "/events", json={"events": batch})
    assert f"events.1.{next(iter(fault))}" in problem(refused, 400)
    assert reader.get("/me/history")["items"] == []


def test_a_time_is_utc_unless_it_says_otherwise_and_never_in_the_future(reader, articles, clock):
    times = ["2025-06-16T09:00:00", "2025-06-16T12:00:00+02:00", "2999-01-01T00:00:00Z"]
    report(reader, [events("open", articles[n], time=time)[0] for n, time in enumerate(times)])
    opened = [item["time"] for item in reader.get("/me/history")["items"]]
    assert opened == [to_iso(clock()), "2025-06-16T10:00:00Z", "2025-06-16T09:00:00Z"]


def test_history_and_bookmarks_are_paged_and_outlast_reader_state(reader, articles, run, clock):
    report(reader, events("open", *articles[:5]))
    for article in articles:
        clock.advance(1)
        report(reader, events("open", article) + events("bookmark", article))
    report(reader, events("unbookmark", articles[0]))
    clock.advance(400 * DAY)
    adapt(run)
    latest_first = [article.id for article in reversed(articles)]
    assert ids(reader.every("/me/history", limit=3)) == latest_first
    assert ids(reader.every("/me/bookmarks", limit=3)) == latest_first[:-1]


@pytest.fixture
def active(reader, sign_up, articles, run):
    """The reader has done a bit of everything, and another has voted too."""
    sign_up("other").vote(articles[0].id, 1)
    report(reader, events("seen", *articles) + events("read", articles[0], seconds=90))
    report(reader, events("like", articles[0]) + events("bookmark", articles[1]))
    send(reader, "PUT", "/me/interests", {"topics": ["space"], "examples": ["Comets"]})
    send(reader, "PUT", "/me/mutes", {"words": ["yeast"]})
    send(reader, "POST", "/me/queries", {"q": "nebula"}, status=201)
    score(run)
    adapt(replace(run, force=True))
    report(reader, events("share", articles[2]))
    return reader


def test_an_export_holds_everything_by_api_and_by_command(active, articles, settings):
    export = active.get("/me/export")
    assert [(row["article"], row["value"]) for row in export["votes"]] == [(articles[0].id, 1)]
    assert [row["article"] for row in export["bookmarks"]] == [articles[1].id]
    assert [event["kind"] for event in export["events"]] == ["read", "like", "bookmark", "share"]
    assert export["seen"][0]["articles"] == [article.id for article in articles]
    assert (export["topics"], export["examples"]) == (["space"], ["Comets"])
    assert (export["mutes"]["words"], export["queries"][0]["q"]) == (["yeast"], "nebula")
    assert export["model"]["terms"]["comet"] > 0
    assert export["articles"][articles[0].id]["title"] == articles[0].title
    assert (
        json.loads(Command(settings.data_dir)("readers", "export", "First Reader").stdout) == export
    )


@pytest.mark.parametrize("by_command", [False, True])
def test_erasing_leaves_no_trace(active, articles, run, store, clock, settings, by_command):
    reader_id = store.readers.named("first reader").id
    if by_command:
        Command(settings.data_dir)("readers", "erase", "first reader", "--yes")
        clock.now = system_clock()
    else:
        send(active, "DELETE", "/me", status=204)
    problem(active.request("GET", "/me/export"), 401)
    assert store.votes.tallies([articles[0].id])[articles[0].id].up == 1

    for _ in range(2):
        clock.advance(DAY)
        score(run)
    assert not [key for key, item in store.table.scan() if reader_id in f"{key}{item}"]
    activity = store.interactions.load(store.heads.read("activity").blobs["activity"])
    assert list(activity.readers) == [store.readers.named("other").id]
    assert not [name for name in store.blobs.names() if reader_id.encode() in store.blobs.get(name)]
