"""FAULT_SCHEDULES=1000 plays more schedules, and FAULT_SCHEDULES=17-17 plays one again."""

import shutil
from collections import defaultdict

import pytest

from tests.faults.promises import check
from tests.faults.schedules import JOBS, play, seeds
from tests.faults.storm import FAULTS

SEEDS = seeds(usually=50)

# Schedules needed to bring every fault to every job, or to every line that calls the store.
_ENOUGH_FOR_EVERY_JOB, _ENOUGH_FOR_EVERY_LINE = 50, 1000

pytestmark = pytest.mark.xdist_group("faults")


@pytest.fixture(scope="module")
def traces():
    return []


def test_a_clean_run_has_something_to_lose(clean, expected):
    check(clean, expected)
    assert len(expected["articles"]) == 24
    assert all(expected["searches"].values())
    assert {tally.net for tally in expected["tallies"].values()} == {-1, 1, 3}
    batches = [batch for commit in clean.commits["adapt"] for batch, _ in commit]
    assert any(example.learned for batch in batches for example in batch), "no vote came late"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_stormy_run_ends_as_a_clean_one(seed, expected, traces, tmp_path):
    played = play(seed, tmp_path)
    traces.append(set(played.storm.trace))
    check(played, expected)
    shutil.rmtree(tmp_path)


def test_the_storms_have_missed_nothing(traces):
    if len(traces) < _ENOUGH_FOR_EVERY_JOB:
        pytest.skip("Too few schedules were played.")
    calls, faults = set().union(*traces), defaultdict(set)
    assert {call.method for call, fault in calls if fault} == {call.method for call, _ in calls}
    for (actor, _, line), fault in calls:
        faults[actor].add(fault)
        if len(traces) >= _ENOUGH_FOR_EVERY_LINE:
            faults[actor, line].add(fault)
    assert faults.keys() >= {*JOBS, "api"}
    assert not {caller: missed for caller, met in faults.items() if (missed := {*FAULTS} - met)}


def test_a_seed_decides_the_whole_schedule(tmp_path):
    first, again = (play(1, tmp_path / name).storm.trace for name in ("first", "again"))
    assert first == again
