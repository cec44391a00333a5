"""Vane on a site with a handful of votes. The titles are model-written."""

import random
from statistics import mean

import pytest

from shared.core.records import Tally
from shared.core.times import DAY, HOUR
from shared.models.features.context import Context
from shared.models.popularity.interface import Draft, Outcome, TrainingExample
from shared.models.popularity.rankers import open_ranker
from tests.shared.models.popularity.newsroom import TOPICS, Newsroom

SUBJECTS = {
    1: "emissions wildfires glaciers pollution drought renewable carbon wildlife coal forests",
    -1: "tariffs exports imports steel customs negotiators quotas trade deficit embargo",
    0: "senator ballot striker verdict concert museum vaccine airline casino festival",
}


@pytest.mark.parametrize("is_learned", [True, False])
def test_the_liked_subject_beats_gibberish_without_a_word_in_common(is_learned):
    choose, context, ranker = random.Random(0), Context(), open_ranker("vane", {})
    votes = [1] * 20 + [-1] * 16 + [0] * 150
    choose.shuffle(votes)
    titles = (" ".join(choose.sample(SUBJECTS[vote].split(), 4)) for vote in votes)
    features = context.observe([Draft(title, "news", n * HOUR) for n, title in enumerate(titles)])
    outcomes = (Outcome(Tally(up=vote > 0, down=vote < 0), seen=1) for vote in votes)
    examples = list(map(TrainingExample, features, outcomes))
    if is_learned:
        for first in range(0, len(examples), 24):
            ranker.learn(examples[first : first + 24], 0)
    else:
        ranker = ranker.knowing(examples)

    drafts = ["Climate change is warming the oceans", "Zxqv blorp", "New tariffs on steel imports"]
    liked, gibberish, disliked = ranker.predict(
        [context.peek(Draft(title, "news", len(votes) * HOUR)) for title in drafts]
    )
    assert liked > gibberish + 3
    assert gibberish > disliked


def test_a_skipped_article_counts_against_its_subject_more_than_one_that_was_only_seen():
    titles = ("Comet passes Earth", "Comet photographs", "Bread rises", "Comet photographs tonight")
    *features, probe = Context().observe([Draft(title, "news", 0) for title in titles])

    def predicted(skipped):
        outcomes = Outcome(Tally(1), seen=1), Outcome(Tally(), seen=1, skipped=skipped)
        examples = map(TrainingExample, features, (*outcomes, Outcome(Tally(), seen=1)))
        return open_ranker("vane", {}).knowing(list(examples)).predict([probe])[0]

    assert predicted(skipped=0) > predicted(skipped=1) + 3


def precision_over_a_week(seed, *, shuffled):
    """The liked share of each day's ten best, for seven upvotes a day. Chance is a fifth."""
    choose, newsroom = random.Random(seed), Newsroom(seed)
    context, ranker, shares = Context(), open_ranker("vane", {}), []
    for day in range(7):
        topics = choose.choices(TOPICS, k=60)
        features = context.observe([newsroom.draft(topic, day * DAY) for topic in topics])
        best = sorted(zip(ranker.predict(features), topics, strict=True))[-10:]
        shares.append(mean(topic < 2 for _, topic in best))
        upvoted = [row for row, topic in enumerate(topics) if topic < 2][:7]
        outcomes = [Outcome(Tally(int(row in upvoted)), seen=1) for row in range(len(topics))]
        if shuffled:
            choose.shuffle(outcomes)
        ranker.learn(list(map(TrainingExample, features, outcomes)), (day + 1) * DAY)
    return mean(shares[1:])


def test_true_votes_teach_from_the_first_day_and_shuffled_votes_give_chance():
    assert precision_over_a_week(0, shuffled=False) > 0.6
    shuffled = mean(precision_over_a_week(seed, shuffled=True) for seed in range(8))
    assert shuffled == pytest.approx(0.2, abs=0.06)


def test_counting_unlearned_votes_leaves_the_ranker_as_it_was():
    features = Context().observe([Draft(title, "news", 0) for title in ("Comet seen", "Comet")])
    ranker = open_ranker("vane", {})
    knowing = ranker.knowing([TrainingExample(features[0], Outcome(Tally(1)))])
    own, similar = knowing.predict(features)
    assert similar > own == pytest.approx(50)
    assert ranker.predict(features) == [50, 50]
    assert ranker.changed_profiles() == {}
