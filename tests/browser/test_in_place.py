"""What the scripts add to the pages."""

import pytest
from playwright.sync_api import expect

from shared.services.personal.events import latest_state
from tests.browser.chromium import reports
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def tab(browser, open_tab, reader, news):
    return open_tab(reader.origin, reader.cookie)


@pytest.fixture
def state(store):
    return lambda: latest_state(store, store.event_logs.get(store.readers.named("Ines").id)).state


def test_the_keys_vote_save_and_explain_without_moving_the_list(tab, reader):
    tab.goto("/?sort=new")
    titles = tab.locator("[data-open]").all_text_contents()
    second = tab.get_by_role("article").nth(1)
    with tab.expect_response(reports("bookmark")):
        for key in "jjjkduws":
            tab.keyboard.press(key)
    expect(second.locator("[data-votes]")).to_have_text("1")
    expect(second.get_by_role("button", pressed=True)).to_have_count(3)  # up, saved and read
    expect(second.get_by_text("Expected to do better than")).to_be_visible()
    assert tab.locator("[data-open]").all_text_contents() == titles

    saved = reader.open("/saved")
    assert len(saved.titles) == 1
    assert titles[1].startswith(saved.titles[0])
    assert saved.all("//*[@data-votes]/text()") == ["1"]


def test_a_vote_that_fails_is_taken_back_and_says_so(tab):
    tab.goto("/?sort=new")
    tab.route("**/events", lambda route: route.abort())
    first = tab.get_by_role("article").first
    first.get_by_role("button", name="Vote up").click()
    expect(tab.get_by_role("status")).to_contain_text("The site did not answer")
    expect(first.locator("[data-votes]")).to_have_text("0")
    expect(first.get_by_role("button", pressed=True)).to_have_count(0)


def test_only_what_was_in_view_counts_as_seen(tab, state, news):
    tab.clock.install()
    tab.goto("/?sort=new")
    # The browser says what is in view in its own time, which the test's clock does not set.
    seen = eventually(lambda: tab.clock.run_for(15_000) or state().seen)
    assert {card.id for card in news} <= seen.keys()
    assert len(seen) < 10


def test_reading_is_timed_until_the_reader_goes_idle_and_dims_the_article(tab, state, news):
    card = news[0]
    tab.clock.install()
    tab.goto(f"/articles/{card.id}")

    def seconds_read():
        tab.clock.run_for(300_000)
        return getattr(state().readings.get(card.id), "seconds", 0)

    eventually(lambda: seconds_read() > 85)
    assert seconds_read() <= 90
    tab.goto("/?sort=new")
    expect(tab.locator(".entry.read")).to_have_id(f"a-{card.id}")


def test_shortcuts_can_be_turned_off(tab):
    tab.goto("/")
    tab.keyboard.press("?")
    tab.get_by_role("dialog").get_by_role("checkbox").uncheck()
    tab.reload()
    tab.keyboard.press("j")
    expect(tab.locator(":focus")).to_have_count(0)
