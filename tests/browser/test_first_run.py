"""From the first `newsvane serve` to a second reader's own list."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import follow, reports
from tests.support.command import EXECUTABLE, Command
from tests.support.feed_server import FeedServer, rss
from tests.support.samples import about

pytestmark = pytest.mark.xdist_group("browser")

SUBJECTS = {about(subject, n, 0): subject for n in range(5) for subject in ("baking", "space")}
FEED = rss(
    *(
        {
            "title": card.title,
            "link": f"https://{subject}.example/{card.id}",
            "description": body.text,
        }
        for (card, body), subject in SUBJECTS.items()
    )
)


@pytest.fixture
def newsvane(tmp_path):
    return Command(tmp_path / "data")


@pytest.fixture
def founding_link(browser, newsvane):
    with subprocess.Popen(
        [EXECUTABLE, "serve", "--port", "0"],
        env=newsvane.environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield next(line.strip() for line in server.stderr if "/register?" in line)
        finally:
            server.terminate()
            log = server.communicate(timeout=60)[1]
    assert "Traceback" not in log, log


def register(tab, link, name):
    tab.goto(link)
    tab.get_by_role("textbox", name="Name").fill(name)
    tab.get_by_label("Password").fill("correct horse")
    follow(tab.get_by_role("button", name="Make the account"))


def test_from_the_first_run_to_for_you(newsvane, founding_link, open_tab):
    origin = re.match(r"http://127\.0\.0\.1:\d+", founding_link)[0]
    founder, guest = open_tab(origin), open_tab(origin)

    register(founder, founding_link, "Otto")
    expect(founder.get_by_role("heading", level=1)).to_have_text("Add your first feeds")
    with FeedServer() as feeds:
        founder.get_by_label("Address").fill(feeds.serve("/feed", FEED))
        founder.get_by_role("button", name="Add the feed").click()
        expect(founder.get_by_text("The feed is added.")).to_be_visible()
        newsvane("run", "--force")  # sooner than the schedule would

    founder.get_by_role("link", name="invite some readers").click()
    founder.get_by_role("button", name="Make an invitation").click()
    register(guest, founder.get_by_label("Invitation link").input_value(), "Ines")
    expect(guest.get_by_text("Welcome.")).to_be_visible()

    card, body = about("space", 0, 0)
    guest.get_by_role("searchbox").fill(f'"{card.title}"')
    with guest.expect_event("load"):
        guest.keyboard.press("Enter")
    expect(guest.locator("mark").first).to_be_visible()
    with guest.expect_response(reports("open")):
        follow(guest.get_by_role("link", name=card.title))
    expect(guest.get_by_text(body.text)).to_be_visible()
    with guest.expect_response(reports("like")):
        guest.get_by_role("button", name="Vote up").click()

    founder.goto("/?sort=new")
    expect(founder.locator(f"article:has-text('{card.title}') [data-votes]")).to_have_text("1")

    guest.get_by_role("link", name="For you").click()
    first = guest.get_by_role("article").first
    expect(first).to_contain_text(f"“{card.title}”, which you upvoted")
    expect(first).to_contain_text("space.example")
    expect(guest.get_by_role("heading", name=card.title)).to_have_count(0)
