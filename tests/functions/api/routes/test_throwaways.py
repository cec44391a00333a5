"""With open sign-up, new accounts cannot move the ranking."""

import random

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY
from shared.models.popularity.interface import Draft
from shared.services.accounts.probation import TRUSTED_AFTER_DAYS
from shared.services.predictions import Predictor
from tests.support.faults import copy_of
from tests.support.http import problem
from tests.support.samples import WORDS, about

pytestmark = pytest.mark.usefixtures("quick_hashing")


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"registration": "open"})


@pytest.fixture
def register(stranger):
    def register(name):
        made = stranger.request("POST", "/register", json={"name": name, "password": "throw away"})
        return stranger.with_token(made.json()["token"])

    return register


@pytest.fixture
def poor(run, clock, listed):
    """Today's one article about baking, where 20 readers have long voted for space."""
    rng = random.Random(1)
    for day in range(4):
        clock.advance(DAY)
        adapt(run)
        for card in listed(about("space", 15 * day + n, clock()) for n in range(15)):
            for number in rng.sample(range(20), rng.randint(1, 5)):
                run.store.votes.cast(f"reader {number}", card, 1, clock())
        [*_, last] = listed(about("baking", 15 * day + n, clock()) for n in range(15))
    return last.id


def predictions(run):
    """For a draft on each subject, once what is due has been learned."""
    adapt(run)
    drafts = (
        Draft(" ".join(WORDS[subject]), "general", run.clock()) for subject in ("baking", "space")
    )
    return [Predictor(run.store, run.settings).predict(draft)[0] for draft in drafts]


def test_a_hundred_new_accounts_lift_neither_an_article_nor_the_profile(
    reader, register, poor, run, clock, tmp_path
):
    undisturbed = copy_of(run, tmp_path / "undisturbed")
    for number in range(100):
        register(f"throwaway {number}").vote(poor, 1)
    score(run)

    assert reader.get(f"/articles/{poor}")["votes"] == 100
    for path, sort in [("/articles", "hot"), ("/articles", "top"), ("/me/for-you", "")]:
        top_ten = reader.get(path, sort=sort, limit=10)["items"]
        assert poor not in [item["id"] for item in top_ten if not item["exploring"]]

    clock.advance(DAY)
    # The votes change the order in which articles are learned, and so the rounding.
    assert predictions(run) == pytest.approx(predictions(undisturbed), abs=1e-9)


def test_weight_is_earned_by_days_of_use_and_not_by_age(register, listed, store, clock):
    newcomer = register("newcomer")
    clock.advance(100 * DAY)
    weights = []
    for day in range(TRUSTED_AFTER_DAYS):
        [card] = listed([about("space", day, clock())])
        newcomer.vote(card.id, 1)
        weights.append(store.votes.tallies([card.id])[card.id].weighted)
        clock.advance(DAY)

    assert weights[:3] == [0, 0, 0]
    assert weights[2:] == sorted(set(weights[2:]))
    assert weights[-1] == 1
    assert not newcomer.get("/me")["on_probation"]


def test_a_ban_takes_votes_back_from_the_tally_and_the_profile(sign_up, poor, run, clock, tmp_path):
    admin, gang = sign_up("operator", admin=True), [sign_up(f"gang {n}") for n in range(10)]
    undisturbed = copy_of(run, tmp_path / "undisturbed")
    for member in gang:
        member.vote(poor, 1)
    clock.advance(DAY)
    honest, swayed = predictions(undisturbed)[0], predictions(run)[0]

    for member in gang:
        path = f"/admin/readers/{member.get('/me')['id']}"
        assert admin.request("PATCH", path, json={"banned": True}).status == 200

    problem(gang[0].request("GET", "/me"), 401)
    assert admin.get(f"/articles/{poor}")["votes"] == 0
    assert swayed > honest + 1
    assert predictions(run)[0] == honest
