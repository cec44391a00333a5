import os
import signal
import subprocess

from newsvane.scheduler import tick
from shared.core.times import DAY, HOUR, system_clock
from tests.support.command import Command
from tests.support.http import problem
from tests.support.samples import about, publish
from tests.support.waiting import eventually


def has_learned(run):
    return bool(run.store.profiles.serving(run.settings.ranker))


def test_learning_happens_at_once_the_first_time_and_then_at_midnight(run, clock, voted_day):
    def serving_after(seconds):
        clock.advance(seconds)
        tick(run)
        return run.store.profiles.serving(run.settings.ranker)

    assert not serving_after(23 * HOUR)
    assert (first := serving_after(HOUR))

    run.store.votes.cast("a", voted_day[1][0], 1, clock())
    assert serving_after(11 * HOUR) == first
    assert serving_after(HOUR) != first


def test_a_midnight_slept_through_is_caught_up_once(run, clock, voted_day):
    tick(run)
    clock.advance(3 * DAY)
    woke_at = clock()

    tick(run)
    clock.advance(HOUR)
    tick(run)

    assert has_learned(run)
    assert run.store.runs.last_successes()["adapt"].started_at == woke_at


def test_an_imported_history_is_learned_without_waiting_for_midnight(run, clock):
    tick(run)
    last_week = clock() - 7 * DAY
    publish(run.store, (about("space", n, clock(), published=last_week, votes=n) for n in range(9)))

    tick(run)

    assert has_learned(run)


def test_a_failing_job_stops_no_other(run, clock, voted_day, caplog, monkeypatch):
    monkeypatch.setattr("functions.score.job.count_events", lambda run: 1 / 0)
    clock.advance(2 * DAY)

    tick(run)

    assert "score failed" in caplog.text
    assert has_learned(run)


def test_a_killed_scheduler_is_reported_and_restarted(store, settings):
    newsvane = Command(settings.data_dir)
    with newsvane.serving() as visitor:
        eventually(lambda: "adapt" in store.runs.last_successes())
        children = ["pgrep", "-P", str(newsvane.server.pid), "-f", "spawn_main"]
        os.kill(int(subprocess.check_output(children)), signal.SIGKILL)
        publish(store, [about("space", 1, system_clock())])

        eventually(store.runs.last_crash)
        assert "scheduler has died" in problem(visitor.request("GET", "/health"), 503)
        assert any("The scheduler died (signal 9)" in line for line in newsvane.server.stderr)
        eventually(lambda: visitor.request("GET", "/health").status == 200)
        assert len(visitor.get("/articles")["items"]) == 1
