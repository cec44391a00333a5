import pytest

from functions.api.http.calls import Site
from shared.core.errors import AlreadyExistsError
from shared.storage.readers.credentials import Kind
from tests.support.http import problem, serving

VOTE = "PUT", f"/articles/{'0' * 20}/vote"


@pytest.fixture
def on_laptop(store, settings, clock):
    with serving(Site(store, settings, clock, local=True)) as client:
        yield client


def test_reading_needs_an_account(stranger):
    response = stranger.request("GET", "/articles")
    assert "Bearer" in problem(response, 401)
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_health_needs_none(stranger):
    assert stranger.get("/health")["status"] == "ok"


def test_a_public_site_lets_anyone_read_but_not_vote(store, settings):
    with serving(Site(store, settings.model_copy(update={"public": True}))) as stranger:
        assert stranger.every() == []
        problem(stranger.request(*VOTE, json={"value": 1}), 401)
        problem(stranger.with_token("mistyped").request("GET", "/articles"), 401)


def test_a_lone_user_reads_without_a_token_until_a_second_reader_joins(on_laptop, store):
    store.readers.add("first reader", 0)
    assert on_laptop.every() == []
    problem(on_laptop.request(*VOTE, json={"value": 1}), 401)

    store.readers.add("second reader", 0)
    problem(on_laptop.request("GET", "/articles"), 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "news.example.org"},
        {"Host": "localhost.example.org"},
        {"X-Forwarded-For": "203.0.113.7"},
        {"X-Forwarded-Host": "news.example.org"},
        {"X-Real-IP": "203.0.113.7"},
        {"Forwarded": "for=203.0.113.7"},
        {"Via": "1.1 proxy"},
    ],
)
def test_a_visitor_from_elsewhere_is_not_the_lone_user(on_laptop, headers):
    problem(on_laptop.request("GET", "/articles", headers=headers), 401)


def test_a_base_url_ends_the_lone_user(store, settings):
    published = settings.model_copy(update={"base_url": "https://news.example.org"})
    with serving(Site(store, published, local=True)) as stranger:
        problem(stranger.request("GET", "/articles"), 401)


def test_tokens_are_stored_only_as_hashes(store):
    _, token = store.readers.add("first reader", 0)
    assert token.rpartition("_")[2] not in repr(list(store.table.scan()))


def test_a_token_works_only_for_its_reader_and_until_it_is_replaced(stranger, store):
    (first, token), (second, _) = (store.readers.add(name, 0) for name in ("first", "second"))
    problem(
        stranger.with_token(token.replace(first.id, second.id)).request("GET", "/articles"), 401
    )

    store.credentials.revoke_all(first.id, Kind.API)
    new_token = store.credentials.issue(first.id, Kind.API, 0)

    problem(stranger.with_token(token).request("GET", "/articles"), 401)
    assert stranger.with_token(new_token).every() == []


def test_names_that_differ_in_case_are_one_reader(store):
    store.readers.add("Night Desk", 0)
    with pytest.raises(AlreadyExistsError):
        store.readers.add("night  desk", 0)
