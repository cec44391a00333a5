import pytest
from hypothesis import given
from hypothesis import strategies as st

from functions.api.pages import charts
from functions.api.pages.filters import day_ending, reading_minutes, relative
from shared.core.times import DAY, HOUR, to_iso
from shared.services.insight import WeekOut
from tests.support.clock import NOON


def week(day=0, spearman=0, votes=()):
    ended = to_iso(NOON + day * DAY)
    return WeekOut(ended=ended, articles=10, spearman=spearman, votes_by_fifth=votes)


@given(st.lists(st.floats(-1e6, 1e6).map(lambda votes: round(votes, 2)), min_size=5, max_size=5))
def test_bars_stay_in_the_plot_and_stand_on_zero(votes):
    bars, zero = charts.votes_by_fifth(week(votes=votes))
    for bar in bars:
        assert 0 <= bar.top <= bar.top + bar.height <= charts.PLOT_HEIGHT + 0.2
        assert bar.top + (bar.height if bar.votes > 0 else 0) == pytest.approx(zero, abs=0.2)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=91))
def test_the_line_stays_in_the_plot_and_ends_at_its_edge(correlations):
    plot, points = charts.correlations([week(day, value) for day, value in enumerate(correlations)])
    assert all(0 <= plot.y.at(y) <= charts.PLOT_HEIGHT for _, y in points)
    assert plot.x.at(points[-1][0]) == charts.PLOT_WIDTH
    assert {0, 1} <= set(plot.y.ticks)


def test_bars_of_a_site_with_few_votes_have_labels_that_differ():
    bars, _ = charts.votes_by_fifth(week(votes=[-0.01, -0.0, 0.02, 0.01, 0.07]))
    assert [str(bar.votes) for bar in bars] == ["-1", "0", "2", "1", "7"]


def test_a_week_is_named_for_its_last_day():
    assert day_ending("2025-07-01T00:00:00Z") == "30 Jun"


@pytest.mark.parametrize(
    "text", ["word " * 700, "北京大学的新闻" * 100], ids=["English", "Chinese"]
)
def test_reading_time_needs_no_spaces(text):
    assert reading_minutes(text) == 3


@pytest.mark.parametrize(
    ("ahead", "worded"),
    [
        (-59, "just now"),
        (-HOUR, "1 hour ago"),
        (-47 * HOUR, "1 day ago"),
        (7 * DAY - 5, "in 7 days"),
        (-15 * DAY, "1 Jun"),
        (-365 * DAY, "16 Jun 2024"),
    ],
)
def test_times_are_worded(ahead, worded):
    assert relative(to_iso(NOON + ahead), NOON) == worded
