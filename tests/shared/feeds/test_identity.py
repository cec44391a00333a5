import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.feeds.entries import Document, FeedEntry
from shared.feeds.identity import MAX_FINGERPRINTS, identify


def entry(guid="g", link="/a", title="Owls", date="Monday", text="They hoot."):
    return FeedEntry(guid, link and f"https://example.org{link}", title, date, text, "", "")


def ids(*polls, feed="feed"):
    """The ids that each poll's entries get."""
    fingerprints, found = [], []
    for entries in polls:
        identified, fingerprints = identify(feed, Document("", None, entries), fingerprints)
        found.append([item.id for item in identified])
    return found


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (entry(), entry(guid="h", date="Tuesday")),
        (entry(), entry(guid="h", title="Owls!")),
        (entry(), entry(title="Owls!", date="Tuesday", text="More.")),
        (entry(), entry(title="Owls!", link="/b", text="More.")),
        (entry(), entry(guid="h", link="/a?session=2")),
        (entry(guid=""), entry(guid="", title="Owls!")),
        (entry(guid="", link=None), entry(guid="", link=None, title="Owls!")),
    ],
)
def test_a_changed_entry_stays_one_article(before, after):
    first, second = ids([before], [after])
    assert first == second


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (entry(), entry(link="/b", title="Bats", date="Tuesday", text="They flit.")),
        (entry(), entry(guid="h", date="Tuesday", text="Today's news.")),
        (entry(guid=""), entry(guid="", title="Bats", date="Tuesday", text="They flit.")),
        (entry(), entry(guid="h", link="/b", date="Tuesday")),
    ],
)
def test_another_entry_is_another_article(before, after):
    first, second = ids([before], [after])
    assert first != second
    assert len(set(ids([after, before])[0])) == 2


def test_an_entry_keeps_its_id_when_its_link_becomes_shared():
    (soup,), (cake, soup_again) = ids([entry("")], [entry("", title="Cake", text=""), entry("")])
    assert soup == soup_again != cake


def test_guids_that_are_only_positions():
    bats = entry("1", "/b", "Bats", text="")
    (owls,), (new, old) = ids([entry("1")], [bats, entry("2")])
    assert owls == old != new


def test_an_older_version_in_the_same_document_is_a_repeat():
    assert len(ids([entry(title="Owls!"), entry(), entry("h", "/b", "Bats")])[0]) == 2


def test_one_link_is_one_article_in_every_feed():
    assert ids([entry()], feed="one") == ids([entry("h", "/a/", "Birds")], feed="other")


def test_fingerprints_are_bounded_and_outlast_an_empty_feed():
    many = [entry(str(n), f"/{n}") for n in range(MAX_FINGERPRINTS + 1)]
    _, fingerprints = identify("feed", Document("", None, many), [])
    assert len(fingerprints) == MAX_FINGERPRINTS
    assert identify("feed", Document("", None, []), fingerprints)[1] == fingerprints


FEW = st.sampled_from(["", "x", "y"])
POLL = st.lists(st.builds(entry, FEW, st.sampled_from([None, "/a", "/b"]), FEW, FEW, FEW))


@given(POLL, POLL)
def test_ids_are_distinct_and_a_second_poll_changes_none(earlier, entries):
    _, first, second = ids(earlier, entries, entries)
    assert first == second
    assert len(set(first)) == len(first)
