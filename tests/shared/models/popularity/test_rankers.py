"""What every ranker must do."""

import os
import random
import subprocess
import sys
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import InvalidInputError, NewerFormatError
from shared.core.records import History, Tally
from shared.models.archive import pack
from shared.models.features.context import Context
from shared.models.popularity.interface import Draft, Outcome, TrainingExample
from shared.models.popularity.rankers import RANKERS, open_ranker

TOPICS = {
    "space": "comet orbit rocket lunar telescope galaxy launch probe asteroid planet crater nebula",
    "food": "bread recipe oven butter flour soup garlic pastry salad cheese pepper noodle",
    "sport": "goal league coach match striker referee stadium season trophy keeper derby pitch",
}

each_ranker = pytest.mark.parametrize("name", RANKERS)

EXAMPLES = st.builds(
    lambda title, category, votes, learned: TrainingExample(
        about(title, category), net(votes), None if learned is None else net(learned)
    ),
    st.text("bcdf ", max_size=14),
    st.sampled_from(["news", "all", "Ω"]),
    st.integers(-3, 3) | st.integers(0, 10**9),
    st.none() | st.integers(-3, 3),
)
DAYS = st.lists(st.lists(EXAMPLES, max_size=6), max_size=4)


def about(title, category="news", text=""):
    return Context().peek(Draft(title, category, 0, text))


def net(votes):
    return Outcome(Tally(max(votes, 0), max(-votes, 0)))


def stream(topic, count, category="news", seed=0):
    choose = random.Random(seed)
    titles = (" ".join(choose.sample(TOPICS[topic].split(), 4)) for _ in range(count))
    return [about(title, category) for title in titles]


def examples(topic, count, outcome, category="news"):
    return [TrainingExample(features, outcome) for features in stream(topic, count, category)]


def trained(name, *days):
    ranker = open_ranker(name, {})
    for day in days:
        ranker.learn(day, 0)
    return ranker


def liking(ranker, topic, category="news"):
    return mean(ranker.predict(stream(topic, 30, category, seed=1)))


def test_an_unknown_ranker_is_refused():
    with pytest.raises(InvalidInputError, match="nootropia-simple"):
        open_ranker("oracle", {})


@each_ranker
def test_with_nothing_learned_everything_is_average(name):
    assert trained(name).predict([about("comet"), about("")]) == [50.0, 50.0]
    assert trained(name).predict([]) == []
    assert trained(name, examples("food", 50, net(0))).predict([about("soup")]) == [50.0]
    assert trained(name, []).changed_profiles() == {}


@each_ranker
def test_a_few_upvotes_lift_similar_articles(name):
    ranker = trained(name, examples("food", 300, net(0)) + examples("space", 5, net(1)))
    assert liking(ranker, "space") > liking(ranker, "food") + 30
    assert max(ranker.predict([about("unheard of"), about("")])) < liking(ranker, "space") - 25


@each_ranker
def test_history_in_the_thousands_teaches(name):
    day = examples("food", 40, Outcome(Tally(), History(30)))
    day += examples("space", 40, Outcome(Tally(), History(4000)))
    random.Random(0).shuffle(day)
    ranker = trained(name, day, day, day)
    assert liking(ranker, "space") > liking(ranker, "food") + 25


@each_ranker
@pytest.mark.parametrize("votes_now", [0, -1])
def test_a_changed_vote_is_unlearned(name, votes_now):
    first_day = examples("sport", 99, net(0)) + examples("space", 3, net(1))
    upvoted = examples("food", 1, net(1))
    corrections = [TrainingExample(example.features, net(votes_now), net(1)) for example in upvoted]
    before, after = (trained(name, first_day + upvoted, more) for more in ([], corrections))
    never = liking(trained(name, first_day), "food")
    assert liking(before, "food") > never + 8
    assert liking(after, "food") < never + 3


@each_ranker
def test_downvotes_lower_what_was_liked(name):
    liked = examples("space", 10, net(1)) + examples("food", 10, net(1))
    ranker = trained(name, liked, liked, examples("food", 10, net(-1)))
    assert liking(ranker, "food") < liking(trained(name, liked, liked), "food")
    assert liking(ranker, "food") < liking(ranker, "space")


@each_ranker
def test_a_new_category_borrows_from_all(name):
    ranker = trained(name, examples("food", 100, net(0)) + examples("space", 5, net(1)))
    assert liking(ranker, "space", "new") > liking(ranker, "food", "new") + 25


