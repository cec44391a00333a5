"""The attention-based method's formulas, on examples small enough to work by hand."""

import numpy as np
import pytest

from shared.core.records import Article, Listing
from shared.models.reader.attention import Reading, attention, average_speed
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Event, Kind, Mark
from shared.models.reader.state import ReaderState
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.interactions import InteractionLog
from shared.models.recommend.neighbours import nearest_by_jaccard, predicted_attention
from shared.models.recommend.trends import InteractionArrays, Trends

ARTICLES = {name: Article(name, f"Title {name}", "general", 0) for name in "abcdef"}
LIKED = {Mark.OPENED, Mark.LIKED}
KINDS_OF_LEVEL = {
    0: [Kind.OPEN],
    1: [Kind.OPEN, Kind.LIKE],
    2: [Kind.OPEN, Kind.LIKE, Kind.BOOKMARK],
    3: [Kind.OPEN, Kind.LIKE, Kind.SHARE],
}


@pytest.mark.parametrize(
    ("marks", "seconds", "level"),
    [
        ({Mark.OPENED}, 100, 0),
        ({Mark.LIKED, Mark.BOOKMARKED, Mark.SHARED}, 100, 0),
        (LIKED, 100, 1),
        (LIKED, 0, 1),
        (LIKED, 50, 0),
        (LIKED | {Mark.SHARED}, 10, 0),
        (LIKED | {Mark.BOOKMARKED}, 100, 2),
        (LIKED | {Mark.SHARED}, 100, 3),
        (LIKED | {Mark.BOOKMARKED, Mark.SHARED}, 100, 3),
    ],
)
def test_levels_for_a_reader_of_twenty_characters_a_second(marks, seconds, level):
    assert attention(Reading(0, frozenset(marks), seconds, length=1000), usual_speed=20) == level


def test_a_readers_speed_is_the_mean_of_their_known_speeds():
    readings = [
        Reading(0, seconds=10, length=300),
        Reading(0, seconds=100, length=1000),
        Reading(0),
    ]
    assert average_speed(readings) == (30 + 10) / 2


@pytest.mark.parametrize(("usual_seconds", "level"), [(20, 1), (200, 0)])
def test_the_same_minute_is_attention_only_for_the_faster_reader(usual_seconds, level):
    state = ReaderState()
    events = [Event("a", Kind.READ, 0, usual_seconds), Event("b", Kind.READ, 1, 60)]
    state.apply_events([*events, Event("b", Kind.LIKE, 2)], ARTICLES, {"a": 1000, "b": 1000}, now=2)
    assert state.readings["b"].attention == level


def test_only_the_nearest_k_keep_their_similarity():
    shared, sizes = np.array([2.0, 1, 1, 0]), np.array([3.0, 1, 5, 4])
    assert nearest_by_jaccard(shared, 2, sizes).tolist() == [2 / 3, 1 / 2, 1 / 6, 0]
    assert nearest_by_jaccard(shared, 2, sizes, k=2).tolist() == [2 / 3, 1 / 2, 0, 0]


def test_predicted_attention_is_the_neighbours_weighted_mean_and_3_for_breaking_news():
    levels = {
        "me": {"a": 1, "b": 2},
        "near": {"a": 1, "b": 1, "c": 3},  # Jaccard 2/3
        "far": {"a": 1, "c": 1, "d": 2},  # 1/4
        "browser": {"a": 0, "b": 0, "e": 3},  # a plain open is no attention: 0
    }
    log, states = InteractionLog(), {reader: ReaderState() for reader in levels}
    for reader, given in levels.items():
        events = [Event(name, kind, 1) for name in given for kind in KINDS_OF_LEVEL[given[name]]]
        log.count(reader, states[reader].apply_events(events, ARTICLES, {}, 1), 1)
    listings = [Listing(ARTICLES[name], name, 50, breaking=name == "f") for name in "cdef"]
    trends, me = (
        Trends(Candidates(listings), InteractionArrays(log), 1),
        ReaderProfile("me", states["me"]),
    )

    whole = 2 / 3 + 1 / 4
    expected = [(2 / 3 * 3 + 1 / 4 * 1) / whole, 1 / 4 * 2 / whole, 0, 3]
    assert predicted_attention(trends, me) == pytest.approx(expected)
    assert predicted_attention(trends, me, k=1) == pytest.approx([3, 0, 0, 3])
