import pytest

from functions.api.http.calls import Site
from shared.core.errors import NotAllowedError, NotSignedInError, TooOftenError
from shared.core.times import DAY, MINUTE
from shared.services.accounts.auth import Accounts
from shared.storage.readers.credentials import Kind
from tests.support.http import problem, serving

PASSWORD = "a long enough phrase"


pytestmark = pytest.mark.usefixtures("quick_hashing")


@pytest.fixture
def invitation(store, clock):
    return store.invitations.add(clock())[1]


@pytest.fixture
def accounts(store, clock):
    return lambda: Accounts(store, clock())


@pytest.fixture
def session(accounts, invitation):
    accounts().register("night desk", PASSWORD, invitation)
    return accounts().sign_in("Night Desk", PASSWORD)


def register(client, name="night desk", **fields):
    return client.request("POST", "/register", json={"name": name, "password": PASSWORD, **fields})


def test_an_invitation_admits_one_trusted_reader(stranger, invitation):
    assert "by invitation" in problem(register(stranger), 403)

    token = register(stranger, invitation=invitation).json()["token"]

    me = stranger.with_token(token).get("/me")
    assert (me["name"], me["admin"], me["on_probation"]) == ("night desk", False, False)
    assert "used" in problem(register(stranger, "day desk", invitation=invitation), 403)


def test_a_taken_name_or_short_password_does_not_spend_the_invitation(stranger, reader, invitation):
    problem(register(stranger, "First Reader", invitation=invitation), 409)
    problem(register(stranger, invitation=invitation, password="short"), 400)
    assert register(stranger, invitation=invitation).status == 201


def test_an_invitation_expires(stranger, invitation, clock):
    clock.advance(7 * DAY)
    assert "expired" in problem(register(stranger, invitation=invitation), 403)


def test_the_founding_link_makes_the_first_administrator_only(accounts, store):
    replaced, code = accounts().invite_first_admin(), accounts().invite_first_admin()
    with pytest.raises(NotAllowedError):
        accounts().register("early", PASSWORD, replaced)

    assert accounts().register("founder", PASSWORD, code).admin
    assert accounts().invite_first_admin() is None


def test_the_founding_link_dies_when_the_command_adds_an_administrator(accounts, store):
    code = accounts().invite_first_admin()
    store.readers.add("operator", 0, admin=True)
    with pytest.raises(NotAllowedError):
        accounts().register("late", PASSWORD, code)


def test_an_invitation_ends_the_lone_user_but_the_founding_link_does_not(
    store, settings, clock, accounts
):
    with serving(Site(store, settings, clock, local=True)) as laptop:
        accounts().invite_first_admin()
        assert laptop.every() == []
        store.invitations.add(clock())
        problem(laptop.request("GET", "/articles"), 401)


def test_no_secret_is_stored(store, session, invitation):
    stored = repr(list(store.table.scan()))
    assert not [
        secret for secret in (PASSWORD, invitation, session.secret[-48:]) if secret in stored
    ]


def test_guessing_is_limited_for_each_name(accounts, session, clock):
    for _ in range(10):
        with pytest.raises(NotSignedInError):
            accounts().sign_in("night desk", "a wrong guess")
    with pytest.raises(TooOftenError, match=r"Try again in (\d+ minutes|a minute)"):
        accounts().sign_in("night desk", PASSWORD)
    with pytest.raises(NotSignedInError, match="name or the password"):
        accounts().sign_in("nobody", PASSWORD)

    clock.advance(15 * MINUTE)
    assert accounts().sign_in("night desk", PASSWORD).reader == session.reader


def test_a_reset_works_once_and_signs_everyone_out(accounts, session, store, clock):
    code = accounts().start_reset(session.reader)

    accounts().finish_reset(code, "another long phrase")

    assert store.credentials.holder(session.secret, Kind.SESSION, clock()) is None
    assert accounts().sign_in("night desk", "another long phrase")
    with pytest.raises(NotAllowedError):
        accounts().finish_reset(code, "yet another phrase")


def test_a_session_reads_but_writes_only_with_its_csrf_token(stranger, session, clock):
    cookie = {"Cookie": f"odd cookie; newsvane={session.secret}"}
    assert stranger.request("GET", "/me", headers=cookie).status == 200
    for forged in ({}, {"X-CSRF-Token": "é"}, {"Sec-Fetch-Site": "same-origin"}):
        problem(stranger.request("POST", "/me/tokens", json={}, headers=cookie | forged), 403)

    clock.advance(30 * DAY)
    problem(stranger.request("GET", "/me", headers=cookie), 401)


def test_each_kind_of_secret_opens_only_its_own_door(stranger, reader, session):
    feed_token = reader.request("POST", "/me/tokens", json={"kind": "feed"}).json()["token"]
    for secret in (feed_token, session.secret, feed_token.replace("nvf_", "nv_")):
        problem(stranger.with_token(secret).request("GET", "/me"), 401)


def test_a_token_is_revoked_by_its_reader_alone(reader, sign_up):
    made = reader.request("POST", "/me/tokens", json={"label": "script"}).json()
    script, path = reader.with_token(made["token"]), f"/me/tokens/{made['id']}"
    assert {token["label"] for token in script.get("/me/tokens")["items"]} == {"", "script"}

    problem(sign_up("second reader").request("DELETE", path), 404)
    assert reader.request("DELETE", path).status == 204
    problem(script.request("GET", "/me"), 401)
