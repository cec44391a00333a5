import random

import pytest

from shared.core.times import DAY
from shared.models.popularity.track_record import ASSUMED_SKILL, JudgedPrediction, TrackRecord


def skill(predictions, votes, views=None):
    record = TrackRecord()
    for day in range(7):
        rows = zip(predictions, votes, views or [1] * len(votes), strict=True)
        judged = [JudgedPrediction("news", *row) for row in rows]
        record = record.extended(day * DAY, judged)
    return record.skill()


def test_skill_is_high_for_right_predictions_however_few_articles_get_a_vote():
    assert skill(range(500), [0] * 480 + [1] * 20) > 0.9
    assert skill(range(500), range(500)) > 0.9


def test_shuffled_votes_show_no_skill():
    votes = [0] * 1500 + [1] * 500
    random.Random(0).shuffle(votes)
    assert skill(range(2000), votes) == pytest.approx(0, abs=0.06)


def test_votes_that_only_follow_what_was_shown_show_no_skill():
    votes = [0] * 400 + [0, 1, 0] * 30
    assert skill(range(490), votes, [0] * 400 + [1] * 90) == pytest.approx(0, abs=0.05)
    assert skill(range(490), votes, [None] * 490) < 0.1


def test_days_without_votes_or_without_predictions_prove_nothing():
    assert skill(range(20), [0] * 20) == skill([50] * 20, range(20)) == ASSUMED_SKILL
