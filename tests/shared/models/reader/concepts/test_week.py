import pytest

from shared.core.times import MINUTE
from shared.models.reader.concepts.profile import Pattern, Visit
from shared.models.reader.concepts.week import find_interests, last_peak, score


def visits_at(*starts, minutes=3, bookmarked=False):
    return [Visit(start * MINUTE, minutes, bookmarked, "A page", "") for start in starts]


def test_the_score_of_the_papers_basketball():
    # Table 1: 6 visits of 23 minutes in all, over 6,530 minutes.
    visits = visits_at(0, 10, 20, 30, 40, 6530, minutes=23 / 6)
    assert score(visits) == pytest.approx(6530 + 82 * 23 + 105 * 6)


def test_a_concept_needs_four_visits_and_twelve_minutes():
    assert score(visits_at(0, 1, 2, 9000)) == 9000 + 82 * 12 + 105 * 4
    assert score(visits_at(0, 1, 9000, minutes=30)) == 0
    assert score(visits_at(0, 1, 2, 9000, minutes=2.9)) == 0


def test_a_bookmark_is_enough_and_counts_once_for_a_page():
    assert score(visits_at(0, bookmarked=True)) == 82 * 3 + 105 + 4500
    assert score(visits_at(0, 5, bookmarked=True)) == 5 + 82 * 6 + 105 * 2 + 4500


@pytest.mark.parametrize(("span", "pattern"), [(3096, Pattern.SINGLE), (3095, Pattern.DRIFTING)])
def test_an_interest_is_strong_from_4500(span, pattern):
    assert find_interests(visits_at(0, 1, 2, span), {"a": range(4)}) == (pattern, ["a"])


def test_several_strong_interests_leave_out_the_weak():
    visits = visits_at(0, 1, 2, 3, 5000, 6000)
    places = {"weak": [0, 1, 2, 3], "a": [0, 1, 2, 4], "b": [0, 1, 2, 5]}
    assert find_interests(visits, places) == (Pattern.MULTIPLE, ["b", "a"])


def test_a_drifting_week_keeps_what_outlives_the_last_peak():
    places = {"old": [0, 1, 2, 3], "middle": [2, 4, 5, 7], "new": [6, 8, 9, 10]}
    assert find_interests(visits_at(*range(11)), places) == (Pattern.DRIFTING, ["middle", "new"])


def test_the_last_peak_is_the_last_rise():
    assert last_peak([(0, 3), (2, 7), (6, 10)]) == 6
    assert last_peak([(0, 3), (4, 7)]) == 4
    assert last_peak([(0, 3), (1, 3), (4, 7)]) == 4


def test_a_week_is_noise_unless_most_of_it_shows_a_weak_interest():
    assert find_interests(visits_at(*range(8)), {"a": range(4)}) == (Pattern.NOISE, [])
    assert find_interests(visits_at(*range(7)), {"a": range(4)}) == (Pattern.DRIFTING, ["a"])
