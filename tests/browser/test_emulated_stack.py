"""What `make localstack` deploys, in a browser: the function URL's variant of the template."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from infra import changes
from infra.stack import Stack
from localstack import sample_site
from tests.browser.chromium import follow, reports
from tests.support.deployed import Deployed

PASSWORD = "correct horse"


def test_a_reader_signs_in_reads_and_votes(emulator, open_tab, tmp_path, request):
    stack = Deployed(emulator, tmp_path, "test-samples")  # a name that compose.yaml allows
    request.addfinalizer(lambda: changes.delete(Stack(stack.name)))
    started = subprocess.run(
        [sys.executable, sample_site.__file__],
        env=stack.command().environment,
        capture_output=True,
        text=True,
    )
    assert started.returncode == 0, started.stderr
    assert "ApiId" not in Stack(stack.name).values()
    [invitation] = re.findall(r"http\S+invitation=\w+", started.stderr)
    address = started.stdout.strip()

    founder, tab = open_tab(address), open_tab(address)
    for page in (founder, tab):
        page.set_default_timeout(120_000)  # each request at once may start a process
    founder.goto(invitation)
    founder.get_by_role("textbox", name="Name").fill("Otto")
    founder.get_by_label("Password").fill(PASSWORD)
    follow(founder.get_by_role("button", name="Make the account"))
    expect(founder.get_by_text("Otto").first).to_be_attached()

    tab.goto(f"{address}/?sort=new")
    tab.get_by_role("textbox", name="Name").fill("Otto")
    tab.get_by_label("Password").fill(PASSWORD)
    follow(tab.get_by_role("button", name="Sign in"))
    headline = tab.get_by_role("article").first.get_by_role("heading").get_by_role("link")
    title = headline.inner_text()
    follow(headline)
    expect(tab.get_by_role("heading", level=1)).to_have_text(title)
    with tab.expect_response(reports("like")):
        tab.get_by_role("button", name="Vote up").first.click()

    founder.goto(f"{address}/?sort=new")
    expect(founder.get_by_role("article").first.locator("[data-votes]")).to_have_text("1")
