"""For you with a handful of votes, on model-written headlines."""

import pytest

from shared.core.times import DAY, HOUR
from tests.support.reading import events, ids, report, send
from tests.support.samples import article

HEADLINES = {
    "jobs": [
        "Weekly jobless claims rise to 230,000 as layoffs spread",
        "Weekly jobless claims fall to 210,000 as layoffs ease",
        "Weekly jobless claims steady at 215,000 as layoffs pause",
        "Weekly jobless claims jump to 260,000 as layoffs return",
        "Employers add workers and wages grow as unemployment drops",
    ],
    "climate": [
        "Climate change is warming the oceans faster than expected",
        "Glaciers melt as global warming brings record heat",
        "Carbon emissions must halve, climate scientists warn",
    ],
    "football": [
        "Striker scores twice as the champions win the football final",
        "Soccer coach resigns after the team loses its league match",
    ],
    "money": [
        "Central bank raises interest rates for borrowers",
        "Crypto exchange collapses and crypto traders lose millions",
        "An example of a building site that the herald forgot",
    ],
    "other": [
        "A pianist returns to the concert hall with Chopin",
        "How to bake bread with a crisp crust",
        "Senate delays its vote on the new judge",
        "Doctors test a vaccine against the flu virus",
        "Airline cancels flights to the island airport",
        "Museum shows paintings that were stolen in the war",
    ],
}


@pytest.fixture
def publish(listed, clock):
    """Lists the headlines in one category and from one source, so that no two make a story."""

    def add(*titles, age=HOUR):
        fields = {"category": "Folder", "source": "paper.example", "published": clock() - age}
        return listed(article(title, clock(), **fields) for title in titles)

    return add


@pytest.fixture
def news(publish):
    return {subject: publish(*titles) for subject, titles in HEADLINES.items()}


def for_you(reader, **query):
    return reader.get("/me/for-you", **query)["items"]


def test_one_vote_counts_at_once_and_the_reason_names_its_article(reader, news):
    voted, *others = news["climate"]
    reader.vote(voted.id, 1)
    page = for_you(reader)
    assert set(ids(page[:2])) == {other.id for other in others}
    for item in page[:2]:
        assert item["reasons"][0]["label"].endswith(f"ike “{voted.title}”, which you upvoted")
        assert item["reasons"][0]["article"] == voted.id
    assert not any("Folder" in why["label"] for item in page for why in item["reasons"])


def test_a_reason_never_quotes_an_article_that_was_hidden(reader, news, store, listed, clock):
    reader.vote(news["climate"][0].id, 1)
    store.articles.moderate(news["climate"][0].id, clock(), hidden=True, breaking=None)
    listed([])
    assert news["climate"][0].title not in str(for_you(reader))


def test_a_subject_deep_in_the_text_counts(reader, news, listed, clock):
    opening = "It was a quiet morning, and there was not much to say about it at all. " * 6
    text = opening + "Climate change is warming the oceans, and climate scientists are worried."
    [deep] = listed([article("A letter from the coast", clock(), text=text, category="Folder")])
    reader.vote(news["climate"][0].id, 1)
    assert deep.id in ids(for_you(reader, limit=3))


def test_the_list_is_fresh_and_varied(reader, publish):
    voted, fresh, *stale = HEADLINES["jobs"][:4]
    liked = publish(voted, HEADLINES["climate"][0], age=7 * DAY)
    old = publish(*stale, age=4 * DAY)
    new = publish(fresh, HEADLINES["climate"][1], *HEADLINES["other"])
    report(reader, events("like", *liked))
    page = ids(for_you(reader))
    assert set(page[:2]) == {new[0].id, new[1].id}
    assert page.index(old[0].id) > 2 < page.index(old[1].id)


def test_near_copies_do_not_take_the_first_three_places(reader, news):
    report(reader, events("like", news["jobs"][0], news["climate"][0]))
    assert sum("jobless" in item["title"] for item in for_you(reader, limit=3)) < 3


def test_a_site_with_only_old_news_still_has_an_ordered_list(reader, news, clock):
    reader.vote(news["football"][0].id, 1)
    clock.advance(60 * DAY)
    page = for_you(reader, limit=100)
    assert len(page) == sum(map(len, news.values())) - 1
    assert page[0]["id"] == news["football"][1].id


def test_a_typed_interest_finds_articles_that_share_no_word_with_it(reader, news):
    send(reader, "PUT", "/me/interests", {"examples": ["football"]})
    page = for_you(reader, limit=2)
    assert set(ids(page)) == {match.id for match in news["football"]}
    assert page[0]["reasons"][0]["label"] == "Like “football”, which you asked for"


def test_a_typed_word_is_read_in_the_language_of_the_articles(reader, publish):
    [wanted] = publish("Die Wahl ist vorbei und der Sieger steht noch nicht fest", age=9 * HOUR)
    things = "Zug", "Garten", "Hafen", "Sommer", "Wald", "Film", "Markt"
    publish(*(f"Der {thing} ist nicht mehr das, was er für uns war" for thing in things))
    send(reader, "PUT", "/me/interests", {"examples": ["Wahlen"]})
    assert for_you(reader)[0]["id"] == wanted.id


def test_a_followed_search_teaches_only_the_words_that_it_wants(reader, news):
    send(reader, "POST", "/me/queries", {"q": "bank -crypto site:herald.example"}, status=201)
    assert [term["label"] for term in reader.get("/me/interests")["terms"]] == ["bank"]
    assert for_you(reader)[0]["id"] == news["money"][0].id


def test_starters_cover_every_subject_and_repeat_no_news(reader, news):
    starters = reader.get("/me/starters")["items"]
    assert len(starters) == 12
    assert sum("jobless" in item["title"] for item in starters) == 1
    for articles in news.values():
        assert {card.id for card in articles} & set(ids(starters))
