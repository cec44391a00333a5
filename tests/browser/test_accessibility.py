from pathlib import Path

import pytest

from shared.core.records import Body
from shared.storage.content.feeds import Subscription
from tests.browser.chromium import follow
from tests.support.samples import article, publish

AXE = Path(__file__).with_name("node_modules") / "axe-core" / "axe.min.js"

pytestmark = [
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not AXE.exists(), reason="Needs: npm install --prefix tests/browser"),
]

SCREENS = {
    "light desktop": {"color_scheme": "light", "viewport": {"width": 1280, "height": 800}},
    "dark phone": {"color_scheme": "dark", "viewport": {"width": 320, "height": 640}},
}
FAULTS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  return document.documentElement.scrollWidth > innerWidth ? [...faults, "too wide"] : faults;
}"""
AWKWARD = Body(
    "Text", f'<h1>A</h1><pre>{"long " * 80}</pre><img src="https://img.example/a" width="2000">'
)


@pytest.mark.parametrize("screen", SCREENS)
def test_axe_finds_nothing_and_nothing_overflows(
    browser, open_tab, admin, news, store, clock, tick, screen
):
    card, _ = article(f"خبر 新闻 {'W' * 90}", clock(), source=f"{'w' * 60}.example", summary="Text")
    publish(store, [(card, AWKWARD)])
    store.articles.moderate(card.id, clock(), hidden=None, breaking=True)
    tick()
    store.feeds.add([Subscription(f"https://a.example/{'w' * 90}", paused=True)])
    admin.open(f"/articles/{card.id}").press("Save")
    invitation = admin.open("/admin/readers").press("Make an invitation").secret
    reset = admin.open("/admin/readers").follow("Manage").press("Make a password link").secret
    signed_in = [
        "/?limit=5",
        "/for-you?limit=3",
        "/?sort=top&period=week&unread=true&limit=3",
        admin.open("/?sort=new").follow(card.title).path,
        admin.open("/feeds").follow("Untitled feed").path,
        admin.open("/?sort=new&limit=2").press("This page").path,
        "/feeds",
        "/dismissed",
        "/saved",
        "/history",
        "/search?q=comet&limit=3",
        admin.open("/searches").press("Follow", q="خبر").path,
        "/searches",
        f"/articles/{card.id}",
        "/insight",
        "/draft",
        "/submit",
        "/interests",
        "/account",
        "/digest",
        "/subscribe",
        "/admin/feeds",
        admin.open("/admin/feeds").follow("Edit").path,
        "/admin/readers",
        admin.open("/admin/readers").follow("Manage").path,
        "/admin/articles",
        "/admin/jobs",
        admin.open("/admin/webhooks").press("Add the webhook", url="ntfy://unused").path,
        admin.open("/admin/webhooks").follow("Log and removal").path,
        "/nowhere",
    ]

    faults, axe = {}, AXE.read_text()
    for cookie, paths in (admin.cookie, signed_in), (None, ["/sign-in", invitation, reset]):
        tab = open_tab(admin.origin, cookie, **SCREENS[screen])
        tab.add_init_script(axe)
        for path in paths:
            tab.goto(path)
            faults[path] = tab.evaluate(FAULTS)
    tab = open_tab(admin.origin, admin.cookie, **SCREENS[screen])
    tab.add_init_script(axe)
    tab.goto("/?sort=new&limit=5")
    follow(tab.get_by_role("button", name="Compact"))
    tab.wait_for_selector(".compact")
    tab.locator(".options summary").click()
    faults["compact"] = tab.evaluate(FAULTS)
    tab.locator(".opener").dispatch_event("click")
    faults["drawer"] = tab.evaluate(FAULTS)
    tab.get_by_text("Shortcuts").first.dispatch_event("click")
    faults["shortcuts"] = tab.evaluate(FAULTS)
    assert {path: found for path, found in faults.items() if found} == {}
