"""What must be true once a schedule has ended."""

from collections import Counter

from msgspec.structs import replace

from functions.adapt.compaction import compact
from functions.search.manifest import IndexStore
from functions.search.query import search
from shared.core.records import Tally
from shared.core.times import DAY
from shared.models.features.context import Context
from shared.models.popularity.rankers import open_ranker
from shared.models.reader.marks import VISITOR
from shared.models.recommend.interactions import ROW
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.services.personal.events import latest_state
from shared.storage.content.packs import PACK, is_pack
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import COUNTING, LOG, REVIEWING
from tests.faults.newsroom import QUERIES
from tests.support.clock import FakeClock


def check(played, expected):
    assert outcome(played) == expected
    _each_article_is_scored_once_in_the_committed_order(played)
    _no_feedback_is_lost_or_learned_twice(played)
    _profiles_equal_a_replay_of_the_committed_order(played)
    _the_interaction_log_has_each_action_once(played)
    the_follower_has_exactly_the_stores_articles(played)
    _the_follower_was_told_once_of_each_arrival(played)
    _nothing_is_left_over(played)
    in_the_end_no_pack_has_an_article_that_is_gone(played)


def outcome(played):
    """All that readers can observe, except arrival times and the predictions based on them."""
    store, lists = played.store, Lists(played.store)
    ids = _ids(store)
    bodies, streams = store.articles.bodies(ids), lists.selection(VISITOR).streams
    return {
        "timeline": list(store.articles.newest(None)),
        "articles": {
            id_: _without_arrival(card) for id_, card in store.articles.get_many(ids).items()
        },
        "streams": [entry.position for entry in streams.ordered(streams.listed)],
        "texts": bodies,
        "tallies": {
            id_: tally for id_, tally in store.votes.tallies(ids).items() if tally != Tally()
        },
        "board": [
            (_without_arrival(row.article), row.tally) for row in lists.current().board.listings
        ],
        "searches": {
            query: {
                hit.listing.article.id: (round(hit.score, 4), hit.snippet)
                for hit in search(store, lists, query, limit=100).hits
            }
            for query in QUERIES
        },
        "readers": {
            name: _reader_outcome(store, reader.id, ids) for name, reader in played.readers.items()
        },
    }


def _each_article_is_scored_once_in_the_committed_order(played):
    store, context = played.store, Context()
    drafts = [draft for commit in played.commits["score"] for (batch,) in commit for draft in batch]
    articles, arrivals = store.articles.get_many(_ids(store)), store.articles.arrivals(_ids(store))
    assert sorted(draft.url for draft in drafts) == sorted(a.url for a in articles.values())
    replayed = dict(zip((draft.url for draft in drafts), context.observe(drafts), strict=True))
    assert replayed == {articles[id_].url: arrival.features for id_, arrival in arrivals.items()}


def _profiles_equal_a_replay_of_the_committed_order(played):
    profiles = {}
    for commit in played.commits["adapt"]:
        ranker = open_ranker("vane", dict(profiles))
        for examples, day in commit:
            ranker.learn(examples, day)
        profiles |= ranker.changed_profiles()
    assert profiles
    assert profiles == dict(played.store.profiles.serving("vane"))


def _no_feedback_is_lost_or_learned_twice(played):
    store, known = played.store, {}
    for examples, _ in (call for commit in played.commits["adapt"] for call in commit):
        for example in examples:
            # Each example after an article's first undoes exactly the one before it.
            assert example.learned == known.get(example.features)
            known[example.features] = example.outcome
    tallies = store.votes.tallies(_ids(store))
    assert {features: outcome.tally for features, outcome in known.items()} == {
        arrival.features: tallies.get(id_, Tally())
        for id_, arrival in store.articles.arrivals(_ids(store)).items()
    }


def _the_interaction_log_has_each_action_once(played):
    store = played.store
    activity = store.interactions.load(store.heads.read(COUNTING).blobs[LOG])
    readers, articles = list(activity.readers), list(activity.articles)
    assert Counter(
        (readers[reader], articles[article], mark, amount)
        for _, _, reader, article, mark, amount in ROW.iter_unpack(activity.rows)
    ) == Counter(
        (reader.id, action.event.article, mark, amount)
        for reader in played.readers.values()
        for _, batch in store.event_logs.log(reader.id)
        for action in batch.actions
        for mark, amount in action.changes.items()
    )


def the_follower_has_exactly_the_stores_articles(played):
    listings = played.store.articles.listings(_ids(played.store))
    stored = {
        id_: (card.title, card.url, card.summary, list(card.feeds))
        for id_, listing in listings.items()
        for card in [listing.article]
    }
    played.follower.catch_up()
    assert stored == {
        id_: (item["title"], item["url"], item["summary"], [feed["id"] for feed in item["feeds"]])
        for id_, item in played.follower.articles.items()
    }


def _the_follower_was_told_once_of_each_arrival(played):
    added = [id_ for kind, id_ in played.follower.seen if kind == "article.added"]
    assert sorted(added) == sorted(_ids(played.store))


def _nothing_is_left_over(played):
    """Except what a run wrote after its garbage was swept; no Lambda runs that long."""
    store, excused = played.store, played.storm.written_late
    heads = [store.heads.read(job) for job in ("score", "adapt", COUNTING, REVIEWING)]
    named = {name for head in heads for name in head.blobs.values()}
    blobs = {name for name in store.blobs.names() if not is_pack(name)}
    assert named <= blobs <= named | excused
    segments = {segment.name for segment in IndexStore(store.table).manifest().parts}
    for partition in {key.partition for key, _ in store.table.scan()} - excused:
        assert not partition.startswith("segment#") or partition.split("#")[1] in segments
    assert not [entry for work in Work for entry in store.pending.entries(work)]


def in_the_end_no_pack_has_an_article_that_is_gone(played):
    """Nor is any pack left that no card names, and no body has gone with those that went."""
    store, ids = played.store, _ids(played.store)
    bodies, run = (
        store.articles.bodies(ids),
        Run(store, played.run.settings, FakeClock(played.clock())),
    )
    for _ in range(3):
        run.clock.advance(365 * DAY)
        compact(run)
    assert store.articles.bodies(ids) == bodies
    packs = set(filter(is_pack, store.blobs.names())) - played.storm.written_late
    assert packs <= {item.get(PACK) for _, item in store.table.scan()}
    packed = {article_id for name in packs for article_id in store.packs.open(name)[0]}
    assert packed <= store.articles.get_many(ids).keys()


def _ids(store):
    cards = (key for key, _ in store.table.scan() if key.sort == "card")
    return [key.partition.removeprefix("article#") for key in cards]


def _without_arrival(article):
    # Of two feeds that carry one link, either may be the first. A failed poll delays the first.
    return replace(article, first_seen=0, feed=None, later_feeds=(), is_news=False)


def _reader_outcome(store, reader, ids):
    state = latest_state(store, store.event_logs.get(reader)).state
    log = [action.event for _, batch in store.event_logs.log(reader) for action in batch.actions]
    return {
        "votes": store.votes.of_reader(reader, ids),
        "bookmarks": {article for _, article in store.bookmarks.of(reader)},
        "readings": {id_: (read.marks, read.seconds) for id_, read in state.readings.items()},
        "opens": state.opens,
        "marks": [
            {entry.id for entry in store.numbers.get_many(numbers).values()}
            for numbers in store.marks.get(reader)
        ],
        "events": [event.id for event in log if event.id],
    }
