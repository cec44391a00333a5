from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from shared.core.records import Listing, Tally
from shared.core.times import DAY, HOUR
from shared.models.lists.board import Board, recency
from shared.models.lists.coverage import with_breaking, with_coverage
from shared.models.lists.orders import ordered
from shared.models.lists.sorts import Sort
from tests.support.clock import NOON
from tests.support.samples import article


def listing(title, *, hours=0, predicted=50.0, votes=0, story=None, **fields):
    card, _ = article(title, NOON, published=NOON - int(hours * HOUR), **fields)
    return Listing(card, story or card.id, predicted, Tally(max(votes, 0), max(-votes, 0)))


def newest_first(listings):
    return sorted(listings, key=recency, reverse=True)


def in_order(listings, sort=Sort.HOT, learned=False, now=NOON):
    return ordered(Board(newest_first(listings), now, learned), sort)


def titles(listings):
    return [item.article.title for item in listings]


def test_hot_starts_from_the_prediction_and_fades():
    listings = [
        listing("Dull and fresh", predicted=20),
        listing("Promising", predicted=90, hours=6),
        listing("Promising last week", predicted=99, hours=7 * 24),
    ]
    assert titles(in_order(listings)) == ["Promising", "Dull and fresh", "Promising last week"]


@given(st.sampled_from([1, 10, 1000]))
def test_votes_overrule_the_prediction_in_a_community_of_any_size(usual):
    listings = [
        *(listing(f"Usual {n}", votes=usual, hours=100) for n in range(3)),
        listing("Overrated", predicted=99, votes=-usual),
        listing("Untested", predicted=90),
        listing("Underrated", predicted=1, votes=2 * usual),
    ]
    assert titles(in_order(listings))[:3] == ["Underrated", "Untested", "Overrated"]


def test_no_source_floods_the_page():
    flood = [listing(f"Flood {n}", source="loud.example", predicted=99) for n in range(100)]
    others = [listing(f"Other {n}", source=f"{n % 5}.example", hours=20) for n in range(30)]

    page = in_order(flood + others)[:20]

    assert Counter(item.article.source for item in page)["loud.example"] == 6


def test_variety_does_not_dig_up_stale_articles():
    fresh = [listing(f"Fresh {n}", source="only.example", hours=n) for n in range(15)]
    stale = listing("Stale", source="other.example", hours=30 * 24)
    assert titles(in_order([*fresh, stale])) == titles([*fresh, stale])


def test_a_few_slots_explore_once_something_is_learned():
    listings = [listing(f"Article {n}", predicted=100 - n) for n in range(100)]

    def explored(**when):
        order = in_order(listings, **when)
        return {slot: item.predicted for slot, item in enumerate(order) if item.exploring}

    assert explored() == {}
    assert explored(learned=True).keys() == {4, 11, 18}
    assert max(explored(learned=True).values()) <= 80
    assert explored(learned=True, now=NOON + 60) == explored(learned=True)
    assert explored(learned=True, now=NOON + HOUR) != explored(learned=True)


ANY_LISTINGS = st.lists(
    st.tuples(
        st.integers(0, 300),
        st.floats(0, 100),
        st.integers(-3, 9),
        st.sampled_from([None, "a", "b"]),
        st.integers(0, 60),
    ),
    max_size=80,
)


@given(ANY_LISTINGS, st.sampled_from([Sort.HOT, Sort.PREDICTED, Sort.TOP]))
def test_every_story_has_exactly_one_slot(rows, sort):
    listings = [
        listing(str(n), hours=hours, predicted=score, votes=votes, source=source, story=f"s{story}")
        for n, (hours, score, votes, source, story) in enumerate(rows)
    ]
    stories = [item.story for item in in_order(listings, sort, learned=True)]
    assert sorted(stories) == sorted({item.story for item in listings})


def test_a_story_shows_its_best_article_with_the_others():
    members = [
        listing(f"Comet {n}", story="comet", source=f"{n}.example", hours=n, predicted=score)
        for n, score in enumerate([10, 90, 20])
    ]
    [shown] = in_order(with_coverage(members))
    assert shown.article.title == "Comet 1"
    assert [other.source for other in shown.also] == ["2.example", "0.example"]


def test_a_story_breaks_when_three_sources_have_it_quickly_and_then_cools():
    def story(name, hours, sources="abc"):
        pairs = zip(hours, sources, strict=True)
        return [listing(f"{name} {h}", story=name, hours=h, source=source) for h, source in pairs]

    listings = newest_first(
        [
            *story("quick", [3, 2, 1]),
            *story("slow", [11, 6, 1]),
            *story("one voice", [3, 2, 1], "aaa"),
            listing("Marked", story="marked", hours=72, marked_breaking=NOON),
        ]
    )

    marked, expires = with_breaking(listings, NOON)
    assert {item.story for item in marked if item.breaking} == {"quick", "marked"}
    assert expires == NOON + 11 * HOUR
    assert with_breaking(marked, NOON + DAY) == (listings, None)


def test_hot_leans_on_the_prediction_as_far_as_it_has_proved_right():
    listings = [listing(f"Usual {n}", predicted=40 + n % 10) for n in range(30)]
    listings = newest_first([*listings, listing("Promising", predicted=90, hours=20)])

    def place(skill):
        return titles(ordered(Board(listings, NOON, skill=skill), Sort.HOT)).index("Promising")

    assert (place(0.5), place(0), place(-0.5)) == (0, 30, 30)


def test_predicted_puts_fresh_articles_first_and_drops_none():
    listings = [
        listing("Dull today", predicted=20),
        listing("Good yesterday", predicted=70, hours=30),
        listing("Superb last week", predicted=99, hours=7 * 24),
    ]
    expected = ["Good yesterday", "Dull today", "Superb last week"]
    assert titles(in_order(listings, Sort.PREDICTED)) == expected
    assert titles(in_order(listings, Sort.PREDICTED, now=NOON + 100 * DAY)) == expected
