import pytest
from hypothesis import given
from hypothesis import strategies as st

from functions.api.http.calls import Site
from functions.score.job import score
from shared.core.errors import InvalidInputError
from shared.core.records import stable_id
from shared.core.times import DAY, HOUR
from shared.models.lists.sorts import Sort
from shared.services.lists import Lists
from tests.support.cursors import to_cursor
from tests.support.http import problem, serving
from tests.support.samples import about, article


def titles(items):
    return [item["title"] for item in items]


def test_an_empty_store_lists_nothing(reader):
    for sort in Sort:
        assert reader.get("/articles", sort=sort) == {
            "items": [],
            "next_cursor": None,
            "learned": False,
        }


def test_an_article_has_the_documented_fields(reader, listed, clock):
    fields = {"url": "https://example.org/a", "source": "example.org", "summary": "In short."}
    [card] = listed(
        [article("Comet", clock(), text="At length.", published=clock() - HOUR, **fields)]
    )

    [item] = reader.get("/articles")["items"]

    assert item == fields | {
        "id": card.id,
        "external_id": None,
        "feeds": [],
        "author": None,
        "image": None,
        "enclosures": [],
        "comments_url": None,
        "title": "Comet",
        "category": "general",
        "published": "2025-06-16T11:00:00Z",
        "first_seen": "2025-06-16T12:00:00Z",
        "story": card.id,
        "also": [],
        "breaking": False,
        "exploring": False,
        "votes": 0,
        "my_vote": 0,
        "read": False,
        "saved": False,
        "seen": False,
        "private": False,
        "predicted": 50.0,
    }
    assert reader.get(f"/articles/{card.id}").items() >= (item | {"text": "At length."}).items()


@pytest.mark.parametrize("sort", Sort)
def test_with_nothing_learned_every_list_pages_by_recency(reader, listed, clock, sort):
    cards = listed(about("space", n, clock(), published=clock() - n * HOUR) for n in range(25))

    assert titles(reader.every(sort=sort, limit=10)) == [card.title for card in cards]


@pytest.mark.parametrize("sort", Sort)
def test_a_category_is_found_in_any_case(reader, listed, clock, sort):
    listed([article("Comet", clock(), category="Straße"), article("Loaf", clock())])

    assert titles(reader.every(sort=sort, category="STRASSE")) == ["Comet"]
    assert reader.every(sort=sort, category="unheard of") == []


def test_new_pages_past_the_board_into_the_archive(reader, listed, clock):
    year_ago = clock() - 365 * DAY
    cards = listed(article(f"Old {n}", clock(), published=year_ago - n) for n in range(620))

    assert len(reader.every(sort="predicted", limit=100)) == 500
    assert titles(reader.every(sort="new", limit=100)) == [card.title for card in cards]
    assert reader.vote(cards[-1].id, 1)["votes"] == 1


def test_a_vote_counts_at_once_and_reorders_after_score(reader, listed, run, clock):
    _, older = listed(
        [article("Newer", clock()), article("Older", clock(), published=clock() - 60)]
    )
    reader.vote(older.id, 1)

    assert [(i["title"], i["votes"]) for i in reader.every(sort="top")] == [
        ("Newer", 0),
        ("Older", 1),
    ]
    score(run)
    assert titles(reader.every(sort="top")) == titles(reader.every()) == ["Older", "Newer"]


def test_top_covers_fourteen_days_even_if_the_board_is_idle(reader, listed, clock):
    listed([article("Comet", clock())])
    clock.advance(13 * DAY)
    assert titles(reader.every(sort="top")) == ["Comet"]
    clock.advance(2 * DAY)
    assert reader.every(sort="top") == []


def test_paging_stays_in_one_snapshot_until_it_expires(store, settings, run, listed, clock, reader):
    cards = listed(about("space", n, clock(), published=clock() - n) for n in range(4))
    cursor = reader.get("/articles", limit=2)["next_cursor"]
    clock.advance(60)
    listed([article("Newcomer", clock())])

    second_page = reader.get("/articles", cursor=cursor)
    assert titles(second_page["items"]) == [card.title for card in cards[2:]]

    clock.advance(HOUR)
    score(run)
    with serving(Site(store, settings.model_copy(update={"public": True}), clock)) as cold:
        response = cold.request("GET", "/articles", fields={"cursor": cursor})
    assert "expired" in problem(response, 410)


def test_a_cursor_belongs_to_its_list(reader, listed, clock):
    listed(about("space", n, clock()) for n in range(3))
    cursor = reader.get("/articles", sort="hot", limit=1)["next_cursor"]

    response = reader.request("GET", "/articles", fields={"sort": "new", "cursor": cursor})
    assert "cursor" in problem(response, 400)


def test_a_cursor_cannot_name_another_blob(store, listed, clock):
    listed([article("Comet", clock())])
    context = store.heads.read("score").blobs["context"]

    with pytest.raises(InvalidInputError):
        Lists(store).page(
            None, Sort.HOT, 1, to_cursor([stable_id("hot", "")[:8], context]), clock()
        )


@given(st.text(min_size=1) | st.binary().map(to_cursor))
def test_a_made_up_cursor_is_refused(store, cursor):
    with pytest.raises(InvalidInputError):
        Lists(store).page(None, Sort.NEW, 1, cursor, 0)


@pytest.mark.parametrize(
    ("field", "value"),
    [("limit", "0"), ("limit", "101"), ("limit", "ten"), ("sort", "best"), ("category", "x" * 999)],
)
def test_a_bad_parameter_is_named(reader, field, value):
    response = reader.request("GET", "/articles", fields={field: value})
    assert problem(response, 400).startswith(f"{field}: ")