@each_ranker
def test_categories_have_their_own_profiles_whatever_their_case(name):
    day = examples("space", 30, net(1), "Science") + examples("food", 30, net(0), "Science")
    day += examples("space", 30, net(0), "home") + examples("food", 30, net(1), "home")
    ranker = trained(name, day, day)
    assert liking(ranker, "space", "SCIENCE") > liking(ranker, "food", "science") + 25
    assert liking(ranker, "food", "home") > liking(ranker, "space", "home") + 25


@each_ranker
def test_a_popular_category_ranks_above_a_quiet_one(name):
    day = examples("space", 40, net(50), "loud") + examples("food", 40, net(1), "quiet")
    ranker = trained(name, day, day, day)
    assert liking(ranker, "space", "loud") > liking(ranker, "food", "quiet") + 30


@each_ranker
def test_other_categories_profiles_are_not_read_or_written(name):
    stored = dict(trained(name, examples("space", 5, net(1), "one")).changed_profiles())
    others = trained(name, examples("food", 5, net(1), "other")).changed_profiles().keys() - stored
    ranker = open_ranker(name, stored | dict.fromkeys(others, b"unreadable"))
    ranker.predict([about("comet", "one")])
    ranker.learn(examples("space", 1, net(1), "one"), 0)
    assert others
    assert ranker.changed_profiles().keys() == stored.keys()
    assert ranker.changed_profiles() == {}


@each_ranker
@settings(max_examples=40)
@given(DAYS)
def test_saving_and_predicting_between_days_change_nothing(name, days):
    probes = [example.features for day in days for example in day]
    stored = {}
    for day in days:
        ranker = open_ranker(name, stored)
        ranker.predict(probes)
        assert ranker.changed_profiles() == {}
        ranker.learn(day, 0)
        stored |= ranker.changed_profiles()
    unbroken = trained(name, *days)
    assert unbroken.changed_profiles() == stored
    assert unbroken.predict(probes) == open_ranker(name, stored).predict(probes)


@each_ranker
@settings(max_examples=40)
@given(DAYS)
def test_a_prediction_is_a_percentile_whatever_else_is_in_the_batch(name, days):
    ranker = trained(name, *days)
    probes = [example.features for day in days for example in day]
    predicted = ranker.predict(probes)
    assert all(0 <= percentile <= 100 for percentile in predicted)
    assert predicted == [ranker.predict([probe])[0] for probe in probes]


@each_ranker
def test_other_processes_write_the_same_bytes(name):
    script = (
        f"from {__name__} import *;"
        f"ranker = trained({name!r}, examples('space', 9, net(2)), examples('food', 9, net(1)));"
        "sys.stdout.buffer.writelines(ranker.changed_profiles().values())"
    )
    first, other = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | seed)
        for seed in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    )
    assert first == other != b""


@each_ranker
def test_a_profile_stops_growing(name, monkeypatch):
    monkeypatch.setattr("shared.models.popularity.vane.profiles.SharedProfile.TABLE_BITS", 14)
    monkeypatch.setattr("shared.models.popularity.vane.profiles.Profile.TABLE_BITS", 12)
    monkeypatch.setattr("shared.models.popularity.vane.neighbours.MAX_ARTICLES", 500)

    def day(first):
        texts = (" ".join(f"w{n}x{k}" for k in range(50)) for n in range(first, first + 1000))
        return [TrainingExample(about("", text=text), net(1)) for text in texts]

    ranker, sizes = trained(name), []
    for first in (1000, 2000):
        ranker.learn(day(first), 0)
        sizes.append(max(map(len, ranker.changed_profiles().values())))
    assert sizes[1] < 1.05 * sizes[0] < 20_000_000


@each_ranker
def test_a_profile_from_a_later_version_is_refused(name):
    names = trained(name, examples("space", 1, net(1))).changed_profiles()
    with pytest.raises(NewerFormatError):
        open_ranker(name, dict.fromkeys(names, pack({}, version=99))).predict([about("comet")])


@each_ranker
def test_has_learned_only_after_a_vote(name):
    assert not trained(name, examples("food", 50, net(0))).has_learned()
    assert trained(name, examples("food", 1, net(1))).has_learned()


@each_ranker
@pytest.mark.parametrize("seen", [None, 0, 5])
def test_a_day_without_votes_teaches_nothing(name, seen):
    ranker = trained(name, examples("food", 50, net(0)) + examples("space", 5, net(1)))
    ranker.changed_profiles()
    ranker.learn(examples("space", 50, Outcome(Tally(), seen=seen)), 0)
    assert ranker.changed_profiles() == {}


