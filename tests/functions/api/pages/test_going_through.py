"""Going through many articles without JavaScript: the sidebar, marks, and previous and next."""

import json
import re
import struct

import pytest

from functions.api.http.calls import Site
from functions.api.pages.sidebar import MOST_SHOWN
from functions.score.job import score
from shared.core.times import DAY, HOUR
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.storage.content.feeds import Subscription
from tests.functions.api.pages.visitor import PASSWORD, Visitor
from tests.support.http import serving
from tests.support.samples import about, article, publish

pytestmark = pytest.mark.usefixtures("quick_hashing")

UNREAD = "/?sort=new&unread=true"


@pytest.fixture
def subscribe(store):
    def add(categories):
        """From each feed's name to its category. Returns their ids by name."""
        store.feeds.add(
            [
                Subscription(f"https://feeds.example/{name}", category=category, name=name)
                for name, category in categories.items()
            ]
        )
        return {feed.subscription.name: feed.id for feed in store.feeds.all()}

    return add


@pytest.fixture
def feeds(subscribe):
    return subscribe({"Orbit": "space", "Crumb": "baking"})


@pytest.fixture
def cards(feeds, store, clock, run):
    """Three from each feed, newest first: an hour, two days and ten days old."""
    found = publish(
        store,
        (
            about(subject, n, clock(), category=subject, feed=feeds[name], published=clock() - age)
            for n, old in enumerate((HOUR, 2 * DAY, 10 * DAY))
            for subject, name, age in (("space", "Orbit", old), ("baking", "Crumb", old + 1))
        ),
    )
    score(run)
    return found


@pytest.fixture
def report(store, clock):
    def events(kind, *cards):
        happened = [Event(card.id, kind, clock()) for card in cards]
        record(store, Lists(store), store.readers.named("Ines").id, happened, clock())

    return events


def entry(card):
    return f"//article[@id='a-{card.id}']"


def titles(cards):
    return [card.title for card in cards]


def counts(page):
    rows = page.all("//div[@class='stream'][span]")
    return {row.findtext("a/bdi"): int(row.findtext("span/b")) for row in rows}


def beside(visitor, page, name):
    return visitor.open(page.all(f"//*[@id='streams']//a[.='{name}']/@href")[0])


def byline(page):
    return [part.text_content() for part in page.all("//*[@class='byline']/*")]


def step(visitor, page, way):
    return visitor.open(page.all(f"//nav//a[@rel='{way}']/@href")[0])


def heading(page):
    return page.all("string(//h1)")


def test_the_sidebar_counts_what_is_unread(reader, cards):
    page = reader.open("/?sort=new").press("Mark read", within=entry(cards[0]))
    assert counts(page) == {"Unread": 5, "Baking": 3, "Crumb": 3, "Space": 2, "Orbit": 2}
    assert page.follow("Unread").titles == titles(cards[1:])
    assert beside(reader, page.follow("Unread only"), "Orbit").titles == titles(cards[2::2])
    assert counts(page.press("Mark read", within=entry(cards[0])))["Unread"] == 6


def test_a_large_site_shows_part_of_its_feeds_and_leads_to_all(reader, cards, subscribe):
    feeds = subscribe({f"A{n:03d}": "space" if n < 60 else f"c{n % 40}" for n in range(120)})
    assert len(counts(reader.open("/?sort=new"))) == 1 + MOST_SHOWN
    space = reader.open("/?category=space")
    assert (len(counts(space)), counts(space)["Orbit"]) == (2 + MOST_SHOWN, 3)
    assert len(counts(space.follow("60 more feeds"))) == 1 + 61
    assert "A059" in counts(reader.open(f"/?feed={feeds['A059']}"))
    assert counts(reader.open("/?sort=new").follow("All 122 feeds")).keys() >= feeds.keys()
    assert counts(reader.open("/feeds?name=+ORB")) == {"Space": 3, "Orbit": 3}


def test_a_feed_has_a_list_and_can_be_muted_there(reader, cards):
    own = reader.open(f"/articles/{cards[0].id}").follow("Orbit")
    assert (heading(own), own.titles) == ("Orbit", titles(cards[::2]))
    muted = own.press("Mute")
    assert "You have muted this feed" in muted.text
    assert "Orbit" not in reader.open("/?sort=new").text
    assert reader.open("/feeds").follow("Orbit (muted)").press("Unmute").titles == own.titles
    assert reader.open("/?feed=gone").status == 404


def test_an_article_names_every_feed_and_says_if_it_has_no_date(reader, feeds, store, clock, run):
    both = {"feed": feeds["Orbit"], "later_feeds": (feeds["Crumb"],)}
    (card,) = publish(store, [article("Moon pie", clock(), **both)])
    score(run)
    assert byline(reader.open("/?sort=new"))[:3] == ["Orbit", "+1 feed", "Arrived just now"]
    assert byline(reader.open(f"/articles/{card.id}"))[:3] == ["Orbit", "Crumb", "Arrived just now"]


@pytest.mark.parametrize(
    ("path", "choice", "left"),
    [
        ("/?sort=new", "All", []),
        ("/?sort=new", "Older than a day", [0, 1]),
        ("/?sort=new", "Older than a week", [0, 1, 2, 3]),
        ("/?sort=new&limit=2", "This page", [2, 3, 4, 5]),
        ("/?category=Space", "All", [1, 3, 5]),
        ("/?feed={Crumb}", "Older than a day", [0, 1, 2, 4]),
        ("/for-you?category=baking", "All", [0, 2, 4]),
    ],
)
def test_many_are_marked_read_and_that_is_undone(reader, feeds, cards, path, choice, left):
    marked = reader.open(path.format(**feeds)).press(choice)
    assert f"Marked {6 - len(left)} articles as read" in marked.text
    assert reader.open(UNREAD).titles == [cards[n].title for n in left]
    assert "Undo" not in reader.open(marked.path).press("Undo").text
    assert reader.open(UNREAD).titles == titles(cards)


