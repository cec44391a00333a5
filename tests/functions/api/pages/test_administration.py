from functions.api.pages import admin_feeds
from tests.support.feed_server import FeedServer, posts, rss

OPML = b"""<opml><body><outline text="Tea">
<outline xmlUrl="https://leaves.example/feed"/><outline xmlUrl="javascript:alert(1)"/>
</outline></body></opml>"""


def test_a_feed_is_added_moved_paused_and_removed(admin, tick):
    with FeedServer() as server:
        url = server.serve("/feed", rss(*posts([1])))
        assert "is added" in admin.open("/admin").press("Add the feed", url=url).text
        tick()
    assert admin.open("/").titles == ["Post 1"]
    page = admin.open("/admin/feeds")
    assert "Valley Notes Healthy" in page.text
    page = page.follow("Edit").press("Save", category="Valley")
    assert "Valley 1 feed" in page.text
    assert "Valley Notes Paused" in page.press("Pause").text
    assert "Add your first feeds" in page.follow("Edit").press("Remove the feed").text


def test_a_failing_feed_shows_its_cause(admin, tick):
    with FeedServer() as server:
        url = server.serve("/feed", rss(*posts([1])))
        admin.open("/admin/feeds").press("Add the feed", url=url)
        tick()
        server.serve("/feed", status=404)
        admin.open("/admin/feeds").press("Read now")
        tick()
    text = admin.open("/admin/feeds").text
    assert "1 in trouble" in text
    assert "404" in text.replace(url, "")


def test_a_bad_address_is_kept_to_be_mended(admin):
    page = admin.open("/admin/feeds").press("Add the feed", url="ftp://a.example", category="Tea")
    assert page.status == 400
    assert page.problem
    assert (page.value("url"), page.value("category")) == ("ftp://a.example", "Tea")


def test_an_opml_file_is_uploaded(admin):
    page = admin.open("/admin/feeds").press("Import", opml=("list.opml", OPML))
    assert "1 feed added" in page.text
    assert "1 left out" in page.text
    assert "Tea 1 feed" in page.text
    assert page.press("Import").problem == "Choose an OPML file first."


def test_the_starter_list_is_offered_until_there_is_a_feed(admin, tmp_path, monkeypatch):
    (tmp_path / "starter.opml").write_bytes(OPML)
    monkeypatch.setattr(admin_feeds, "STARTER", tmp_path / "starter.opml")
    page = admin.open("/admin/feeds").press("Add the starter feeds")
    assert "1 feed added" in page.text
    assert "starter" not in page.text


def test_an_article_is_hidden_and_shown_again(admin, reader, news, tick):
    assert "Hide it" not in reader.open(f"/articles/{news[0].id}").text
    hidden = admin.open(f"/articles/{news[0].id}").press("Hide it from everyone")
    assert news[0].title in hidden.text
    tick()
    assert news[0].title not in reader.open("/?sort=new").titles
    hidden.press("Show it again")
    tick()
    assert news[0].title in reader.open("/?sort=new").titles


def test_a_story_is_marked_as_breaking(admin, news, tick):
    assert "Breaking" not in admin.open("/").text
    admin.open(f"/articles/{news[1].id}").press("Mark the story as breaking")
    tick()
    assert "Breaking" in admin.open("/").text


def test_a_reader_is_appointed_and_banned(admin, reader, store):
    page = admin.open(f"/admin/readers/{store.readers.named('Ines').id}")
    page = page.press("Make them an administrator")
    assert reader.open("/admin/jobs").status == 200
    assert "Banned" in page.press("Ban them and take their votes back").text
    assert reader.open("/").path == "/sign-in"


def test_the_only_administrator_cannot_step_down(admin):
    page = admin.open("/admin/readers").follow("Manage").press("Make them an ordinary reader")
    assert "only administrator" in page.problem


def test_an_invitation_is_withdrawn(admin, stranger):
    made = admin.open("/admin/readers").press("Make an invitation")
    made.press("Withdraw")
    assert stranger.open(made.secret).status == 403


def test_the_jobs_last_runs_are_listed(admin, tick):
    assert admin.open("/admin/jobs").text.count("Has not run yet") == 5
    tick()
    assert admin.open("/admin/jobs").text.count("Last succeeded just now") == 5
