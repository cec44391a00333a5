"""Changing feeds and categories on the administrators' pages, and what readers then see."""

from dataclasses import replace

import pytest

from functions.aggregate.job import aggregate, drain
from functions.api.http.bridge import MAX_BODY_BYTES
from functions.api.http.calls import Site
from shared.core.times import DAY, HOUR
from shared.net.sites import domain_of
from shared.storage.content.feeds import HostBackOffs, Subscription
from tests.functions.api.pages.visitor import Visitor
from tests.support.feed_server import FeedServer, posts, rss
from tests.support.http import serving

PNG = b"\x89PNG\r\n\x1a\n a picture"


@pytest.fixture
def server():
    with FeedServer() as server:
        yield server


@pytest.fixture
def feed(server, store, tick):
    """The address of the page of a feed that came from an OPML list, with one article."""
    url = server.serve("/feed", rss(*posts([1])))
    [added] = store.feeds.add([Subscription(url, "Sprot", "From the list")])
    tick()
    return f"/admin/feeds/{added.id}"


def test_a_name_lasts_until_it_is_emptied(admin, feed, server, tick):
    assert "Mine Healthy" in admin.open(feed).press("Save", name=" Mine ").text
    admin.open(feed).press("Save", url=server.serve("/new", rss(*posts([1]), title="New title")))
    tick()
    assert admin.open(feed).value("name") == "Mine"
    assert "New title Healthy" in admin.open(feed).press("Save", name="").text
    assert "cannot quote" in admin.open(feed).press("Save", name=server.url("/new")).problem


def test_a_new_address_brings_its_own_title(admin, feed, server, tick):
    admin.open(feed).press("Save", url=server.serve("/new", rss(*posts([1]), title="New title")))
    tick()
    assert "New title Healthy" in admin.open("/admin/feeds").text


def test_editing_checks_what_adding_does(admin, feed, server):
    page = server.serve("/about", "<html><p>No feed", headers={"Content-Type": "text/html"})
    refused = admin.open(feed).press("Save", url=page, category="Sport")
    assert "Look on the site for its feed's address" in refused.problem
    assert (admin.open(feed).value("url"), admin.open(feed).value("category")) == (
        server.url("/feed"),
        "Sprot",
    )
    assert "General 1 feed" in admin.open(feed).press("Save", category=" ").text


def test_adding_and_read_now_do_not_wait_for_the_schedule(admin, server, run):
    url = server.serve("/feed", rss(*posts([1])))
    admin.open("/admin/feeds").press("Add the feed", url=url)
    assert drain(run)["articles added"] == 1

    server.serve("/feed", rss(*posts([2, 1])))
    admin.open("/admin").press("Read now")
    assert drain(run)["articles added"] == 1

    opml = f'<opml><outline xmlUrl="{server.serve("/other", rss(*posts([3])))}"/></opml>'
    admin.open("/admin/feeds").press("Import", opml=("list.opml", opml.encode()))
    assert drain(run)["articles added"] == 1


def test_a_feed_that_another_process_added_has_its_list_at_once(store, settings, clock):
    with serving(Site(store, settings.model_copy(update={"public": True}), clock)) as client:
        visitor = Visitor(client.origin)
        visitor.open("/")
        [added] = store.feeds.add([Subscription("https://example.org/feed", name="Hill Notes")])
        assert visitor.open(f"/?feed={added.id}").status == 200


def test_read_now_says_how_long_a_resting_site_waits(admin, feed, server, store, clock):
    rest = HostBackOffs(["1", "2", "3"], until=clock() + 5 * HOUR)
    store.feeds.save_back_offs(domain_of(server.url("/feed")), rest)
    assert (
        "rest, so the feed will be read in 5 hours" in admin.open("/admin").press("Read now").text
    )
    clock.advance(6 * HOUR)
    assert "within minutes" in admin.open("/admin").press("Read now").text


def test_a_category_is_renamed_and_merged_only_on_purpose(admin, feed, store, server, tick):
    store.feeds.add([Subscription(server.serve("/other", rss(*posts([2]))), "News")])
    assert (
        "renamed" in admin.open("/admin/categories?name=sprot").press("Rename", name="Sport").text
    )
    tick()
    assert admin.open("/?sort=new&category=Sport").titles == ["Post 1"]
    by_former_name = admin.open("/?sort=new&category=Sprot")
    assert by_former_name.titles == ["Post 1"]
    assert "Sprot" not in by_former_name.text

    page = admin.open("/admin/categories?name=Sport")
    assert "use Merge" in page.press("Rename", name="news").problem
    assert "merged" in page.press("Merge", name="News").text
    tick()
    assert sorted(admin.open("/?sort=new&category=News").titles) == ["Post 1", "Post 2"]
    assert "Sport" not in admin.open("/admin/articles").text


