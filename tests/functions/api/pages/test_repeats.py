"""Forms that are sent twice: by a double click, or by reloading their answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from functions.api import pages
from shared.core.errors import StorageError
from shared.core.times import DAY
from shared.storage.readers.credentials import Kind
from shared.storage.readers.receipts import _RECEIPT
from tests.functions.api.pages.visitor import PASSWORD, Visitor

pytestmark = pytest.mark.usefixtures("quick_hashing")


@pytest.fixture
def live_secrets(store, clock):
    def count():
        tokens = store.credentials.of_reader(store.readers.named("Otto").id, Kind.API, Kind.FEED)
        return len([*tokens, *store.invitations.waiting(clock())])

    return count


MAKERS = [
    ("/account", "Make an API token"),
    ("/subscribe?list=for-you", "Make a private address"),
    ("/admin/readers", "Make an invitation"),
]


@pytest.mark.parametrize(("path", "button"), MAKERS)
def test_a_secret_is_made_once(admin, clock, live_secrets, path, button):
    form = admin.open(path)
    with ThreadPoolExecutor() as clicks:
        answers = list(clicks.map(form.press, [button] * 3))
    assert len({answer.secret for answer in answers}) == live_secrets() == 1

    clock.advance(3 * DAY)
    reloaded = form.press(button)
    assert (reloaded.path, live_secrets()) == (path, 1)
    assert answers[0].secret not in reloaded.html

    assert reloaded.press(button).secret != answers[0].secret
    assert live_secrets() == 2


def test_a_secret_is_shown_again_neither_by_the_store_nor_after_signing_out(admin, store):
    form = admin.open("/account")
    made = form.press("Make an API token")
    [kept] = [item["data"] for key, item in store.table.scan() if key.sort == "receipt"]
    with pytest.raises(StorageError):
        _RECEIPT.decode(kept[16:])
    made.press("Sign out")
    assert form.press("Make an API token").path.startswith("/sign-in")


@pytest.mark.parametrize("first_answer_arrives", [False, True])
def test_a_double_click_on_a_link_that_works_once_signs_in(admin, store, first_answer_arrives):
    def double_click(link, button, **typed):
        browser = Visitor(admin.origin)
        form = browser.open(link)
        form.press(button, **typed)
        if not first_answer_arrives:
            browser.cookie = ""
        assert form.press(button, **typed).status == 200
        assert "You are Pia" in browser.open("/account").text

    invitation = admin.open("/admin/readers").press("Make an invitation").secret
    double_click(invitation, "Make the account", name="Pia", password=PASSWORD)
    page = admin.open(f"/admin/readers/{store.readers.named('Pia').id}")
    double_click(page.press("Make a password link").secret, "Set the password", password="new one!")


@pytest.mark.parametrize("first_answer_arrives", [False, True])
def test_a_double_click_changes_the_password(reader, first_answer_arrives):
    form, cookie = reader.open("/account"), reader.cookie
    for _ in range(2):
        if not first_answer_arrives:
            reader.cookie = cookie
        page = form.press("Change the password", current=PASSWORD, password="new secret")
        assert "Your password is changed" in page.text


def test_a_double_click_on_a_removal_is_no_error(reader):
    page = reader.open("/account").press("Make an API token")
    assert ["is revoked" in page.press("Revoke").text for _ in range(2)] == [True, True]


def test_a_form_that_failed_can_be_sent_again(admin, store, monkeypatch):
    def fail(*_, **__):
        raise StorageError("The disk is full.")

    form = admin.open("/admin/readers")
    with monkeypatch.context() as patch:
        patch.setattr(store.invitations, "add", fail)
        assert form.press("Make an invitation").status == 503
    assert form.press("Make an invitation").secret


def test_another_site_cannot_replay_its_own_sign_in(reader, stranger):
    fields = {"form_id": "1" * 32, "name": "Ines", "password": PASSWORD}
    assert "Set-Cookie" in stranger.request("/sign-in", "POST", fields).headers
    forged = stranger._pool.request(
        "POST", f"{reader.origin}/sign-in", fields=fields, headers={"Sec-Fetch-Site": "cross-site"}
    )
    assert (forged.status, "Set-Cookie" in forged.headers) == (403, False)


def test_every_form_comes_from_the_macro_that_gives_it_an_id():
    """Except those that only set a state, which is the same when it is set twice."""
    templates = Path(pages.__file__).with_name("templates").rglob("*.html")
    tags = (re.findall(r'<form [^>]*method="post"[^>]*>', path.read_text()) for path in templates)
    by_hand = [tag for found in tags for tag in found if "xmlattr" not in tag]
    assert [
        tag for tag in by_hand if not re.search('/(sign-out|pictures|layout)"|id="react"', tag)
    ] == []