@each_ranker
def test_an_unseen_article_is_no_dislike(name):
    day = examples("food", 20, Outcome(Tally(), seen=5))
    day += examples("space", 5, Outcome(Tally(2), seen=5))
    unseen = examples("space", 200, Outcome(Tally(), seen=0))
    assert trained(name, day + unseen).changed_profiles() == trained(name, day).changed_profiles()


@each_ranker
def test_outside_popularity_teaches(name):
    day = examples("food", 40, Outcome(Tally(), outside=0.1))
    day += examples("space", 40, Outcome(Tally(), outside=0.9))
    ranker = trained(name, day, day)
    assert liking(ranker, "space") > liking(ranker, "food") + 20


@each_ranker
@pytest.mark.parametrize(
    ("feedback", "winner"),
    [("day", "space"), ("initial", "space"), ("hour", "food"), ("gain", "sport")],
)
def test_each_kind_of_feedback_has_its_own_winner(name, feedback, winner):
    histories = {
        "space": History(100, initial_votes=95, hour_votes=5),
        "food": History(20, initial_votes=5, hour_votes=90),
        "sport": History(60, initial_votes=1, hour_votes=2),
    }
    day = [
        example
        for topic in TOPICS
        for example in examples(topic, 30, Outcome(Tally(), histories[topic]))
    ]
    random.Random(0).shuffle(day)
    ranker = open_ranker(name, {}, feedback)
    ranker.learn(day, 0)
    assert max(TOPICS, key=lambda topic: liking(ranker, topic)) == winner


@each_ranker
def test_only_so_many_categories_get_a_profile(name, monkeypatch):
    monkeypatch.setattr("shared.models.popularity.profile_set.MAX_CATEGORY_PROFILES", 3)
    day = [example for category in "abcde" for example in examples("space", 2, net(1), category)]
    stored = trained(name, day + examples("food", 30, net(0), "a")).changed_profiles()
    ranker = open_ranker(name, stored)
    ranker.learn(examples("space", 2, net(1), "f"), 0)
    assert len(stored) == 1 + 3
    assert ranker.changed_profiles().keys() <= stored.keys()
    assert liking(ranker, "space", "f") > liking(ranker, "food", "f") + 15


def taught_galaxies(name):
    liked = [TrainingExample(about(f"Distant galaxies collide {n}"), net(3)) for n in range(8)]
    return trained(name, examples("food", 60, net(0)) + liked)


@each_ranker
def test_reasons_are_the_drafts_own_words(name):
    draft = Draft("Galaxies of the unknown", "news", 0)
    reasons = taught_galaxies(name).explain(Context().peek(draft), draft)
    terms = [reason for reason in reasons if reason.kind == "term"]
    assert (terms[0].label, terms[0].effect > 1) == ("Galaxies", True)
    assert trained(name).explain(Context().peek(draft), draft) == []


@each_ranker
def test_interests_are_words_and_not_stems(name):
    interests = taught_galaxies(name).interests("NEWS")
    liked = {interest.label for interest in interests.liked}
    assert {"Distant", "galaxies", "collide"} <= liked
    assert not liked & set(TOPICS["food"].split())
    assert {"galaxies", "collide"} in [{first, other} for first, other, _ in interests.links]
    assert not any(trained(name).interests(None))


@each_ranker
def test_interests_show_what_is_rising_and_falling(name):
    before = examples("food", 20, net(1)) + examples("space", 20, net(0))
    after = examples("food", 20, net(0)) + examples("space", 20, net(1))
    interests = trained(name, *[before] * 5, after, after).interests(None)
    assert set(interests.rising[0].label.split()) <= set(TOPICS["space"].split())
    assert set(interests.falling[0].label.split()) <= set(TOPICS["food"].split())


@each_ranker
@settings(max_examples=30)
@given(st.text(max_size=30), st.text(max_size=30), st.none() | st.text(max_size=20))
def test_any_article_can_be_learned_and_explained(name, title, text, url):
    draft = Draft(title, "news", 0, text, url)
    features = Context().peek(draft)
    ranker = trained(name, [TrainingExample(features, net(1)), *examples("food", 3, net(0))])
    assert all(reason.label for reason in ranker.explain(features, draft))
    assert all(interest.label for interest in ranker.interests("news").liked)
