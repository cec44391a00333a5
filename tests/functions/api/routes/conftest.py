import pytest

from functions.api.http.calls import Site
from functions.score.job import score
from tests.support.http import serving
from tests.support.samples import publish


@pytest.fixture
def stranger(store, settings, clock):
    with serving(Site(store, settings, clock)) as client:
        yield client


@pytest.fixture
def sign_up(stranger, store, clock):
    return lambda name, **role: stranger.with_token(store.readers.add(name, clock(), **role)[1])


@pytest.fixture
def reader(sign_up):
    return sign_up("first reader")


@pytest.fixture
def listed(run):
    def publish_and_score(offered):
        articles = publish(run.store, offered)
        score(run)
        return articles

    return publish_and_score
