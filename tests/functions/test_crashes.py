"""Each job is killed, or overtaken by a second run, at every one of its writes in turn."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from functions.adapt.job import adapt, rebuild
from functions.score.job import score
from shared.core.times import DAY
from shared.storage.jobs.pending import Work
from tests.support.faults import Killed, copy_of, die, interrupted
from tests.support.samples import about, publish


@pytest.fixture
def busy(run, clock, voted_day):
    """Has work for each job: training examples, a correction, new articles, votes and old blobs."""
    _, baking = voted_day
    clock.advance(DAY)
    adapt(run)
    second_day = publish(run.store, (about("space", n, clock()) for n in range(10, 20)))
    score(run)
    run.store.votes.cast("a", second_day[0], 1, clock())
    run.store.votes.cast("a", baking[0], 1, clock())
    clock.advance(DAY)
    publish(run.store, (about("baking", n, clock()) for n in range(10, 15)))
    return run


def outcome(run):
    """All that is left once the work is done and the sweeping too."""
    store, later = run.store, replace(run, clock=lambda: run.clock() + 2 * DAY)
    adapt(later)
    score(later)
    store.heads.sweep(later.clock() + DAY)
    heads = [store.heads.read(job) for job in ("score", "adapt")]
    assert set(store.blobs.names()) == {name for head in heads for name in head.blobs.values()}
    assert not [entry for work in (Work.SCORE, Work.LEARN) for entry in store.pending.entries(work)]
    ids = [article_id for _, article_id in store.articles.newest(None)]
    return (
        dict(store.profiles.serving(run.settings.ranker)),
        store.boards.load(store.boards.name()).listings,
        store.articles.arrivals(ids),
        {key: learned.outcome for key, learned in store.profiles.learned(ids).items()},
    )


def finished(run, job):
    job(run)
    score(run)
    return outcome(run)


@pytest.mark.parametrize("job", [adapt, pytest.param(rebuild, marks=pytest.mark.slow), score])
@pytest.mark.parametrize("fate", ["killed", "overtaken", "asleep for a day"])
def test_an_interrupted_job_ends_as_one_clean_run(busy, tmp_path, job, fate):
    expected = finished(copy_of(busy, tmp_path / "clean"), job)

    for at_write in count(1):
        run, happened = copy_of(busy, tmp_path / str(at_write)), []

        def interruption(run=run, happened=happened):
            happened.append(True)
            if fate == "killed":
                die()
            elif fate == "overtaken":
                job(run)
            else:
                run.store.heads.sweep(run.clock() + DAY)

        with suppress(Killed):
            job(replace(run, store=interrupted(run.store, at_write, interruption)))
        if not happened:
            break
        assert finished(run, job) == expected, f"at write {at_write}"

    assert at_write > 6
