"""On Lambda, a tick only glances at the store, and runs its job if there is something to do."""

import time
from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score import job as scoring
from functions.search import job as indexing
from functions.search.manifest import IndexStore
from shared.core.errors import DamagedError, StorageError
from shared.core.times import DAY, HOUR, MINUTE
from shared.runtime.jobs import Counts, perform
from shared.runtime.lambdas import HEARTBEAT
from shared.storage.backends.protocols import Delete
from shared.storage.content.moves import Move, Moves
from shared.storage.jobs.pending import Entry, Work
from tests.support.samples import about, publish

JOBS = {"score": (scoring.is_due, scoring.score), "search": (indexing.is_due, indexing.index)}


def tick(run):
    """The names of the jobs that ran."""
    ran = []
    for name, (is_due, job) in JOBS.items():
        if is_due(run):
            perform(name, job, run)
            ran.append(name)
    return ran


@pytest.fixture
def cards(run):
    return publish(run.store, (about("space", number, run.clock()) for number in range(5)))


@pytest.fixture
def quiet(run, cards):
    run = replace(run, heartbeat=HEARTBEAT)
    assert (tick(run), tick(run)) == (["score", "search"], [])
    return run


def test_a_quiet_site_runs_its_jobs_once_a_heartbeat(quiet, clock):
    usage = quiet.store.table.usage
    before = usage.read_units
    for _ in range(9):
        clock.advance(MINUTE)
        assert tick(quiet) == []
    assert usage.read_units - before == 9 * 4.5
    clock.advance(MINUTE)
    assert tick(quiet) == ["score", "search"]
    assert quiet.store.runs.last_successes()["score"].started_at == clock()


def test_a_new_article_is_scored_and_indexed_at_the_next_tick(quiet):
    publish(quiet.store, [about("space", 9, quiet.clock())])
    assert (tick(quiet), tick(quiet)) == (["score", "search"], [])
    assert quiet.store.runs.last_successes()["search"].counts == {"articles indexed": 1}


def test_a_vote_an_event_and_a_move_each_wake_score(quiet, cards):
    store, now = quiet.store, quiet.clock()
    store.votes.cast("ada", cards[0], 1, now)
    assert (tick(quiet), tick(quiet)) == (["score"], [])
    for write in (Entry.of(Work.EVENTS, ["ada:1"], now).put(), Moves.add_write(Move("general"))):
        store.table.write(write)
        assert scoring.is_due(quiet)
        store.table.write(Delete(write.key))
        assert not scoring.is_due(quiet)


def test_new_profiles_wake_score(quiet, cards, clock):
    quiet.store.votes.cast("ada", cards[0], 1, clock())
    clock.advance(2 * DAY)
    tick(quiet)
    adapt(quiet)
    assert (tick(quiet), tick(quiet)) == (["score"], [])
    assert quiet.store.runs.last_successes()["score"].counts["articles rescored"]


def test_a_breaking_mark_wakes_score_when_it_expires(quiet, clock):
    heads = quiet.store.heads
    heads.commit(heads.read("score"), clock(), parts={}, notes={"expires": clock() + MINUTE})
    assert tick(quiet) == []
    clock.advance(MINUTE)
    assert (tick(quiet), tick(quiet)) == (["score"], [])


def test_damage_is_mended_at_the_next_tick(quiet):
    store, index = quiet.store, IndexStore(quiet.store.table)
    store.heads.mark_damaged(store.boards.name(), DamagedError("It is cut short."))
    index.mark_suspect(index.manifest())
    assert (tick(quiet), tick(quiet)) == (["score", "search"], [])
    assert not store.heads.read("score").damaged
    assert not index.manifest().suspect


def test_a_rebuild_that_another_process_began_is_finished(quiet):
    index = IndexStore(quiet.store.table)
    index.commit(index.manifest(), index.manifest().rebuilding(), quiet.clock())
    assert (tick(quiet), tick(quiet)) == (["search"], [])


def test_a_run_that_failed_or_ran_out_of_time_is_followed_by_another(quiet):
    def fail(run):
        raise StorageError("The table is away.")

    with pytest.raises(StorageError):
        perform("score", fail, quiet)
    perform("search", lambda run: Counts(), replace(quiet, deadline=time.monotonic()))
    assert tick(quiet) == ["score", "search"]


def test_a_clock_that_goes_back_is_noticed_at_once(quiet, clock):
    clock.advance(-2 * HOUR)
    assert tick(quiet) == ["score", "search"]
