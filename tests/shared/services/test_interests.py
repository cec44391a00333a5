from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.services.personal.preferences import interests_of, remove_concept
from tests.support.samples import article, publish

TEXT = "The violin and the cello led the orchestra, and a violin closed the concert."


@pytest.fixture
def reader(store, clock):
    return store.readers.add("Ada", clock())[0].id


@pytest.fixture
def read_for_a_day(run, clock, reader):
    def read_for_a_day(count):
        offered = (article(f"Violin {clock()} {n}", clock(), text=TEXT) for n in range(count))
        events = [Event(read.id, Kind.READ, clock(), 300) for read in publish(run.store, offered)]
        score(run)
        record(run.store, Lists(run.store), reader, events, clock())
        clock.advance(DAY)
        adapt(run)
        return interests_of(run.store, reader)

    return read_for_a_day


def violins(interests):
    return [group for group in interests.concepts if "violin" in group.members]


def test_a_first_interest_shows_overnight_and_later_weeks_run_their_course(read_for_a_day):
    assert read_for_a_day(2).concepts == []
    assert [group.count for group in violins(read_for_a_day(2))] == [1]
    assert [group.count for group in violins(read_for_a_day(5))] == [1]


def test_a_removed_interest_takes_its_words_along_and_stays_away(run, reader, read_for_a_day):
    before = read_for_a_day(5)

    remove_concept(run.store, reader, violins(before)[0].id)

    after = interests_of(run.store, reader)
    assert "violin" in {word.lower() for word in before.words.keys() - after.words.keys()}
    read_for_a_day(5)
    adapt(replace(run, force=True))
    assert violins(interests_of(run.store, reader)) == []
