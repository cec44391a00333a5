from dataclasses import replace

import pytest

from functions.adapt.job import adapt, rebuild
from functions.score.job import score
from shared.core.records import Body
from shared.core.times import DAY, MINUTE
from shared.models.lists.sorts import Sort
from shared.models.popularity.interface import Draft
from shared.services.lists import Lists
from shared.services.predictions import Predictor
from tests.support.samples import about, publish


def predicted(run, cards):
    return [listing.predicted for listing in Lists(run.store).listings(card.id for card in cards)]


def arrive(run, subject, numbers):
    cards = publish(run.store, (about(subject, number, run.clock()) for number in numbers))
    score(run)
    return cards


def vote(run, cards, value=1, reader="ada"):
    for card in cards:
        run.store.votes.cast(reader, card, value, run.clock())
    return score(run)


@pytest.fixture
def space(run):
    return arrive(run, "space", range(20))


@pytest.fixture
def baking(run):
    return arrive(run, "baking", range(20, 40))


def test_three_votes_count_at_the_next_tick_without_touching_the_profiles(run, space, baking):
    vote(run, space[:3])

    assert min(predicted(run, space[3:])) > max(predicted(run, baking))
    [new_space], [new_baking] = (arrive(run, subject, [99]) for subject in ("space", "baking"))
    assert predicted(run, [new_space])[0] > predicted(run, [new_baking])[0] + 5
    assert Lists(run.store).current().board.learned
    assert not run.store.profiles.serving("vane")


def test_votes_that_are_taken_back_leave_no_trace(run, space, baking):
    vote(run, space[:3])
    vote(run, space[:3], 0)
    assert set(predicted(run, space + baking)) == {50}


def test_a_late_vote_counts_at_once_too(run, clock, space, baking):
    vote(run, space[:3])
    clock.advance(2 * DAY)
    adapt(run)
    score(run)
    before = predicted(run, baking[3:])
    vote(run, baking[:3])
    assert sum(predicted(run, baking[3:])) > sum(before) + 5 * len(before)


def test_own_votes_never_raise_a_prediction(run, clock, space, baking):
    vote(run, space[:3])
    favourite = baking[:1]
    before = predicted(run, favourite)

    for reader in ("ada", "bo", "cy"):
        vote(run, favourite, reader=reader)
    assert predicted(run, favourite) == before
    clock.advance(2 * DAY)
    for job in (adapt, rebuild):
        job(run)
        assert score(run)["articles rescored"]
        assert predicted(run, favourite) == before
    for reader in ("ada", "bo", "cy"):
        vote(run, favourite, 0, reader)
    assert predicted(run, favourite) == before


def test_predicted_shows_new_articles_and_not_the_votes_it_learned(run, clock, space, baking):
    vote(run, space)
    clock.advance(DAY)
    adapt(run)
    new = arrive(run, "space", range(100, 105))
    page = Lists(run.store).page(None, Sort.PREDICTED, 1, None, clock()).listings
    assert page[0].article in new
    assert min(predicted(run, new)) > max(predicted(run, space))


def test_later_votes_change_no_first_score(run, clock, space, baking):
    ids = [card.id for card in space + baking]
    first = run.store.articles.arrivals(ids)
    vote(run, space[:5])
    adapt(replace(run, force=True))
    score(run)
    assert run.store.articles.arrivals(ids) == first
    assert {arrival.predicted for arrival in first.values()} == {50}


def test_a_stream_of_votes_is_applied_seldom_but_within_five_minutes(
    run, clock, space, baking, monkeypatch
):
    monkeypatch.setattr("functions.score.rescoring._NEWEST", 25)
    rescored = []
    for minute in range(45):
        clock.advance(MINUTE)
        counts = vote(run, space[:1], reader=f"reader {minute}") if minute < 39 else score(run)
        rescored.append(counts["articles rescored"])

    assert all(any(rescored[minute : minute + 5]) for minute in range(39))
    assert sum(map(bool, rescored[20:40])) == 4
    assert max(rescored) <= 25
    assert score(run) == {}


def test_votes_that_wait_go_with_new_articles_and_never_hold_up_a_hiding(run, space, baking):
    def board():
        return Lists(run.store).current().by_id

    for number in range(12):
        vote(run, space[:1], reader=f"reader {number}")
    assert board()[space[0].id].tally.up == 10

    arrive(run, "baking", [99])
    assert board()[space[0].id].tally.up == 12

    run.store.articles.moderate(baking[0].id, run.clock(), hidden=True, breaking=None)
    score(run)
    assert baking[0].id not in board()

    run.store.votes.take_back("reader 0", run.clock())
    score(run)
    assert board()[space[0].id].tally.up == 11


def test_rescoring_reads_the_newest_articles_features_once(run, space, baking):
    usage = run.store.table.usage
    vote(run, space[:1])
    before = usage.read_units
    assert vote(run, space[1:2])["articles rescored"] == 38
    assert usage.read_units - before < 38


def test_a_reason_names_the_voted_article_until_it_is_hidden(run, clock, space, baking):
    vote(run, space[:1])
    predictor, draft = Predictor(run.store, run.settings), Draft(space[0].title, "general", 0)

    def named(reasons):
        return [(item.article, item.label) for item in reasons if item.kind == "article"]

    assert named(predictor.predict(draft, "ada")[1]) == [(space[0].id, space[0].title)]
    assert named(predictor.reasons(space[0], Body(), "ada")) == []
    run.store.articles.moderate(space[0].id, clock(), hidden=True, breaking=None)
    assert named(predictor.predict(draft, "ada")[1]) == []
