from hypothesis import given
from hypothesis import strategies as st

from shared.core.charts import Axis, Plot, round_ticks


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda value: value / 100), min_size=1))
def test_a_few_ticks_span_every_value(values):
    ticks = round_ticks(values)
    assert ticks[0] <= min(values) <= max(values) <= ticks[-1]
    assert 2 <= len(ticks) <= 8


def test_a_line_is_scaled_to_the_plot_with_y_running_down():
    plot = Plot(Axis([0, 10], 0, 200), Axis([-1, 0, 1], 100, 0))
    assert plot.line([(0, -1), (5, 0.5)]) == '<polyline points="0.0,100.0 100.0,25.0"/>'
    assert '<path class="axis" d="M0 50.0H200"/>' in plot.grid()
