import pytest

from functions.notify.job import notify
from functions.score.job import score
from shared.services.lists import Lists
from shared.services.notifications.rules import Filters, add_rule
from tests.support.receivers import Receiver
from tests.support.samples import publish


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def add(run):
    return lambda url, **filters: add_rule(
        run.store, Lists(run.store), url, Filters(**filters), run.clock()
    )


@pytest.fixture
def arrive(run):
    """Publishes, scores and notifies."""

    def publish_and_notify(*offered):
        articles = publish(run.store, offered)
        score(run)
        notify(run)
        return articles

    return publish_and_notify
