import json
import shutil
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from functions.adapt.job import adapt
from functions.aggregate.job import aggregate
from functions.api.http.calls import Site
from functions.score.job import score
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from newsvane.repair.repairing import repair
from newsvane.runner import run_jobs
from shared.core.records import Body
from shared.core.times import DAY, HOUR
from shared.services.changes import ChangeFeed
from shared.services.lists import Lists
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_embedded
from tests.released.sample import FOLDER
from tests.support.feed_server import rss
from tests.support.follower import Follower
from tests.support.http import problem, serving
from tests.support.samples import about, article, publish

ADDED, UPDATED, REMOVED = "article.added", "article.updated", "article.removed"


@pytest.fixture
def cards(listed, clock):
    offered = listed(about("space", n, clock() + n) for n in range(5))
    clock.advance(HOUR)
    return offered


@pytest.fixture
def follower(reader, cards):
    following = Follower(reader.get)
    assert following.catch_up() == [(ADDED, card.id) for card in cards]
    return following


def hide(run, card, hidden=True):
    run.store.articles.moderate(card.id, run.clock(), hidden=hidden, breaking=None)


def retitle(run, card, title):
    run.store.articles.edit(changed(card, title=title), Body(), run.clock())


def test_an_empty_site_gives_a_cursor_that_finds_its_first_article(reader, listed, clock):
    page = reader.get("/changes", cursor="")
    assert page["items"] == []
    [card] = listed([article("First", clock())])
    [item] = reader.get("/changes", cursor=page["next_cursor"])["items"]
    assert item == {"type": ADDED, "article": reader.get("/articles")["items"][0]}
    assert item["article"]["id"] == card.id


def test_a_backdated_article_comes_last_however_old_the_cursor(follower, listed, clock):
    clock.advance(400 * DAY)
    [card] = listed([article("Late", clock(), published=clock() - 900 * DAY)])
    assert follower.catch_up() == [(ADDED, card.id)]
    assert follower.catch_up() == []


def test_votes_rescoring_and_repair_are_not_updates(follower, reader, cards, run):
    reader.vote(cards[0].id, 1)
    hide(run, cards[1], hidden=False)
    for _ in range(2):
        run.clock.advance(DAY)
        run_jobs(run)
    repair(run)
    run_jobs(run)
    assert follower.catch_up() == []


@pytest.mark.parametrize("limit", [1, 2, 3, 100])
def test_changes_come_once_in_the_order_of_commits(reader, cards, run, listed, limit):
    for card in cards[:3]:
        retitle(run, card, "Draft")
        retitle(run, card, "Corrected")
    score(run)
    [later] = listed([article("Later", run.clock())])
    retitle(run, later, "Corrected too")
    score(run)

    follower = Follower(reader.get, limit)
    assert follower.catch_up() == [
        *((ADDED, card.id) for card in cards),
        *((UPDATED, card.id) for card in cards[:3]),
        (ADDED, later.id),
        (UPDATED, later.id),
    ]
    assert follower.articles[cards[0].id]["title"] == "Corrected"
    assert follower.cursor == ChangeFeed(run.store, Lists(run.store)).end()


def test_an_edit_before_the_first_score_is_part_of_the_arrival(follower, run):
    [card] = publish(run.store, [article("Hasty", run.clock())])
    retitle(run, card, "Considered")
    score(run)
    assert follower.catch_up() == [(ADDED, card.id)]


def test_a_hidden_article_gives_only_its_id_at_once_and_can_return(follower, reader, cards, run):
    hide(run, cards[0])
    first, *_ = reader.get("/changes")["items"]
    assert first == {"type": REMOVED, "article": {"id": cards[0].id}}
    score(run)
    assert follower.catch_up() == [(REMOVED, cards[0].id)]

    retitle(run, cards[0], "Edited while hidden")
    score(run)
    assert follower.catch_up() == []

    hide(run, cards[0], hidden=False)
    score(run)
    assert follower.catch_up() == [(ADDED, cards[0].id)]


