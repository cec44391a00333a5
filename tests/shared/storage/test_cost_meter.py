from benchmarks.cost.day import Stack
from benchmarks.cost.template import read_template
from shared.core.times import HOUR


def test_the_cost_estimate_sees_every_unit_of_an_idle_hour(tmp_path):
    stack = Stack(tmp_path, read_template())
    stack.run_for(HOUR)
    used, usage = stack.readings(), stack.store.table.usage
    assert used["score"]["invocations"] == 60
    assert sum(meter["read units"] for meter in used.values()) == usage.read_units > 0
    assert sum(meter["write units"] for meter in used.values()) == usage.write_units > 0
    assert stack.meter.units_by_kind.total() == usage.write_units
