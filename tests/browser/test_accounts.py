"""What only a real browser shows: Back, reload, a double click and the files of a first visit."""

import pytest
from playwright.sync_api import expect

from tests.functions.api.pages.visitor import PASSWORD

pytestmark = pytest.mark.xdist_group("browser")


def test_back_shows_no_private_page_after_signing_out(browser, open_tab, reader):
    tab = open_tab(reader.origin, reader.cookie)
    tab.context.unroute_all()  # routing turns the cache off; these pages name no other host
    tab.goto("/history")
    tab.goto("/account")
    tab.get_by_label("Menu of Ines").click()
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.get_by_text("You are signed out")).to_be_visible()
    tab.evaluate("history.go(-2)")
    expect(tab).to_have_url("/sign-in?back=%2Fhistory")


def test_a_double_click_registers_and_a_reload_makes_no_second_token(
    browser, open_tab, origin, store, clock
):
    tab = open_tab(origin)
    tab.goto(f"/register?invitation={store.invitations.add(clock())[1]}")
    tab.get_by_label("Name").fill("Pia")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.evaluate("""() => {
        const button = document.querySelector("main form button");
        button.click();
        setTimeout(() => button.click(), 50);
    }""")
    expect(tab.get_by_label("Menu of Pia")).to_be_visible(timeout=30_000)

    tab.goto("/account")
    tab.get_by_role("button", name="Make an API token").click()
    expect(tab.get_by_label("Your new token")).to_be_visible()
    clock.advance(60)
    tab.reload()
    expect(tab.get_by_role("button", name="Revoke")).to_have_count(1)


def test_a_first_visit_loads_one_script(browser, open_tab, reader):
    tab, loaded = open_tab(reader.origin, reader.cookie), []
    tab.on("request", lambda request: loaded.append(request.url.rpartition("/")[2]))
    tab.goto("/account")
    expect(tab.get_by_role("button", name="Shortcuts")).to_be_visible()  # the script shows it
    assert [name for name in loaded if name.endswith(".js")] == ["site.js"]
