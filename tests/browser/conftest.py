import pytest

from tests.browser.chromium import EXECUTABLE, launched, new_page
from tests.functions.api.pages.conftest import admin, join, news, origin, reader, tick

__all__ = ["admin", "join", "news", "origin", "reader", "tick"]


# Playwright keeps an event loop running, which must not outlast these tests.
@pytest.fixture(scope="module")
def browser():
    if EXECUTABLE is None:
        pytest.skip("Chromium is not on the PATH. On Debian: apt-get install chromium")
    with launched() as chromium:
        yield chromium


@pytest.fixture
def open_tab(browser):
    """Fails the test if a script throws, or if the content security policy stops anything."""
    tabs, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_one(origin, cookie=None, **options):
        tabs.append(tab := new_page(browser, origin, **options))
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", note)
        if cookie:
            name, value = cookie.split("=")
            tab.context.add_cookies([{"name": name, "value": value, "url": origin}])
        return tab

    yield open_one
    for tab in tabs:
        tab.context.close()
    assert not faults
