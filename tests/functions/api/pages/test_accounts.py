import re
from urllib.parse import quote

import pytest

from functions.api.http.calls import Site
from functions.api.http.routing import routes_in
from tests.functions.api.pages.visitor import PASSWORD, Visitor
from tests.support.http import Client, serving


def test_signing_in_leads_back_to_where_one_was_going(reader, stranger):
    page = stranger.sign_in("INES", "wrong password", at="/search?q=tea")
    assert (page.status, page.problem) == (401, "The name or the password is wrong.")
    assert page.value("name") == "INES"
    assert "wrong password" not in page.html
    assert page.press("Sign in", password=PASSWORD).path == "/search?q=tea"


@pytest.mark.parametrize(
    "back", ["//a.example", "/\\a.example", "https://a.example", "/\t/a.example", "/\r\nA: b"]
)
def test_the_way_back_never_leaves_the_site(reader, back):
    assert reader.request(f"/sign-in?back={quote(back)}").headers["Location"] == "/"


def test_signing_out_ends_the_session(reader, stranger):
    stranger.cookie = reader.cookie
    assert "You are signed out" in reader.open("/").press("Sign out").text
    assert stranger.open("/").path == "/sign-in"


def test_an_invitation_outlasts_a_mistake_and_works_once(admin, stranger):
    link = admin.open("/admin/readers").press("Make an invitation", note="Pia").secret
    page = stranger.open(link).press("Make the account", name="otto", password=PASSWORD)
    assert page.problem == "There is already a reader named otto."
    assert "Welcome" in page.press("Make the account", name="Pia", password=PASSWORD).text
    assert "has been used" in stranger.open(link).text


def test_registration_needs_an_invitation(stranger):
    assert "By invitation only" in stranger.open("/register").text
    page = stranger.open("/register", "POST", {"name": "Pia", "password": PASSWORD})
    assert page.status == 403
    assert stranger.cookie == ""


def test_open_registration(store, settings, clock):
    with serving(Site(store, settings.model_copy(update={"registration": "open"}), clock)) as site:
        page = Visitor(site.origin).open("/").follow("Make an account")
        page = page.press("Make the account", name="Pia", password=PASSWORD)
        assert "gain their weight over time" in page.follow("Account and tokens").text


def test_changing_the_password_signs_out_other_browsers(reader, stranger):
    stranger.sign_in("Ines")
    page = reader.open("/account").press("Change the password", current="no", password="new secret")
    assert page.problem == "The current password is wrong."
    page = page.press("Change the password", current=PASSWORD, password="new secret")
    assert "Your password is changed" in page.text
    assert stranger.sign_in("Ines", "new secret", at="/account").path == "/account"


def test_a_forgotten_password_is_set_by_a_link(admin, reader, stranger, store):
    page = admin.open(f"/admin/readers/{store.readers.named('Ines').id}")
    link = page.press("Make a password link").secret
    page = stranger.open(link).press("Set the password", password="short")
    assert "8 to 256 characters" in page.problem
    assert "Ines" in page.press("Set the password", password="long enough").html
    assert reader.open("/").path == "/sign-in"


def test_a_token_is_shown_once_and_can_be_revoked(reader):
    made = reader.open("/account").press("Make an API token", label="laptop")
    client = Client(reader.origin, made.secret)
    assert client.get("/me")["name"] == "Ines"
    assert made.secret not in reader.open("/account").html
    made.press("Revoke")
    assert client.request("GET", "/me").status == 401


def test_deleting_an_account_needs_its_name(reader):
    page = reader.open("/account").press("Delete it for good", name="yes")
    assert "Nothing was deleted" in page.problem
    assert "are deleted" in page.press("Delete it for good", name="ines").text
    assert reader.sign_in("Ines").status == 401


def test_every_page_keeps_out_whom_it_should(reader, stranger, admin):
    open_to_all = ("/sign-", "/register", "/reset", "/static", "/manifest", "/robots")
    open_to_all += ("/layout", "/pictures", "/digest/confirm", "/digest/unsubscribe", "/{rest}")
    token = reader.open("/").all("//body/@data-csrf")[0]
    for route in routes_in("functions.api.pages"):
        path = re.sub(r"{\w+}", "x", route.path)
        if path.startswith("/icons"):
            assert stranger.request(path).status == 401
        elif not route.path.startswith(open_to_all):
            assert stranger.open(path, route.method).path.startswith("/sign-in"), path
        if path.startswith("/admin"):
            page = reader.open(path, route.method, {"csrf": token})
            assert (page.status, "for administrators" in page.text) == (403, True), path
        if route.method == "POST":
            assert "did not come from" in admin.open(path, "POST").text, path


def test_links_start_with_the_base_urls_path(store, settings, clock, news):
    behind_a_proxy = {"base_url": "https://news.example/club", "public": True}
    with serving(Site(store, settings.model_copy(update=behind_a_proxy), clock)) as site:
        visitor = Visitor(site.origin)
        for path in "/", f"/articles/{news[0].id}", "/search?q=comet", "/insight", "/draft":
            links = visitor.open(path).all("//@href | //@src | //@action | //@formaction")
            assert {link[:6] for link in links if link.startswith("/")} == {"/club/"}
        assert visitor.request("/saved").headers["Location"] == "/club/sign-in?back=%2Fsaved"
