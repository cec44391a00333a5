from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest
from msgspec.structs import replace as changed

from functions.adapt.job import adapt, rebuild
from functions.adapt.retention import retain
from functions.aggregate.job import aggregate
from functions.score.job import score
from functions.search.job import index
from functions.search.query import search
from shared.core.times import DAY, HOUR
from shared.models.lists.sorts import Sort
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.restores import Progress
from shared.storage.jobs.rewinding import reschedule
from tests.support.clock import FakeClock
from tests.support.faults import Killed, copy_of, die, interrupted
from tests.support.feed_server import FeedServer, posts, rss
from tests.support.samples import about, article, publish

DAYS = 30


def keeping(run, days=DAYS):
    return replace(run, settings=run.settings.model_copy(update={"retention_days": days}))


def nights(run, number=3):
    for _ in range(number):
        run.clock.advance(DAY)
        for job in (score, adapt, score, index):
            job(run)


def offered(now, number=6):
    return [changed_words(*about("space", n, now - n, category="sky")) for n in range(number)]


def changed_words(card, body):
    return changed(card, title=f"Sky news: {card.title}"), body


@pytest.fixture
def old(run):
    """Six articles that have been learned, and are past the limit."""
    cards = publish(run.store, offered(run.clock()))
    nights(run, 2)
    run.clock.advance(DAYS * DAY)
    return cards


@pytest.fixture
def reader(run):
    return run.store.readers.add("ann", run.clock())[0]


def listed(run):
    """The ids that are shown, which must be the same everywhere."""
    lists = Lists(run.store)
    shown = [
        {row.article.id for row in lists.page(category, sort, 100, None, run.clock()).listings}
        for category in (None, "sky")
        for sort in (Sort.NEW, Sort.PREDICTED)
    ]
    found = search(run.store, lists, "sky", limit=100)
    shown.append({hit.listing.article.id for hit in found.hits})
    assert all(ids == shown[0] for ids in shown)
    assert found.total == len(shown[0])
    return shown[0]


def traces(run, card):
    return {key.sort: set(item) for key, item in run.store.table.scan() if card.id in "".join(key)}


def ids(cards):
    return {card.id for card in cards}


def test_nothing_is_deleted_by_default(run, old):
    run.clock.advance(3650 * DAY)
    nights(run)
    assert listed(run) == ids(old)


def test_old_articles_go_but_for_voted_and_saved_ones(run, old, reader):
    liked, disliked, saved, hidden, unvoted, rated = old
    store, now = run.store, run.clock()
    for card, value in ((liked, 1), (disliked, -1), (unvoted, 1), (unvoted, 0)):
        store.votes.cast(reader.id, card, value, now)
    store.bookmarks.change(reader.id, {saved.id: now})
    store.articles.moderate(hidden.id, now, hidden=True, breaking=None)
    store.outside.save({rated.id: 0.5}, now)
    young = publish(store, [article("Sky today", now, category="sky")])

    nights(keeping(run))

    assert listed(run) == ids([liked, disliked, saved, *young])
    for card in (hidden, unvoted, rated):
        assert traces(run, card) == {"card": {"deleted"}}


def test_retention_works_in_either_home_without_a_scan(run, any_store, monkeypatch):
    run = keeping(replace(run, store=any_store))
    monkeypatch.setattr(any_store.table, "scan", None)
    kept, *_ = cards = publish(any_store, offered(run.clock(), 35))
    nights(run, 1)
    any_store.votes.cast("ann", kept, 1, run.clock())
    run.clock.advance(DAYS * DAY)
    nights(run)
    assert listed(run) == set(any_store.articles.bodies(ids(cards))) == {kept.id}


def test_imported_votes_spare_an_article(run):
    now = run.clock()
    *voted, _ = publish(
        run.store,
        [article(f"Sky {n}", now, category="sky", votes=n, published=0) for n in (5, -2, 0)],
    )
    nights(run, 1)
    run.clock.advance(DAYS * DAY)
    nights(keeping(run))
    assert listed(run) == ids(voted)


def test_a_backlog_is_as_old_as_its_arrival(run, old):
    run, now = keeping(run), run.clock()
    nights(run)
    late = publish(run.store, [article("Sky long ago", now, category="sky", published=0)])
    nights(run)
    assert listed(run) == ids(late)
    run.clock.advance(DAYS * DAY)
    nights(run)
    assert listed(run) == set()


def test_an_article_stays_until_it_is_learned(run):
    publish(run.store, offered(run.clock()))
    score(run)
    run.clock.advance(2 * DAYS * DAY)
    assert not retain(keeping(run))
    run.clock.advance(DAY)
    counts = adapt(keeping(run))
    assert counts["articles learned"] == counts["articles withdrawn"] == 6


