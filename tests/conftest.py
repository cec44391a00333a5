import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from functions.score.job import score
from shared.core.settings import Settings
from shared.runtime.jobs import Run
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.feed_server import FeedServer
from tests.support.samples import about, publish

pytest_plugins = ["tests.support.emulator"]

for name in list(os.environ):
    if name.startswith(("NEWSVANE_", "AWS_")) and name != "AWS_ENDPOINT_URL":
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    NEWSVANE_FULL_TEXT="off",
)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data", full_text=False)


@pytest.fixture
def store(settings):
    return open_embedded(settings.data_dir)


@pytest.fixture
def run(store, settings, clock):
    return Run(store, settings, clock)


@pytest.fixture
def server():
    with FeedServer() as running:
        yield running


@pytest.fixture
def quick_hashing(monkeypatch):
    monkeypatch.setattr("shared.storage.readers.passwords._COST", (16, 1, 1))


@pytest.fixture
def voted_day(run):
    """Ten articles on each subject, scored, with three upvotes on each about space."""
    now = run.clock()
    space = publish(run.store, (about("space", n, now, category="sky") for n in range(10)))
    baking = publish(run.store, (about("baking", n, now) for n in range(10)))
    score(run)
    for card in space:
        for reader in ("a", "b", "c"):
            run.store.votes.cast(reader, card, 1, now)
    return space, baking
