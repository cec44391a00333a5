import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from functions.adapt import readers
from functions.adapt.job import adapt, is_due
from functions.score.job import score
from shared.core.times import DAY, HOUR, MINUTE
from shared.models.reader.events import Event, Kind
from shared.models.recommend import blend
from shared.runtime.jobs import perform
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.services.personal.preferences import reader_profile_of
from shared.storage.snapshots.interactions import (
    AUDIENCE,
    BLEND,
    BUFFER,
    COUNTING,
    LOG,
    REVIEWING,
)
from tests.support.faults import Killed, copy_of, die, interrupted
from tests.support.samples import about, publish


@pytest.fixture
def articles(run):
    published = publish(run.store, (about("space", n, run.clock()) for n in range(8)))
    score(run)
    return published


@pytest.fixture
def ids(store, clock):
    return [store.readers.add(name, clock())[0].id for name in "abc"]


def report(run, reader, kind, *articles, store=None):
    events = [
        Event(article.id, kind, run.clock(), id=f"{kind}{article.id}") for article in articles
    ]
    record(store or run.store, Lists(run.store), reader, events, run.clock())


@pytest.fixture
def busy(run, clock, articles, ids, monkeypatch):
    """Each reader has paid three visits, the last of them not yet counted."""
    monkeypatch.setattr(readers, "_BATCH", 2)
    monkeypatch.setattr(blend, "MIN_EXAMPLES", 2)
    for article in articles[:3]:
        score(run)
        clock.advance(HOUR)
        for reader in ids:
            report(run, reader, Kind.SEEN, *articles)
            report(run, reader, Kind.OPEN, article)
    clock.advance(DAY)
    return run


def outcome(run, ids):
    score(run)
    readers.review_readers(run)
    store = run.store
    blobs = {**store.heads.resume(COUNTING).blobs, **store.heads.resume(REVIEWING).blobs}
    parts = [store.blobs.get(blobs[part]) for part in (LOG, AUDIENCE, BLEND, BUFFER)]
    return parts, [(stored.state, stored.through) for stored in store.event_logs.get_many(ids)]


@pytest.mark.parametrize("job", [score, readers.review_readers])
@pytest.mark.parametrize("fate", ["killed", "overtaken"])
def test_an_interrupted_job_ends_as_one_clean_run(busy, ids, tmp_path, job, fate):
    if job is not score:
        score(busy)
    expected = outcome(copy_of(busy, tmp_path / "clean"), ids)
    assert [through for _, through in expected[1]] == [4, 4, 4]

    for at_write in count(1):
        run, happened = copy_of(busy, tmp_path / str(at_write)), []

        def interruption(run=run, happened=happened):
            happened.append(True)
            die() if fate == "killed" else job(run)

        with suppress(Killed):
            job(replace(run, store=interrupted(run.store, at_write, interruption)))
        if not happened:
            break
        assert outcome(run, ids) == expected, f"at write {at_write}"
    assert at_write > 6


def test_a_round_that_runs_out_of_time_goes_on_where_it_stopped(busy, ids, tmp_path):
    score(busy)
    expected = outcome(copy_of(busy, tmp_path / "clean"), ids)
    for _ in ids:
        assert is_due(busy)
        assert perform("adapt", adapt, replace(busy, deadline=0))["readers updated"] == 1
    assert not is_due(busy)
    assert outcome(busy, ids) == expected


@pytest.mark.parametrize("fate", ["killed", "overtaken"])
def test_an_interrupted_report_and_its_retry_count_once(run, articles, ids, tmp_path, fate):
    for at_write in count(1):
        copy, happened = copy_of(run, tmp_path / str(at_write)), []

        def interruption(copy=copy, happened=happened):
            happened.append(True)
            die() if fate == "killed" else report(copy, ids[0], Kind.LIKE, articles[0])

        with suppress(Killed):
            faulty = interrupted(copy.store, at_write, interruption)
            report(copy, ids[0], Kind.LIKE, articles[0], store=faulty)
        report(copy, ids[0], Kind.LIKE, articles[0])
        assert copy.store.votes.tallies([articles[0].id])[articles[0].id].up == 1
        assert score(copy)["actions counted"] == 1
        if not happened:
            break
    assert at_write > 2


def test_a_long_day_is_folded_in_without_waiting_for_the_night(run, articles, ids, monkeypatch):
    monkeypatch.setattr("shared.services.personal.events._LONGEST_TAIL", 4)
    for article in articles:
        report(run, ids[0], Kind.OPEN, article)
    assert len(run.store.event_logs.tail(run.store.event_logs.get(ids[0]))) < 3
    assert reader_profile_of(run.store, ids[0]).state.opens == len(articles)


def test_a_page_of_views_costs_a_few_write_units_and_nothing_the_second_time(run, ids):
    page = publish(run.store, (about("baking", n, run.clock()) for n in range(21)))
    score(run)
    report(run, ids[0], Kind.SEEN, page.pop())
    for units in (5, 0):  # one of them for the reader's marks
        before = run.store.table.usage.write_units
        report(run, ids[0], Kind.SEEN, *page)
        assert run.store.table.usage.write_units - before == units


def test_training_examples_say_how_many_saw_and_later_views_are_no_correction(
    run, clock, articles, ids
):
    first, second, unseen = (article.id for article in articles[:3])
    for reader in ids[:2]:
        report(run, reader, Kind.SEEN, articles[0])
        report(run, reader, Kind.OPEN, articles[0])
    report(run, ids[2], Kind.OPEN, articles[1])
    score(run)
    clock.advance(DAY + MINUTE)
    adapt(run)
    learned = run.store.profiles.learned([first, second, unseen])
    assert [learned[key].outcome.seen for key in (first, second, unseen)] == [2, 1, 0]

    report(run, ids[2], Kind.LIKE, articles[0])
    report(run, ids[2], Kind.UNVOTE, articles[0])
    score(run)
    assert adapt(run)["articles corrected"] == 0


def test_seen_is_unknown_where_no_client_reports_it(run, clock, articles, ids):
    report(run, ids[0], Kind.OPEN, articles[0])
    score(run)
    clock.advance(DAY + MINUTE)
    adapt(run)
    learned = run.store.profiles.learned(article.id for article in articles)
    assert {example.outcome.seen for example in learned.values()} == {None}


def test_counting_events_needs_no_numpy(run, articles, ids):
    report(run, ids[0], Kind.OPEN, articles[0])
    program = """
import sys, pathlib
from functions.score.job import score
from shared.runtime.jobs import Run
from shared.core.settings import Settings
from shared.storage.store import open_store
settings = Settings(data_dir=pathlib.Path(sys.argv[1]))
print(score(Run(open_store(settings), settings))["actions counted"], "numpy" in sys.modules)
"""
    command = [sys.executable, "-c", program, run.settings.data_dir]
    assert subprocess.check_output(command, text=True).split() == ["1", "False"]


def test_one_reader_who_cannot_be_updated_holds_up_no_other(busy, ids, monkeypatch):
    failures = iter([ValueError("unforeseen")])

    def learn_weeks(*_):
        for failure in failures:
            raise failure
        return 0

    monkeypatch.setattr("shared.models.recommend.review.learn_weeks", learn_weeks)
    assert readers.review_readers(busy)["readers updated"] == len(ids) - 1
    assert readers.review_readers(replace(busy, force=True))["readers updated"] == 1
