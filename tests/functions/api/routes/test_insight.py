import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY
from tests.support.http import problem
from tests.support.samples import WORDS, about, article


@pytest.fixture
def taught(run, clock, listed):
    """For four days, three readers upvote every article about space."""
    for day in range(4):
        numbers = range(10 * day, 10 * day + 10)
        for card in listed(about("space", n, clock(), category="Mixed") for n in numbers):
            for name in "abc":
                run.store.votes.cast(name, card, 1, clock())
        listed(about("baking", n, clock(), category="Mixed") for n in numbers)
        clock.advance(DAY)
        adapt(run)
    score(run)


@pytest.fixture
def learn(run, clock, listed):
    def learn_history(rows):
        listed(article(title, clock(), votes=votes, url=url) for title, votes, url in rows)
        clock.advance(DAY)
        adapt(run)

    return learn_history


def predict(client, **draft):
    response = client.request("POST", "/predict", json=draft)
    assert response.status == 200, response.data
    return response.json()


def test_with_nothing_learned_a_draft_is_average(reader):
    assert predict(reader, title="Comet") == {"predicted": 50.0, "reasons": []}


def test_a_draft_is_scored_as_it_would_be_on_arrival_and_nothing_is_stored(
    reader, taught, listed, store, clock
):
    draft = {"title": "Telescopes find a comet", "category": "mixed"}
    written = store.table.usage.write_units

    liked, disliked = predict(reader, **draft), predict(reader, title="Sourdough in the oven")

    assert store.table.usage.write_units == written
    assert liked["predicted"] > 50 > disliked["predicted"]
    [card] = listed([article(now=clock(), **draft)])
    assert reader.get(f"/articles/{card.id}").items() >= liked.items()


def test_reasons_are_words_and_not_stems(reader, taught):
    reasons = predict(reader, title="Galaxies and telescopes")["reasons"]
    raised = {reason["label"].lower() for reason in reasons if reason["effect"] > 0}
    assert raised >= {"galaxy", "telescope"}


@pytest.mark.parametrize(
    "draft", [{}, {"title": " "}, {"title": "x" * 501}, {"title": "x", "url": "javascript:1"}]
)
def test_a_bad_draft_is_refused_by_field(reader, draft):
    detail = problem(reader.request("POST", "/predict", json=draft), 400)
    assert detail.startswith(("title: ", "url: "))


def test_insight_shows_what_is_liked_and_how_predictions_held(reader, taught):
    insight = reader.get("/insight", category="MIXED")

    assert reader.get("/categories") == {"items": [insight["category"]]} == {"items": ["Mixed"]}
    assert set(insight["liked"][0]["label"].lower().split()) <= set(WORDS["space"])
    week = insight["weeks"][-1]
    assert week["articles"] == 80
    assert week["spearman"] > 0.6
    assert (week["votes_by_fifth"][0], week["votes_by_fifth"][-1]) == (0, 3)
    assert reader.get("/articles")["learned"]


def test_a_category_without_votes_says_whose_profile_it_shows(reader, taught, listed, clock):
    listed([article("Chess", clock(), category="Games")])
    borrowed = {
        name: reader.get("/insight", category=name)["borrowed"] for name in ("", "Mixed", "Games")
    }
    assert borrowed == {"": False, "Mixed": False, "Games": True}


def test_insight_follows_the_profiles(reader, taught, listed, run, clock):
    before = reader.get("/insight")["disliked"]
    for card in listed(about("baking", n, clock(), category="Mixed") for n in range(100, 110)):
        run.store.votes.cast("a", card, 1, clock())
    clock.advance(DAY)
    adapt(run)
    assert reader.get("/insight")["disliked"] != before


def test_links_join_liked_words_to_others_that_share_their_titles(reader, learn):
    names = [f"{start}{other}ix" for start in ("ba", "do", "fu", "ke", "mi") for other in "bdgkmp"]
    titles = [f"{name} {name[::-1]}" for name in names]
    # Each name does well twice, and so better than the word that it once came with.
    learn(
        [(title, 9, None) for title in (*titles, *names)]
        + [(f"Dull {n}", 0, None) for n in range(180)]
    )

    insight = reader.get("/insight")

    liked = {term["label"] for term in insight["liked"]}
    assert len(insight["links"]) > 10
    for term, other in (link["labels"] for link in insight["links"]):
        assert term in liked
        assert other == term[::-1]


def test_a_chinese_word_is_liked_whole_and_not_in_pieces(reader, learn):
    learn([(f"世锦赛 {n}", 9, None) for n in range(9)] + [(f"基金 {n}", 0, None) for n in range(9)])
    assert [term["label"] for term in reader.get("/insight")["liked"]] == ["世锦赛"]


def test_a_missing_link_is_not_blamed_on_the_category(reader, learn):
    learn((f"Item {n}", 9 * (n % 2), f"https://{n}.example/" if n % 2 else None) for n in range(80))
    effects = {
        reason["label"]: reason["effect"]
        for reason in predict(reader, title="Item", category="New")["reasons"]
    }
    assert min(effects, key=effects.get) == "having no link"


def test_insight_into_an_unknown_category_is_not_found(reader):
    problem(reader.request("GET", "/insight?category=unheard"), 404)
