"""One invitation admits as many people as it says, and no more."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from shared.core.errors import NotAllowedError
from shared.services.accounts.auth import Accounts
from shared.storage.readers import passwords
from tests.functions.api.pages.visitor import PASSWORD


@pytest.fixture(autouse=True)
def cheap_passwords(monkeypatch):
    monkeypatch.setattr(passwords, "_COST", (2, 1, 1))


def test_a_team_that_registers_all_at_once_fills_every_place(admin, store, clock):
    link = admin.open("/admin/readers").press("Make an invitation", uses="4").secret
    code = link.partition("=")[2]
    Accounts(store, clock()).register("First", PASSWORD, code)
    assert "Admits 3 more" in admin.open("/admin/readers").text

    def register(number):
        with suppress(NotAllowedError):
            return Accounts(store, clock()).register(f"Member {number}", PASSWORD, code)

    with ThreadPoolExecutor(5) as threads:
        admitted = list(filter(None, threads.map(register, range(5))))

    assert len(admitted) == 3
    assert store.invitations.waiting(clock()) == []


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"uses": "2", "admin": "on"}, "An administrator's invitation admits only one person."),
        ({"uses": "101"}, "How many people: the most is 100."),
        ({"uses": "all"}, "How many people: type a whole number."),
        ({"note": "x" * 65}, "Note: use at most 64 characters."),
    ],
)
def test_a_refused_invitation_says_what_to_change(admin, typed, problem):
    assert admin.open("/admin/readers").press("Make an invitation", **typed).problem == problem
