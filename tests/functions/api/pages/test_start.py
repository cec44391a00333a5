"""A first visit, and the site of a lone reader."""

import pytest


def heading(page):
    return page.all("string(//h1)")


def test_a_new_reader_is_asked_for_their_interests_first(admin, stranger, news):
    link = admin.open("/admin/readers").press("Make an invitation").secret
    page = stranger.open(link).press("Make the account", name="Pia", password="correct horse")
    assert "What interests you?" in page.text


def test_typed_subjects_make_the_list_at_once(reader, news):
    page = reader.open("/for-you").press("Make my list", subjects="sourdough, pastry")
    assert "What interests you?" not in page.text
    assert page.titles[0] == news[1].title
    assert "which you asked for" in page.text
    assert reader.open("/interests").value("examples").split() == ["sourdough", "pastry"]


def test_picked_articles_make_the_list_at_once(reader, news):
    start = reader.open("/for-you")
    assert len(start.all("//input[@name='picks']")) == 12
    label = next(
        label
        for label in start.all("//label[input[@name='picks']]")
        if "oven" in label.text_content().lower()
    )
    page = start.press("Make my list", picks=label.xpath("input/@value"))
    assert page.titles[0] == news[1].title
    assert (
        heading(page.follow(f"Like “{label.text_content()}”, which you upvoted"))
        == label.text_content()
    )


@pytest.mark.parametrize(
    ("typed", "problem"), [(" , ?", "Type a subject"), (",".join("abcdefghijk"), "at most 10")]
)
def test_a_start_that_cannot_be_used_says_why_and_keeps_what_was_typed(
    reader, news, typed, problem
):
    page = reader.open("/for-you").press("Make my list", subjects=typed)
    assert problem in page.problem
    assert page.value("subjects") == typed


def test_a_lone_readers_site_opens_on_their_own_list_until_another_joins(reader, news, join):
    home = reader.open("/")
    assert heading(home) == "For you"
    front = home.follow("Front page")
    assert heading(front) == heading(front.follow("New").follow("Hot")) == "Front page"
    assert heading(front.follow("All")) == "Front page"
    for page in home, front, reader.open("/insight"), reader.open("/draft"):
        assert "communit" not in page.html.lower()
    join("Mara")
    assert heading(reader.open("/")) == "Front page"