def test_a_feed_is_muted_on_the_interests_page(reader, feed):
    page = reader.open("/interests").press("Save mutes", feeds=feed.rpartition("/")[2])
    assert reader.open("/?sort=new").titles == []
    page.press("Save mutes", feeds=[])
    assert reader.open("/?sort=new").titles == ["Post 1"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"/": '<link rel="shortcut icon" href="a.png">', "/a.png": PNG}, "image/png"),
        ({"/": '<link rel="icon" href="gone">', "/favicon.ico": b"\0\0\1\0"}, "image/x-icon"),
        ({"/favicon.ico": "<svg><script>alert(1)</script></svg>"}, "image/svg+xml"),
    ],
)
def test_an_icon_is_fetched_once_and_served_by_us(admin, run, server, files, expected):
    for path, body in files.items():
        server.serve(path, body, headers={"Content-Type": "text/html"})
    with_home = rss().replace("</title>", f"</title><link>{server.url('/')}</link>")
    run.store.feeds.add([Subscription(server.serve("/feed", with_home))])
    run = replace(run, settings=run.settings.model_copy(update={"full_text": True}), force=True)
    aggregate(run)
    asked = len(server.paths)
    aggregate(run)

    icon = admin.request(admin.open("/admin/feeds").all("//img/@src")[0])

    assert server.paths[asked:] == ["/feed"]
    assert icon.headers["Content-Type"] == expected
    assert "immutable" in icon.headers["Cache-Control"]
    assert icon.data in files.values() or icon.data.endswith(b">V</text></svg>")
    assert b"script" not in icon.data

    [feed] = run.store.feeds.all()
    stored = run.store.icons.get(feed.id)
    run.store.icons.forget(feed.id)
    run.clock.advance(31 * DAY)
    aggregate(run)
    assert run.store.icons.get(feed.id) == stored


def test_an_administrator_can_read_what_they_hid(admin, reader, feed, store, tick):
    [(_, article)] = store.articles.newest(None)
    hidden = admin.open(f"/articles/{article}").press("Hide it from everyone")
    tick()
    assert "Only administrators can open" in hidden.follow("Post 1").text
    assert reader.open(f"/articles/{article}").status == 404
    assert "will be back" in admin.open(f"/articles/{article}").press("Show it again").text


@pytest.mark.parametrize(
    ("address", "page"),
    [
        ("/admin/opml", "/admin/feeds"),
        ("/admin/", "/admin/feeds"),
        ("/account/password", "/account"),
        ("/search/?q=tea", "/search?q=tea"),
    ],
)
def test_a_stray_address_leads_to_its_page(admin, address, page):
    assert admin.open(address).path == page


def test_too_large_an_upload_gets_a_page(admin):
    page = admin.open("/admin/feeds").press("Import", opml=("big.opml", b" " * MAX_BODY_BYTES))
    assert page.status == 413
    assert "the most is 4 MB" in page.text


def test_a_private_site_gives_out_no_feed_address_without_a_token(admin, feed):
    assert not admin.open("/?sort=new").all("//link[@rel='alternate']")
    assert "token=" in admin.open("/subscribe").press("Make a private address").secret


def test_the_site_has_the_name_that_it_is_given(store, settings, clock):
    named = settings.model_copy(update={"site_name": "Tea & <Talk>", "public": True})
    with serving(Site(store, named, clock)) as client:
        page = Visitor(client.origin).open("/")
    assert page.all("string(//title)").endswith(" · Tea & <Talk>")
    assert page.all("//link[@rel='alternate']")


def test_folders_of_one_name_stay_apart(admin):
    folder = '<outline text="{0}"><outline text="News"><outline xmlUrl="https://{0}.example/"/>'
    opml = "".join(folder.format(name) + "</outline>" * 2 for name in ("Sport", "Politics"))
    page = admin.open("/admin/feeds").press("Import", opml=("list.opml", opml.encode()))
    assert "Sport/News 1 feed" in page.text
    assert "Politics/News 1 feed" in page.text
