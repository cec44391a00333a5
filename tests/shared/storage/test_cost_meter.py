from functools import partial

import pytest

from benchmarks.cost.bill import Line
from benchmarks.cost.day import Stack
from benchmarks.cost.meter import ROUND_TRIPS, Meter
from benchmarks.cost.template import read_template
from shared.core.times import HOUR
from shared.storage.backends.protocols import Key
from shared.storage.store import open_embedded


def test_the_cost_estimate_sees_every_unit_of_an_idle_hour(tmp_path):
    stack = Stack(tmp_path, read_template())
    stack.run_for(HOUR)
    used, usage = stack.readings(), stack.store.table.usage
    assert used["score"]["invocations"] == 60
    assert sum(meter["read units"] for meter in used.values()) == usage.read_units > 0
    assert sum(meter["write units"] for meter in used.values()) == usage.write_units > 0
    assert stack.meter.units_by_kind.total() == usage.write_units


def test_reads_at_once_take_the_time_of_one_and_the_units_of_all(tmp_path):
    meter = Meter(open_embedded(tmp_path))
    table = meter.new_store().table
    with meter.invocation("api") as used:
        table.at_once(*(partial(table.get, Key("item", name)) for name in "abc"))
        table.get(Key("item", "d"))
    assert used["waiting"] == pytest.approx(2 * ROUND_TRIPS["table.get"])
    assert used["read units"] == 4


def test_the_free_tier_covers_only_its_share():
    assert Line("DynamoDB storage, GB", 7).beyond_free_tier.dollars == 0
    assert Line("DynamoDB storage, GB", 29).beyond_free_tier.dollars == 1
    assert Line("Point-in-time recovery, GB", 5).beyond_free_tier.dollars == 1
