import pytest

from shared.core.times import HOUR, to_iso
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from tests.support.samples import WORDS, article, publish


def entry(card):
    return f"//article[@id='a-{card.id}']"


def votes_on(page, card):
    return int(page.all(f"{entry(card)}//*[@data-votes]")[0].text)


def test_an_empty_site_says_what_to_do_next(admin, reader):
    assert admin.open("/").follow("Add feeds").path == "/admin/feeds"
    assert "an administrator adding feeds" in reader.open("/").text
    for path in "/for-you", "/saved", "/history", "/insight":
        assert reader.open(path).all("//*[@class='empty']//a"), path


def test_no_prediction_is_shown_until_something_is_learned(reader, store, clock, tick):
    publish(store, [article("The first of all", clock())])
    tick()
    page = reader.open("/?sort=hot")
    assert page.titles == ["The first of all"]
    assert "Nothing has been learned yet" in page.text
    assert not page.all("//*[@class='score']")


def test_the_dials_show_what_was_learned(reader, news):
    page = reader.open("/?sort=new")
    space, baking = (
        int(page.all(f"{entry(article)}//*[@class='score']//text()")[-1]) for article in news
    )
    assert space > 50 > baking
    assert "From space.example" in reader.open(f"/articles/{news[0].id}").text


def test_paging_keeps_the_category_and_the_order(reader, news):
    first = reader.open("/?sort=hot").follow("New")
    second = first.follow("Next page")
    assert len(set(first.titles + second.titles)) == 38
    baking = reader.open(first.all("//nav//a[.='Baking']/@href")[0])
    assert baking.path == "/?category=baking&sort=new"
    assert baking.titles[0] == news[1].title
    assert len(baking.titles) == 19


def test_voting_returns_to_the_same_place(reader, news):
    card = news[0]
    page = reader.open("/?sort=new").press("Vote up", within=entry(card))
    assert page.path == f"/?sort=new#a-{card.id}"
    assert votes_on(page, card) == 1
    page = page.press("Vote down", within=entry(card))
    assert votes_on(page, card) == -1
    assert votes_on(page.press("Vote down", within=entry(card)), card) == 0


def test_what_is_saved_is_the_readers_own(reader, admin, news):
    reader.open(f"/articles/{news[1].id}").press("Save")
    saved = reader.open("/saved")
    assert saved.titles == [news[1].title]
    assert admin.open("/saved").titles == []
    assert saved.press("Save").titles == []


def test_not_for_me_takes_an_article_off_the_personal_list(reader, news):
    page = reader.open("/interests").press("Save interests", topics=["baking"]).follow("For you")
    assert news[1].title in page.titles
    assert news[1].title not in page.press("Not for me", within=entry(news[1])).titles


def test_a_search_is_highlighted_and_can_be_followed(reader, news):
    found = reader.open("/search?q=comet")
    assert {mark.lower() for mark in found.all("//mark/text()")} == {"comet"}
    followed = found.press("Follow this search")
    assert set(followed.titles) == set(found.titles)
    assert "comet" not in followed.press("Stop following").text
    assert "No article matches" in reader.open("/search?q=zeppelin").text


def test_mutes_take_what_people_type(reader, news):
    page = reader.open("/interests").press(
        "Save mutes", sources="https://www.Space.example/\r\n\r\n", words="football, share price"
    )
    assert page.value("sources") == "space.example"
    assert page.value("words") == "football\nshare price"
    assert "space.example" not in reader.open("/").text
    page = reader.open(f"/articles/{news[1].id}").press("Mute it")
    assert page.value("sources").split() == ["space.example", "baking.example"]


def test_a_refused_form_keeps_what_was_typed(reader, news):
    page = reader.open("/interests").press("Save mutes", words="golf\n!!!", muted_topics=["space"])
    assert (page.status, page.problem) == (400, "'!!!' holds no word to mute.")
    assert page.value("words") == "golf\n!!!"
    assert page.all("//input[@checked]/@value") == ["space"]


def test_a_draft_is_scored(reader, news):
    def score(title):
        page = reader.open("/draft").press("Predict", title=title, url="example.org/a")
        assert page.value("title") == title
        return int(page.all("string(//*[@class='prediction']/span)"))

    assert score("Comet orbit telescope") > score("Sourdough oven pastry")
    assert "Title: fill this in" in reader.open("/draft").press("Predict").problem


def test_insight_draws_what_was_learned(reader, news):
    page = reader.open("/insight")
    liked = page.all("//section[h2='Liked']//a//text()")
    assert {term.lower() for term in liked} & set(WORDS["space"])
    assert not {term.lower() for term in liked} & set(WORDS["baking"])
    assert "going by imported votes" in page.text
    assert len(page.all("//svg[@class='chart']/rect")) == 5


def test_a_private_list_gets_a_revocable_address(reader, stranger, news):
    offer = reader.open("/?category=baking").follow("Follow in a feed reader")
    made = offer.press("Make a private address")
    assert made.headers["Cache-Control"] == "no-store"
    feed = stranger.request(made.secret).data.decode()
    assert news[1].title in feed
    assert news[0].title not in feed
    reader.open("/account").press("Revoke")
    assert stranger.request(made.secret).status == 401


@pytest.mark.parametrize(
    ("path", "status"),
    [("/nowhere", 404), ("/articles/nothing", 404), ("/?sort=best", 400), ("/?cursor=x", 400)],
)
def test_a_wrong_address_gets_a_page(reader, path, status):
    page = reader.open(path)
    assert page.status == status
    assert page.follow("Go to the front page").status == 200


def test_files_are_cached_for_good_only_under_their_own_version(stranger):
    address = stranger.open("/sign-in").all("//link[@rel='stylesheet']/@href")[0]
    assert "immutable" in stranger.request(address).headers["Cache-Control"]
    assert stranger.request("/static/older/site.css").headers["Cache-Control"] == "no-cache"
    assert stranger.request("/static/older/..%2Fassets.py").status == 404


def test_history_says_when_an_article_was_last_read(reader, news, store, clock):
    clock.advance(3 * HOUR)
    opened = [Event(news[0].id, Kind.OPEN, clock())]
    for account in store.readers.all():
        record(store, Lists(store), account.id, opened, clock())
    page = reader.open("/history")
    assert page.all(f"{entry(news[0])}//time/@datetime") == [to_iso(clock())]