def test_marking_spares_later_arrivals_and_undo_spares_what_was_read(
    reader, cards, report, store, clock, run
):
    report(Kind.OPEN, cards[0])
    page = reader.open(UNREAD)
    publish(store, [article("Late", clock())])
    score(run)
    page.press("All")
    twice = page.press("All")
    assert twice.titles == ["Late"]
    assert twice.press("Undo").titles == ["Late", *titles(cards[1:])]


def test_an_undo_too_long_for_an_address_gets_a_page(reader, cards, monkeypatch):
    monkeypatch.setattr("functions.api.pages.marking._LONGEST_IN_ADDRESS", 1)
    marked = reader.open(UNREAD).press("All")
    assert "You are all caught up" in marked.follow("Back to the list").text
    assert marked.press("Undo").titles == titles(cards)


def test_saved_articles_have_an_unread_view(reader, cards, report):
    report(Kind.BOOKMARK, *cards[:2])
    report(Kind.OPEN, cards[0])
    assert reader.open("/saved").follow("Unread only").titles == [cards[1].title]


def test_new_seen_and_read_are_set_apart(reader, cards, report, store, clock, run):
    report(Kind.SEEN, cards[0])
    report(Kind.OPEN, cards[1])
    clock.advance(5 * HOUR)
    publish(store, [article("Late", clock())])
    score(run)
    page = reader.open("/?sort=new&limit=4")
    assert page.all("//article/@class") == ["entry", "entry seen", "entry read", "entry"]
    assert page.all("//article[.//*[@class='new']]/h2//text()") == ["Late"]
    assert "1 new since your last visit" in page.text


def test_next_and_previous_keep_the_order_of_a_list_that_reading_changes(reader, cards):
    page = reader.open(f"{UNREAD}&limit=4").follow(cards[0].title)
    assert not page.all("//a[@rel='prev']")
    for card in cards[1:]:
        page = page.press("Mark read, then next")
        assert heading(page) == card.title
    assert not page.all("//a[@rel='next']")
    assert heading(step(reader, page, "prev")) == cards[4].title
    assert page.follow("Back to the list").titles == [cards[5].title]


def test_next_follows_for_you_as_it_was_shown(reader, cards, report):
    shown = reader.open("/for-you")
    page = shown.follow(shown.titles[0]).press("Vote up")
    assert heading(step(reader, page, "next")) == shown.titles[1]


def test_a_link_that_was_cut_short_still_opens_its_article(reader, cards):
    assert reader.open(f"/articles/{cards[0].id}?list=/&order=Z").status == 200
    assert "Undo" not in reader.open("/?undo=Z").text


def test_top_goes_by_day_week_and_month(reader, cards):
    top = reader.open("/?sort=hot").follow("Top")
    found = {name: len(top.follow(name).titles) for name in ("Day", "Week", "Month")}
    assert found == {"Day": 2, "Week": 4, "Month": 6}
    assert beside(reader, top.follow("Day"), "Space").titles == [cards[0].title]


def test_not_for_me_is_undone_after_a_reload(reader, cards):
    page = reader.open("/for-you").press("Not for me", within=entry(cards[0]))
    assert cards[0].title not in page.titles
    dismissed = reader.open("/for-you").follow("What you turned down")
    assert dismissed.titles == [cards[0].title]
    assert dismissed.press("Not for me").titles == []
    assert cards[0].title in reader.open("/for-you").titles


@pytest.fixture
def visitor(store, settings, clock):
    opened = settings.model_copy(update={"public": True, "registration": "open"})
    with serving(Site(store, opened, clock)) as site:
        yield Visitor(site.origin)


@pytest.mark.parametrize("button", ["Vote up", "Vote down", "Save"])
@pytest.mark.parametrize("is_member", [True, False])
def test_a_visitor_keeps_their_vote_and_their_place(visitor, reader, cards, button, is_member):
    page = visitor.open("/?sort=new").press(button, within=entry(cards[3]))
    if is_member:
        page = page.press("Sign in", name="Ines", password="a slip")
        page = page.press("Sign in", name="Ines", password=PASSWORD)
    else:
        page = page.follow("Make an account").press(
            "Make the account", name="Bo", password=PASSWORD
        )
    assert page.path == f"/?sort=new#a-{cards[3].id}"
    assert page.all(f"{entry(cards[3])}//*[@aria-pressed='true']/@title")[0] == button


def test_the_compact_view_lasts_and_holds_more(visitor, store, clock, run):
    publish(store, (about("space", n, clock(), summary="Its summary") for n in range(51)))
    score(run)
    page = visitor.open("/?sort=new").press("Compact")
    assert (len(page.titles), len(page.follow("Next page").titles)) == (50, 1)
    assert "Its summary" not in page.text
    assert len(page.press("Compact").titles) == 20


def test_the_site_can_be_installed_and_shared_to(stranger, reader):
    address = stranger.open("/sign-in").all("//link[@rel='manifest']/@href")[0]
    manifest = json.loads(stranger.request(address).data)
    for icon in manifest["icons"]:
        size = struct.unpack(">II", stranger.request(icon["src"]).data[16:24])
        assert size == tuple(map(int, re.findall(r"\d+", icon["sizes"])))
    target = manifest["share_target"]
    shared = reader.open(f"{target['action']}?{target['params']['text']}=See+https://a.example/b")
    assert shared.value("url") == "https://a.example/b"
