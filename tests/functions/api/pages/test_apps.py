from tests.support.apps import CapyReader, over_http


def test_the_account_page_gives_all_that_an_app_asks_for(reader):
    page = reader.open("/account").press("Connect an app", label="My phone")
    address, name, password = page.all("//*[@class='secret']/input/@value")
    assert address == reader.origin
    app = CapyReader(over_http(address), name, password)

    page = reader.open("/account")
    assert password not in page.html
    page.press("Revoke", within="//li[contains(., 'My phone')]")
    assert app.get("tag/list").status == 401
