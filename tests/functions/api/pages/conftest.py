import pytest

from functions.api.http.calls import Site
from newsvane.runner import run_jobs
from shared.core.times import DAY, HOUR
from shared.services.accounts.auth import Accounts
from tests.functions.api.pages.visitor import PASSWORD, Visitor
from tests.support.http import serving
from tests.support.samples import about, publish


@pytest.fixture
def origin(store, settings, clock):
    with serving(Site(store, settings, clock)) as client:
        yield client.origin


@pytest.fixture
def stranger(origin):
    return Visitor(origin)


@pytest.fixture
def join(origin, store, clock):
    def register_and_sign_in(name, *, admin=False):
        accounts, visitor = Accounts(store, clock()), Visitor(origin)
        _, code = store.invitations.add(clock(), admin=admin)
        session = accounts.start_session(accounts.register(name, PASSWORD, code))
        visitor.cookie = f"newsvane={session.secret}"
        return visitor

    return register_and_sign_in


@pytest.fixture
def reader(join):
    return join("Ines")


@pytest.fixture
def admin(join):
    return join("Otto", admin=True)


@pytest.fixture
def tick(run):
    return lambda: run_jobs(run)


@pytest.fixture
def news(store, clock, tick):
    """Three days on which space got the votes and baking none, then a fresh article on each."""

    def on(subject, number, age, votes=None):
        fields = {"category": subject, "source": f"{subject}.example", "votes": votes}
        url = f"https://{subject}.example/{number}"
        return about(subject, number, clock(), published=clock() - age, url=url, **fields)

    for numbers in range(9, 18), range(9):
        for subject, votes in ("space", 9), ("baking", 0):
            publish(store, (on(subject, n, 2 * DAY + 4 * n * HOUR, votes) for n in numbers))
        tick()
    fresh = publish(store, [on("space", 100, HOUR), on("baking", 100, HOUR)])
    tick()
    return fresh