def test_an_article_goes_once_it_is_no_longer_saved(run, old, reader):
    run = keeping(run)
    run.store.bookmarks.change(reader.id, {old[0].id: run.clock()})
    nights(run)
    run.store.bookmarks.change(reader.id, {old[0].id: None})
    run.clock.advance(30 * DAY)
    nights(run)
    assert listed(run) == set()


@pytest.mark.parametrize("kind", [Kind.LIKE, Kind.BOOKMARK])
@pytest.mark.parametrize("score_is_down_for", [0, 3])
def test_a_request_that_found_the_article_in_time_keeps_it(
    run, old, reader, kind, score_is_down_for
):
    run, store = keeping(run), run.store
    assert retain(run)["articles withdrawn"] == 6
    for _ in range(score_is_down_for):
        run.clock.advance(DAY)
        retain(run)
    lists = Lists(store)
    board = lists.current()
    lists.current = lambda: board  # the request stalls after reading it
    score(run)
    run.clock.advance(HOUR - 1)
    retain(run)
    run.clock.advance(HOUR - 1)
    retain(run)
    events = [Event(old[0].id, kind, run.clock())]
    assert record(store, lists, reader.id, events, run.clock()) == []

    nights(run)

    assert listed(run) == set(store.articles.bodies(ids(old))) == {old[0].id}


def test_a_withdrawn_article_takes_no_new_vote_even_after_an_edit(run, old, reader):
    retain(keeping(run))
    run.store.articles.edit(*offered(run.clock())[0], run.clock())
    score(run)
    events = [Event(old[0].id, Kind.LIKE, run.clock())]
    assert record(run.store, Lists(run.store), reader.id, events, run.clock()) == [old[0].id]


@pytest.mark.parametrize("days", [None, 365])
def test_a_change_of_mind_puts_withdrawn_articles_back(run, old, days):
    nights(keeping(run), 2)
    assert listed(run) == set()
    nights(keeping(run, days))
    assert listed(run) == ids(old)


def test_a_deleted_article_cannot_be_added_again(run, old):
    nights(keeping(run))
    assert run.store.articles.add(offered(run.clock(), 7)) == 1


def test_a_rebuild_passes_over_deleted_articles(run, old, reader):
    run.store.votes.cast(reader.id, old[0], 1, run.clock())
    nights(keeping(run))
    assert rebuild(run)["articles queued"] == 1


def test_retention_waits_for_score_even_if_the_clock_is_set_back(run, old):
    run = keeping(run)
    run.clock.advance(3 * DAY)
    retain(run)
    run.clock.advance(-3 * DAY)
    reschedule(run.store, run.clock())
    for _ in range(4):
        run.clock.advance(2 * HOUR)
        retain(run)
    assert run.store.articles.arrivals(ids(old)).keys() == ids(old)
    score(run)
    assert not run.store.streams.current(run.store.heads.read("score")).listed


def test_retention_waits_for_a_restore(run, old):
    run.store.table.write(Progress("checksum", 3).put())
    nights(keeping(run))
    assert listed(run) == ids(old)


def test_a_run_that_is_out_of_time_goes_on_next_time(run):
    publish(run.store, offered(run.clock(), 70))
    nights(run, 2)
    run.clock.advance(DAYS * DAY)
    hurried = replace(keeping(run), deadline=0)
    assert [retain(hurried)["articles withdrawn"] for _ in range(4)] == [30, 30, 10, 0]


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("night", range(3))
def test_it_may_die_or_overlap_itself_at_any_write(run, old, reader, tmp_path, night, overlap):
    run = keeping(run)
    run.store.bookmarks.change(reader.id, {old[0].id: run.clock()})
    nights(run, night)
    for at_write in count(1):
        copy = replace(copy_of(run, tmp_path / str(at_write)), clock=FakeClock(run.clock() + DAY))
        met = []

        def interruption(copy=copy, met=met):
            met.append(True)
            retain(copy) if overlap else die()

        with suppress(Killed):
            retain(replace(copy, store=interrupted(copy.store, at_write, interruption)))
        if not met:
            break
        nights(copy)
        assert listed(copy) == {old[0].id}
        assert all(traces(copy, card) == {"card": {"deleted"}} for card in old[1:])
    assert at_write > 1


def test_a_feed_does_not_bring_a_deleted_entry_back(run):
    run = replace(keeping(run), force=True)
    with FeedServer() as server:
        run.store.feeds.add([Subscription(server.url("/first"))])
        server.serve("/first", rss(*posts(range(3))))
        assert aggregate(run)["articles added"] == 3
        nights(run, 1)
        run.clock.advance(DAYS * DAY)
        nights(run)

        # A new subscription has no memory of what the first one saw.
        run.store.feeds.add([Subscription(server.url("/second"))])
        for path in ("/first", "/second"):
            server.serve(path, rss(*posts(range(4))))
        assert +aggregate(run) == {"feeds polled": 2, "articles added": 1}
    score(run)
    assert len(list(run.store.articles.newest(None))) == 1
