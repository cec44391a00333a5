from dataclasses import replace

from shared.core.times import MINUTE
from shared.runtime.jobs import Counts, perform


def test_idle_runs_are_recorded_once_a_heartbeat_and_work_always(run, clock):
    run, began, recorded = replace(run, heartbeat=10 * MINUTE), clock(), set()
    for minute in range(30):
        perform("score", lambda _, minute=minute: Counts(done=int(minute == 14)), run)
        recorded.add((run.store.runs.last_successes()["score"].started_at - began) // MINUTE)
        clock.advance(MINUTE)
    assert recorded == {0, 10, 14, 24}
