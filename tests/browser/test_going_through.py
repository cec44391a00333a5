"""Scrolling, Back and reload in a list."""

import re

import pytest
from playwright.sync_api import expect

from functions.score.job import score
from shared.core.times import HOUR
from tests.support.samples import about, publish
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("browser")

UNREAD = "/?sort=new&unread=true"


@pytest.fixture
def tab(browser, open_tab, quick_hashing, reader, store, clock, run):
    publish(store, (about("space", n, clock(), published=clock() - n * HOUR) for n in range(20)))
    score(run)
    return open_tab(reader.origin, reader.cookie)


def press(tab, keys):
    for key in keys:
        tab.keyboard.press(key)


def focused(tab):
    return tab.locator(".entry:focus-within")


def top_of(entry):
    return entry.bounding_box()["y"]


def test_what_was_passed_is_set_apart_on_a_reload_and_on_the_next_visit(tab, reader):
    tab.goto("/?sort=new")
    press(tab, "j" * 12)
    tab.reload()
    entries = tab.locator(".entry")
    expect(entries.nth(11)).to_have_class("entry seen")
    expect(entries.last).to_have_class("entry")
    eventually(
        lambda: reader.open("/?sort=new").all("//article/@class")[:12] == ["entry seen"] * 12
    )


def test_back_after_a_vote_shows_it_at_the_keyboards_place(tab):
    tab.goto("/?sort=new")
    press(tab, "j" * 9)
    place, top = focused(tab).get_attribute("id"), top_of(focused(tab))
    press(tab, "o")
    tab.wait_for_url(re.compile(r"/articles/\w+$"))
    tab.route("**/events", lambda _: None)  # the vote is still on its way when Back is pressed
    press(tab, "u")
    tab.go_back(wait_until="commit")
    tab.unroute("**/events")
    expect(focused(tab)).to_have_id(place)
    expect(focused(tab).locator("[data-votes]")).to_have_text("1")
    assert top_of(focused(tab)) == pytest.approx(top, abs=2)


def test_the_keys_go_through_an_unread_list_and_back_finds_what_is_next(tab, reader):
    tab.goto(UNREAD)
    titles = tab.locator("[data-open]").all_text_contents()
    press(tab, "jjj")
    for key, index in ("o", 2), ("j", 3), ("j", 4), ("k", 3):
        press(tab, key)
        expect(tab.locator("h1")).to_have_text(titles[index])
        tab.wait_for_url(re.compile(r"/articles/\w+$"))  # it no longer names the reader's list
        tab.reload()
    eventually(lambda: len(reader.open(UNREAD).titles) == 17)
    tab.evaluate("history.go(-4)")
    expect(focused(tab).locator("h2")).to_have_text(titles[5])
    press(tab, "o")
    tab.wait_for_url(re.compile(r"/articles/\w+$"))
    press(tab, "b")
    expect(focused(tab).locator("h2")).to_have_text(titles[6])


def test_marking_moves_the_counts_once_for_a_double_click(tab, reader):
    tab.goto(UNREAD)
    count = tab.locator("[data-count=all] b")
    tab.get_by_role("button", name="Mark read").nth(1).dblclick()
    expect(count).to_have_text("19")
    eventually(lambda: len(reader.open(UNREAD).titles) == 19)
    press(tab, "m")
    expect(count).to_have_text("20")
    eventually(lambda: len(reader.open(UNREAD).titles) == 20)
    press(tab, "A")
    tab.wait_for_url(re.compile("undo="))
    expect(tab.get_by_text("You are all caught up")).to_be_visible()
    press(tab, "z")
    expect(tab.locator(".entry")).to_have_count(20)


def test_up_then_down_leaves_no_vote_if_both_fail(tab):
    tab.goto("/?sort=new")
    held = []
    tab.route("**/events", lambda route: held.append(route))
    press(tab, "jud")
    expect(focused(tab).locator("[data-votes]")).to_have_text("-1")
    for _ in range(2):
        eventually(lambda: tab.wait_for_timeout(1) or held)
        held.pop().abort()
    expect(focused(tab).get_by_role("button", pressed=True)).to_have_count(0)
    expect(focused(tab).locator("[data-votes]")).to_have_text("0")
    expect(tab.locator("[data-count=all] b")).to_have_text("20")
