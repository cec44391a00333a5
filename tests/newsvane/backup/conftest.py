from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from functions.search.job import index
from shared.core.times import DAY
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record, vote
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_embedded
from tests.support.reading import two_subjects
from tests.support.samples import publish


@pytest.fixture
def token(run):
    """Fills the store with one of everything, and work that waits. The token is Ann's."""
    store, now = run.store, run.clock()
    cards = publish(store, two_subjects(now, each=4))
    score(run)
    store.feeds.add([Subscription("https://secret@feeds.example/sky.xml", "space")])
    for name in ("bob", "ann"):
        reader, token = store.readers.add(name, now, admin=True)
        events = [Event(cards[0].id, Kind.LIKE, now), Event(cards[1].id, Kind.BOOKMARK, now)]
        record(store, Lists(store), reader.id, events, now)
    store.table.write(store.passwords.set_write(reader.id, "correct horse"))
    store.profiles.ask_for_rebuild()
    run.clock.advance(2 * DAY)
    for job in (score, adapt, score, index):
        job(run)
    vote(store, reader.id, cards[2], -1, run.clock())
    return token


@pytest.fixture
def target(run, tmp_path):
    return replace(run, store=open_embedded(tmp_path / "target"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "site.backup"
