"""Reasons and insight on a site with a few votes, on model-written headlines."""

import subprocess
import sys

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY
from tests.support.samples import about, article

LOANS = [
    "Many good colleges say student loans are too large",
    "Many graduates repay student loans in full, which is good",
    "Good news for many whose student loans were cancelled",
]
TARIFFS = ["Tariffs on steel anger farmers", "Brewers fear new tariffs on aluminium"]
NEW = "Many good teachers struggle with student loans"


@pytest.fixture
def publish(listed, clock):
    return lambda *titles: listed(
        article(title, clock(), category="Folder", url=f"https://www.paper.com/v/{len(title)}")
        for title in titles
    )


@pytest.fixture
def learn(run, clock):
    def next_day():
        clock.advance(DAY)
        adapt(run)
        score(run)

    return next_day


@pytest.fixture
def loans(publish, listed, clock):
    listed(about("baking", n, clock(), category="Folder") for n in range(30))
    return publish(*LOANS)


@pytest.fixture
def voted(reader, loans, publish, learn):
    for card in loans:
        reader.vote(card.id, 1)
    for card in publish(*TARIFFS):
        reader.vote(card.id, -1)
    learn()
    return loans


def of_kind(client, card, kind):
    return [why for why in client.get(f"/articles/{card.id}")["reasons"] if why["kind"] == kind]


def test_a_prediction_names_a_phrase_and_no_stray_word(reader, voted, publish):
    [new] = publish(NEW)
    [subject] = of_kind(reader, new, "term")
    assert (subject["label"], subject["effect"] > 0) == ("student loans", True)


def test_a_prediction_names_only_articles_that_its_reader_voted_on(reader, sign_up, voted, publish):
    [new], other = publish(NEW), sign_up("other")
    named = {why["article"] for why in of_kind(reader, new, "article")}
    assert named
    assert named <= {card.id for card in voted}

    other.vote(next(iter(named)), -1)
    drafted = other.request("POST", "/predict", json={"title": NEW, "category": "Folder"}).json()
    for reasons in other.get(f"/articles/{new.id}")["reasons"], drafted["reasons"]:
        assert "like the articles that have done well here" in [why["label"] for why in reasons]
        assert not any(why["article"] or why["label"] in LOANS for why in reasons)


def test_for_you_names_the_subject_that_an_article_shares_with_an_upvote(reader, voted, publish):
    publish(NEW)
    first, *rest = reader.get("/me/for-you")["items"]
    expected = [f"On student loans, like “{title}”, which you upvoted" for title in LOANS]
    assert first["reasons"][0]["label"] in expected
    assert not any("Folder" in why["label"] for item in rest for why in item["reasons"])


def test_insight_has_only_subjects_that_several_votes_bear_out(reader, voted):
    insight = reader.get("/insight")
    lists = "liked", "disliked", "rising", "falling"
    labels = [[interest["label"] for interest in insight[name]] for name in lists]
    assert labels == [["student loans"], ["tariffs"], [], []]
    assert insight["learned_from"] == ["votes"]


def test_insight_says_when_its_likes_come_from_a_feeds_own_counts(reader, loans, learn, run, clock):
    run.store.outside.save({card.id: 0.95 for card in loans}, clock())
    learn()
    assert reader.get("/insight")["learned_from"] == ["publishers"]

    reader.vote(loans[0].id, 1)
    learn()
    assert reader.get("/insight", category="folder")["learned_from"] == ["publishers", "votes"]


def test_the_api_words_reasons_without_nltk_or_wordnet(pytestconfig):
    script = (
        "import sys, functions.api.app, shared.services.personal.for_you;"
        "import shared.models.popularity.wording, shared.models.popularity.rankers;"
        "from shared.models.reader.concepts.wordnet import table;"
        "assert 'nltk' not in sys.modules and not table.cache_info().currsize"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=pytestconfig.rootpath)