def test_a_hiding_that_score_never_saw_loses_no_article(reader, cards, run):
    follower = Follower(reader.get)
    hide(run, cards[0])
    follower.catch_up()
    hide(run, cards[0], hidden=False)
    score(run)
    follower.catch_up()
    assert follower.articles.keys() == {card.id for card in cards}


def test_retention_removes(follower, reader, cards, run):
    reader.vote(cards[0].id, 1)
    run = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))
    for days in (2, 31, 1, 1, 1):
        run.clock.advance(days * DAY)
        for job in (score, adapt, score):
            job(run)
    assert run.store.articles.get_many(card.id for card in cards).keys() == {cards[0].id}
    assert follower.catch_up() == [(REMOVED, card.id) for card in cards[1:]]
    newcomer = Follower(reader.get)
    newcomer.catch_up()
    assert newcomer.articles.keys() == follower.articles.keys() == {cards[0].id}


def test_a_cursor_outlives_a_restore(follower, cards, run, listed, tmp_path):
    retitle(run, cards[0], "Before the backup")
    score(run)
    follower.catch_up()
    hide(run, cards[1])
    back_up(run, tmp_path / "backup")
    restore_from(run, tmp_path / "backup", replace=True)
    [card] = listed([article("After the restore", run.clock())])
    assert follower.catch_up() == [(REMOVED, cards[1].id), (ADDED, card.id)]


@pytest.mark.parametrize("lost", ["arrival", "edit"])
def test_a_cursor_from_after_the_backup_starts_again(follower, cards, run, tmp_path, lost):
    def change(title):
        run.clock.advance(HOUR)
        if lost == "arrival":
            publish(run.store, [article(title, run.clock())])
        else:
            retitle(run, cards[0], title)
        score(run)
        follower.catch_up()
        return {item["title"] for item in follower.articles.values()}

    back_up(run, tmp_path / "backup")
    assert "Lost" in change("Lost")
    restore_from(run, tmp_path / "backup", replace=True)
    titles = change("In its place")
    assert "Lost" not in titles
    assert titles >= {"In its place", cards[1].title}
    assert follower.restarts == 1


def test_a_store_of_the_first_release_is_covered_from_an_empty_cursor(tmp_path, run):
    shutil.unpack_archive(FOLDER / "0.1.0.tar.xz", tmp_path / "old")
    facts = json.loads((tmp_path / "old/facts.json").read_text())
    run = replace(run, store=open_embedded(tmp_path / "old/data"))
    run.clock.now = facts["now"]
    with serving(Site(run.store, run.settings, run.clock)) as stranger:
        api = stranger.with_token(facts["token"])
        follower = Follower(api.get)
        follower.catch_up()
        score(run)
        assert UPDATED not in {kind for kind, _ in follower.catch_up()}
        assert follower.articles.keys() == {item["id"] for item in api.every(sort="new")}
        assert len(follower.articles) > 20
    page = ChangeFeed(run.store, Lists(run.store)).page(None, 100)
    assert not any(change.is_news for change in page.changes)


def test_only_an_article_of_a_later_poll_is_news(run, server):
    first, later = ({"title": name, "link": f"https://example.org/{name}"} for name in "ab")
    run.store.feeds.add([Subscription(server.serve("/feed", rss(first)))])
    publish(run.store, [article("imported", run.clock())])
    for document in (rss(first), rss(later, first), rss(later | {"title": "c"}, first)):
        server.serve("/feed", document)
        run.clock.advance(HOUR)
        aggregate(replace(run, force=True))
        score(run)
    changes = ChangeFeed(run.store, Lists(run.store)).page(None, 100).changes
    assert [(change.type, change.listing.article.title, change.is_news) for change in changes] == [
        (ADDED, "imported", False),
        (ADDED, "a", False),
        (ADDED, "c", True),
        (UPDATED, "c", False),
    ]


def test_a_cursor_of_another_list_is_refused(reader, cards):
    other = reader.get("/articles", limit=1)["next_cursor"]
    for cursor in (other, "nonsense"):
        assert "cursor" in problem(reader.request("GET", f"/changes?cursor={cursor}"), 400)
