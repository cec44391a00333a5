import pytest

from functions.score.job import score
from shared.core.times import HOUR
from tests.support.samples import article, publish

TITLE = "Harbour bridge closes after a cargo ship strikes its northern pier"
SUMMARY = "The harbour bridge is closed to traffic after a cargo ship struck its northern pier."


@pytest.fixture
def story(run):
    def report(number, source, more):
        fields = {"summary": f"{SUMMARY} {more}", "source": source}
        url, published = f"https://{source}/{number}", run.clock() - number * HOUR
        return article(
            f"{TITLE} {'!' * number}", run.clock(), url=url, published=published, **fields
        )

    sources = {"herald.example": "", "courier.example": "Football is off.", "post.example": ""}
    reports = publish(run.store, [report(n, *pair) for n, pair in enumerate(sources.items(), 1)])
    score(run)
    return reports


@pytest.mark.parametrize("mute", [{"sources": "courier.example"}, {"words": "football"}])
def test_a_muted_article_leaves_its_storys_other_coverage(reader, story, mute):
    reader.open(f"/articles/{story[0].id}").press("Save")
    paths = "/", "/?sort=new", "/for-you", "/saved", f"/articles/{story[0].id}"
    assert all("courier.example" in reader.open(path).text for path in paths)
    reader.open("/interests").press("Save mutes", **mute)
    for text in (reader.open(path).text for path in paths):
        assert ("courier.example" in text, "post.example" in text) == (False, True)


def test_an_older_tab_changes_only_what_was_edited_in_it(reader):
    older = reader.open("/interests").press("Save mutes", words="golf\r\ntennis")
    reader.open("/interests").press("Save mutes", words="golf\ntennis\npolo", examples="Comets")
    page = older.press("Save mutes", words="tennis\r\ndarts")
    assert page.value("words").split() == ["tennis", "polo", "darts"]
    assert page.value("examples") == "Comets"


@pytest.mark.parametrize("button", ["Save mutes", "Save interests"])
def test_either_button_saves_all_that_was_typed(reader, button):
    page = reader.open("/interests").press(button, examples="Comets", words="golf")
    assert (page.value("examples"), page.value("words")) == ("Comets", "golf")


@pytest.mark.parametrize(
    ("typed", "muted"),
    [
        ("*.courier.example", ["courier.example"]),
        ("herald.example  www.Courier.example", ["herald.example", "courier.example"]),
        ("https://herald.example:8443/", ["herald.example"]),
    ],
)
def test_a_source_is_muted_as_it_was_meant(reader, typed, muted):
    page = reader.open("/interests").press("Save mutes", sources=typed)
    assert page.value("sources").split() == muted


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("Herald", "No source is named Herald. Type its site, like herald.example."),
        ("https://www.youtube.com/@comets", "To mute all of youtube.com, type just that."),
        ("youtube.com/comets", "To mute all of youtube.com, type just that."),
        ("https://social.example/@ada", "To mute all of social.example, type just that."),
    ],
)
def test_a_source_that_would_mute_nothing_or_too_much_is_refused(reader, story, typed, advice):
    page = reader.open("/interests").press("Save mutes", sources=typed)
    assert (advice in page.problem, page.value("sources")) == (True, typed)
    assert not reader.open("/interests").value("sources")
