"""A right ends with its reason."""

import pytest

from shared.services.accounts.moderation import change_reader, erase_reader
from shared.storage.readers.accounts import new_reader
from tests.functions.api.pages.visitor import PASSWORD

pytestmark = pytest.mark.usefixtures("quick_hashing")


@pytest.fixture
def page_of(store):
    return lambda name: f"/admin/readers/{store.readers.named(name).id}"


@pytest.mark.parametrize("end", ["ban", "demotion", "erasure"])
def test_an_administrators_links_end_with_their_role_for_good(
    admin, reader, join, stranger, store, clock, page_of, end
):
    rogue = join("Rolf", admin=True)
    links = [
        rogue.open("/admin/readers").press("Make an invitation", admin="on").secret,
        rogue.open(page_of("Ines")).press("Make a password link").secret,
    ]
    lists = "/admin/readers", page_of("Ines")
    assert [stranger.open(link).status for link in links] == [200, 200]
    assert all("Made by Rolf" in admin.open(path).text for path in lists)

    rolf = store.readers.named("Rolf")
    clock.advance(1)
    if end == "erasure":
        erase_reader(store, rolf, clock())
        store.readers.insert(new_reader("Rolf", clock(), admin=True))
    else:
        flags = {"banned": True} if end == "ban" else {"admin": False}
        rolf = change_reader(store, rolf, clock(), **flags)
        assert [stranger.open(link).status for link in links] == [403, 403]
        change_reader(store, rolf, clock(), admin=True, banned=False)

    for link in links:
        assert stranger.open(link, "POST", {"name": "Back", "password": PASSWORD}).status == 403
    assert not any("Made by" in admin.open(path).text for path in lists)


def test_a_password_link_can_be_withdrawn(admin, reader, stranger, page_of):
    made = admin.open(page_of("Ines")).press("Make a password link")
    assert "is withdrawn" in made.press("Withdraw").text
    assert stranger.open(made.secret).status == 403


def test_changing_the_password_ends_a_password_link(admin, reader, stranger, page_of):
    link = admin.open(page_of("Ines")).press("Make a password link").secret
    reader.open("/account").press("Change the password", current=PASSWORD, password="new secret")
    assert stranger.open(link).status == 403


@pytest.mark.parametrize("kept_the_flag", [False, True])  # as a ban in 0.1.0 did
def test_lifting_a_ban_leaves_a_plain_reader(admin, join, store, page_of, kept_the_flag):
    join("Rolf", admin=True)
    page = admin.open(page_of("Rolf")).press("Ban them and take their votes back")
    if kept_the_flag:
        store.readers.change(store.readers.named("Rolf").id, admin=True)
    assert "Make them an administrator" in page.press("Lift the ban").text


def test_tabs_go_on_working_after_the_password_is_changed(reader, stranger):
    other_tab, stranger.cookie = reader.open("/account"), reader.cookie
    reader.open("/account").press("Change the password", current=PASSWORD, password="new secret")
    assert stranger.open("/account").path.startswith("/sign-in")
    assert other_tab.press("Make an API token").secret
    assert "You are signed out" in other_tab.press("Sign out").text


def test_a_tab_from_an_earlier_session_can_sign_out(reader):
    def sign_out(origin):
        headers = {"Cookie": reader.cookie, "Origin": origin}
        url = f"{reader.origin}/sign-out"
        return reader._pool.request("POST", url, fields={"csrf": "old"}, headers=headers).status

    assert [sign_out("https://elsewhere.example"), sign_out(reader.origin)] == [403, 303]
    assert reader.open("/account").path.startswith("/sign-in")


def test_no_private_page_is_kept_for_the_back_button(reader):
    for path in "/", "/history", "/saved", "/for-you":
        assert reader.open(path).headers["Cache-Control"] == "no-store"
