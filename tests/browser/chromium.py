"""The system's Chromium, kept to loopback."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from infra.emulators import LOCALSTACK_HOST

EXECUTABLE = shutil.which("chromium") or shutil.which("chromium-browser")

expect.set_options(timeout=30_000)  # for a busy machine

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP *.{LOCALSTACK_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def launched():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=EXECUTABLE, args=_OFFLINE) as browser,
    ):
        yield browser


def new_page(browser, origin, **options):
    """With cookies of its own. Articles hold links and images that are on other hosts."""
    context = browser.new_context(base_url=origin, **options)
    # A pattern is matched outside this process. With a function, every request would be held
    # until the test next called Playwright.
    elsewhere = re.compile(rf"^(?!https?://{re.escape(urlsplit(origin).hostname)}[:/])")
    context.route(elsewhere, lambda route: route.abort())
    return context.new_page()


def follow(link):
    """Clicks, and waits for the next page's script. Until it has run, buttons post their forms."""
    with link.page.expect_event("load"):
        link.click()


def reports(kind):
    """Matches the response to a request that sent an event of this kind."""
    return lambda response: f'"kind":"{kind}"' in (response.request.post_data or "")
