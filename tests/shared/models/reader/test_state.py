import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from shared.core.records import Article
from shared.core.times import DAY
from shared.models.reader.events import Batch, Event, Kind, Mark
from shared.models.reader.state import ReaderState
from shared.models.recommend import interactions
from shared.models.recommend.interactions import Audience, InteractionLog
from shared.models.recommend.trends import InteractionArrays

ARTICLES = {name: Article(name, f"Comet {name}", "sky", 0, source="s") for name in "abc"}
LENGTHS = dict.fromkeys(ARTICLES, 900)

actions = st.tuples(st.sampled_from("abc"), st.sampled_from(Kind), st.sampled_from([0, 5, 90]))
requests = st.lists(st.lists(actions, max_size=6), max_size=8).map(
    lambda drawn: [
        [Event(name, kind, n, seconds, f"{n}-{i}") for i, (name, kind, seconds) in enumerate(batch)]
        for n, batch in enumerate(drawn)
    ]
)


def stored(record):
    return msgpack.decode(msgpack.encode(record), type=type(record))


@given(requests)
def test_replaying_the_stored_batches_gives_the_same_state_and_a_retry_changes_nothing(requests):
    live, replayed = ReaderState(), ReaderState()
    for now, events in enumerate(requests):
        replayed.replay(stored(live.apply_events(events, ARTICLES, LENGTHS, now)))
    assert stored(replayed) == live

    for events in requests:
        assert live.apply_events(events, ARTICLES, LENGTHS, 99) == Batch(99, [], [])


@given(requests)
def test_the_interaction_log_adds_up_to_the_reader_state(requests):
    state, log = ReaderState(), InteractionLog()
    for now, events in enumerate(requests):
        log.count("me", state.apply_events(events, ARTICLES, LENGTHS, now), now)
    rows, readings = InteractionArrays(stored(log)).rows, state.readings.values()
    for mark in (Mark.OPENED, Mark.LIKED, Mark.DISLIKED, Mark.BOOKMARKED, Mark.HIDDEN):
        assert rows[mark].amount.sum() == sum(mark in reading.marks for reading in readings)
    assert rows[Mark.ATTENTION].amount.sum() == sum(reading.attention for reading in readings)
    assert rows[Mark.ATTENDED].amount.sum() == sum(reading.attention > 0 for reading in readings)


def test_a_full_interaction_log_drops_its_oldest_rows_and_their_readers(monkeypatch):
    monkeypatch.setattr(interactions, "MAX_ROWS", 4)
    monkeypatch.setattr(interactions, "_KEPT_ROWS", 2)
    log = InteractionLog()
    for now, reader in enumerate("vwxyz"):
        log.count(
            reader, ReaderState().apply_events([Event("a", Kind.OPEN, now)], ARTICLES, {}, now), now
        )
    assert log.readers == {"y": 0, "z": 1}
    assert InteractionArrays(log).rows[Mark.OPENED].time.tolist() == [3, 4]


@given(requests)
def test_arrays_that_catch_up_equal_arrays_built_afresh(requests):
    state, log = ReaderState(), InteractionLog()
    kept = InteractionArrays(log)
    for now, events in enumerate(requests):
        log.count(str(now % 2), state.apply_events(events, ARTICLES, LENGTHS, now), now)
        if now == 4:
            log.forget("0")
        kept.catch_up(log)
        fresh = InteractionArrays(stored(log))
        assert (kept.begins_at, kept.readers) == (fresh.begins_at, fresh.readers)
        assert all(map(np.array_equal, kept.rows, fresh.rows))


def test_an_audience_is_unknown_without_reports_and_once_it_is_forgotten():
    audience = Audience()
    audience.count(Batch(DAY, seen=["a"]))
    assert audience.of("a", DAY) is None
    audience.count(Batch(2 * DAY, seen=["a"], reports_seen=True))
    assert (audience.of("a", DAY), audience.of("b", DAY), audience.of("a", 0)) == (2, 0, None)
    audience.count(Batch(6 * DAY, seen=["c"], reports_seen=True))
    assert audience.of("a", DAY) is None


def test_only_what_was_seen_before_a_choice_in_the_same_visit_counts_as_skipped():
    state, audience = ReaderState(), Audience()

    def do(kind, names, now):
        events = [Event(name, kind, now) for name in names]
        audience.count(stored(state.apply_events(events, ARTICLES, LENGTHS, now)))
        return state.skipped()

    assert do(Kind.SEEN, "xyazbwc", DAY) == set()
    assert do(Kind.OPEN, "a", DAY + 10) == do(Kind.LIKE, "a", DAY + 20) == {"x", "y"}
    assert do(Kind.DISLIKE, "b", DAY + 30) == {"x", "y"}
    assert do(Kind.LIKE, "c", 2 * DAY) == {"x", "y"}
    assert [audience.skips_of(name) for name in "xyazw"] == [1, 1, 0, 0, 0]
