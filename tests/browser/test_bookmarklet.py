import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")


def test_the_bookmarklet_opens_the_form_with_the_page(browser, open_tab, reader, server):
    elsewhere = server.serve(
        "/story?a=1&b=2",
        "<meta charset=utf-8><title>Café & “more”</title><a>Bookmark</a>",
        headers={"Content-Type": "text/html"},
    )
    tab = open_tab(reader.origin, reader.cookie)
    tab.goto("/submit")
    bookmarklet = tab.get_by_role("link", name="Submit to Newsvane").get_attribute("href")

    tab.goto(elsewhere)
    tab.locator("a").evaluate("(link, href) => link.href = href", bookmarklet)
    tab.locator("a").click()

    expect(tab.get_by_role("textbox", name="Link")).to_have_value(elsewhere)
    expect(tab.get_by_role("textbox", name="Title")).to_have_value("Café & “more”")
