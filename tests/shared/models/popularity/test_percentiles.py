import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.models.popularity.percentiles import WinRate, to_percentiles, win_rates


def test_a_score_is_ranked_among_the_usual_ones():
    # Three usual scores cut the scale in quarters. Twice the top score is halfway on to 100.
    found = to_percentiles(np.array([1, 1.5, 2, 4, 8]), np.array([4.0, 1, 2]), WinRate(), 1)
    assert found == pytest.approx([25, 37.5, 50, 75, 87.5])


def test_the_unit_sets_the_scale_when_usual_scores_are_zero():
    found = to_percentiles(np.array([0, 0.01]), np.zeros(9), WinRate(), unit=0.01)
    assert found == pytest.approx([50, 75])


def test_a_category_s_mean_is_its_win_rate():
    scores = np.arange(1.0, 1000)
    assert to_percentiles(scores, scores, WinRate(73, 23), 1).mean() == pytest.approx(75, abs=0.1)


def test_ties_are_neither_wins_nor_losses():
    assert win_rates(np.array([0, 1]), np.array([0, 0, 0, 1])) == [(0, 0.25), (0.75, 0)]


@given(
    st.sets(st.integers(0, 2000), min_size=2),
    st.lists(st.integers(0, 1000)),
    st.builds(WinRate, st.floats(0, 50), st.floats(0, 50)),
)
def test_a_higher_score_always_gets_a_higher_percentile(scores, usual, win_rate):
    found = to_percentiles(np.array(sorted(scores), float), np.array(usual, float), win_rate, 1)
    assert (np.diff([0, *found, 100]) > 0).all()
