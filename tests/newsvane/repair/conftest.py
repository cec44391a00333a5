import shutil

import pytest

from functions.api.http.calls import Site
from newsvane.runner import run_jobs
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR
from shared.models.reader.events import Event, Kind
from shared.runtime.jobs import Run
from shared.services import predictions
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.http import serving
from tests.support.samples import about, publish


@pytest.fixture(scope="session")
def lived_in(tmp_path_factory):
    """The folder, time and reader's token of a site that has learned to prefer space to baking."""
    folder, clock = tmp_path_factory.mktemp("site"), FakeClock()
    run = Run(open_embedded(folder), Settings(data_dir=folder, full_text=False), clock)
    store, now = run.store, clock()
    space = publish(store, (about("space", n, now, category="sky") for n in range(12)))
    baking = publish(store, (about("baking", n, now, category="food") for n in range(12)))
    publish(store, [about("space", 50, now, category="auto")])
    run_jobs(run)
    for name in ("ada", "bo", "cy"):
        reader, token = store.readers.add(name, now)
        events = [Event(card.id, Kind.SEEN, now) for card in space + baking]
        events += [Event(card.id, Kind.LIKE, now) for card in space[:8]]
        events += [Event(space[0].id, Kind.BOOKMARK, now), Event(space[1].id, Kind.OPEN, now)]
        record(store, Lists(store), reader.id, events, now)
    store.articles.moderate(baking[0].id, now, hidden=True, breaking=None)
    run_jobs(run)
    clock.advance(DAY + HOUR)
    run_jobs(run)
    return folder, clock(), token


@pytest.fixture
def store(lived_in, settings, clock):
    folder, clock.now, _ = lived_in
    shutil.copytree(folder, settings.data_dir)
    # Every copy has the same blob names, and a new process would have none of them cached.
    for cached in (predictions.serving_ranker, predictions._opened, predictions._interests):
        cached.cache_clear()
    return open_embedded(settings.data_dir)


@pytest.fixture
def api(lived_in, store, settings, clock):
    with serving(Site(store, settings, clock)) as stranger:
        yield stranger.with_token(lived_in[2])
