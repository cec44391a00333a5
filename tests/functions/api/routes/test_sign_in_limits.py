from ipaddress import ip_network

import pytest

from functions.api.http.visitors import visitor_of
from shared.core.errors import NotSignedInError, TooOftenError
from shared.services.accounts.auth import Accounts

PASSWORD = "a long enough phrase"
HOME, CAFE, STRANGER = "192.0.2.1", "192.0.2.2", "198.51.100.1"

pytestmark = pytest.mark.usefixtures("quick_hashing")


@pytest.fixture
def at(store, clock):
    Accounts(store, clock(), visitor=HOME, is_open=True).register("ada", PASSWORD, None)
    return lambda visitor: Accounts(store, clock(), visitor=visitor)


def guesses_checked(accounts, tries):
    checked = 0
    for _ in range(tries):
        with pytest.raises((NotSignedInError, TooOftenError)) as refusal:
            accounts.sign_in("ada", "a wrong guess")
        checked += refusal.type is NotSignedInError
    return checked


def test_only_failures_count(at):
    for _ in range(60):
        at(CAFE).sign_in("ada", PASSWORD)
    assert guesses_checked(at(CAFE), 12) == 10


def test_a_reset_lifts_the_lock(at, store):
    guesses_checked(at(HOME), 11)
    code = at(HOME).start_reset(store.readers.named("ada"))
    at(HOME).finish_reset(code, "another long phrase")
    assert at(HOME).sign_in("ada", "another long phrase")


def test_a_stranger_cannot_keep_a_reader_out(at):
    assert guesses_checked(at(STRANGER), 70) == 10
    assert at(CAFE).sign_in("ada", PASSWORD)


def test_guessing_from_many_addresses_is_stopped_and_spares_the_readers_own(at):
    assert sum(guesses_checked(at(f"198.51.100.{n}"), 2) for n in range(40)) == 50
    assert at(HOME).sign_in("ada", PASSWORD)


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "visitor"),
    [
        ("127.0.0.1", "", "127.0.0.1"),
        ("127.0.0.1", HOME, HOME),
        ("127.0.0.1", f"{CAFE}, {HOME}, 10.1.2.3", HOME),
        ("127.0.0.1", f"{CAFE}, unknown", "127.0.0.1"),
        (STRANGER, HOME, STRANGER),
        ("::ffff:127.0.0.1", f"::ffff:{HOME}", HOME),
        ("127.0.0.1", "2001:db8::1:2", "2001:db8::/64"),
    ],
)
def test_only_a_trusted_proxy_names_the_visitor(peer, forwarded_for, visitor):
    proxies = [ip_network("127.0.0.1"), ip_network("10.0.0.0/8")]
    assert visitor_of(peer, forwarded_for, proxies) == visitor
