"""What vane does beyond the invariants of every ranker."""

import random
from statistics import mean

import pytest

from shared.core.records import History, Tally
from shared.core.times import DAY
from shared.models.features.context import Context
from shared.models.popularity.interface import Draft, Outcome, TrainingExample
from shared.models.popularity.rankers import open_ranker
from tests.shared.models.popularity.newsroom import TOPICS, Newsroom

UNVOTED = Outcome(Tally())


class Community:
    def __init__(self):
        self.ranker, self.random = open_ranker("vane", {}), random.Random(1)
        self.newsroom, self.context, self.now = Newsroom(seed=1), Context(), 0

    def live(self, days, each_day, outcome_of):
        examples = []
        for _ in range(days):
            topics = self.random.choices(TOPICS, k=each_day)
            times = range(self.now, self.now + DAY, DAY // each_day)
            features = self.context.observe(list(map(self.newsroom.draft, topics, times)))
            today = list(map(TrainingExample, features, map(outcome_of, topics)))
            self.now += DAY
            self.ranker.learn(today, self.now)
            examples += zip(topics, today, strict=True)
        return examples

    def liking(self, *topics):
        drafts = [self.newsroom.draft(topic, self.now) for topic in topics for _ in range(40)]
        return mean(self.ranker.predict(list(map(self.context.peek, drafts))))

    def lead(self, topic):
        return self.liking(topic) - self.liking(*(other for other in TOPICS if other != topic))

    def voting(self, favourite, chance, tally):
        def outcome_of(topic):
            voted = topic == favourite and self.random.random() < chance
            return Outcome(tally) if voted else UNVOTED

        return outcome_of


@pytest.fixture
def community():
    return Community()


@pytest.mark.parametrize(("chance", "lead"), [(0.02, 8), (0.1, 20)])
def test_one_readers_few_upvotes_among_thousands_teach(community, chance, lead):
    examples = community.live(30, 100, community.voting(0, chance, Tally(up=1)))
    assert 4 <= sum(example.outcome.tally.up for _, example in examples) <= 35
    assert community.lead(0) > lead


def test_downvotes_alone_teach(community):
    community.live(10, 100, community.voting(0, 0.1, Tally(down=1)))
    assert community.lead(0) < -10


def test_votes_that_all_come_late_teach(community):
    examples = community.live(5, 100, lambda topic: UNVOTED)
    late = [
        TrainingExample(example.features, Outcome(Tally(1)), UNVOTED)
        for topic, example in examples
        if not topic
    ]
    community.ranker.learn([example for _, example in examples[-100:]] + late[:10], community.now)
    assert community.lead(0) > 8


def test_votes_count_per_view(community):
    outcomes = {0: Outcome(Tally(2), seen=3), 1: Outcome(Tally(4), seen=100)}
    community.live(5, 100, lambda topic: outcomes.get(topic, Outcome(Tally(1), seen=10)))
    assert community.liking(0) > community.liking(2) > community.liking(1)


def test_a_handful_of_votes_is_heard_after_a_history_in_the_thousands(community):
    def history(topic):
        return Outcome(Tally(), History(community.random.randint(1000, 3000) * (1 + (topic == 1))))

    community.live(40, 100, history)
    before = community.lead(0)
    community.live(2, 100, community.voting(0, 0.15, Tally(up=1)))
    assert community.lead(1) > 5
    community.live(5, 100, community.voting(0, 0.15, Tally(up=1)))
    assert community.lead(0) > before + 15
    assert 40 < community.liking(*TOPICS) < 60


def test_outside_popularity_gives_way_to_own_votes(community):
    def outcome(topic, up=0):
        return Outcome(Tally(up), outside={0: 0.05, 1: 0.95}.get(topic, 0.5))

    community.live(5, 100, outcome)
    assert community.liking(1) > community.liking(0) + 30
    community.live(14, 100, lambda topic: outcome(topic, topic == 0))
    assert community.liking(0) > community.liking(1) + 15


def test_a_prediction_is_the_expected_percentile(community):
    def outcome(topic):
        return Outcome(Tally(), History(community.random.randint(1, 1000) + 500 * (topic < 5)))

    community.live(30, 100, outcome)
    # The better half's votes beat the other's in 7 of 8 cases, and their own in half.
    assert community.liking(*TOPICS[:5]) == pytest.approx(100 * (7 / 8 + 1 / 2) / 2, abs=4)
    assert community.liking(*TOPICS[5:]) == pytest.approx(100 * (1 / 8 + 1 / 2) / 2, abs=4)


@pytest.mark.parametrize("telling", ["title", "text"])
def test_a_long_text_helps_and_does_not_drown_the_title(telling):
    newsroom, context, ranker = Newsroom(seed=2), Context(), open_ranker("vane", {})
    choose = random.Random(2)

    def features(topic):
        of_title, of_text = (topic, None) if telling == "title" else (None, topic)
        title, text = newsroom.words(of_title, 8), newsroom.words(of_text, 600)
        return context.observe([Draft(title, "news", 0, text)])[0]

    for _ in range(5):
        topics = choose.choices([0, 1], k=40)
        ranker.learn(
            [TrainingExample(features(topic), Outcome(Tally(topic))) for topic in topics], 0
        )
    worse, better = (mean(ranker.predict([features(topic) for _ in range(20)])) for topic in (0, 1))
    assert better > worse + 25


def test_all_reasons_add_up_to_the_distance_from_fifty(community):
    community.live(5, 100, community.voting(0, 0.5, Tally(up=1)))
    draft = community.newsroom.draft(0, community.now)._replace(
        text=community.newsroom.words(0, 99)
    )
    features = community.context.peek(draft)
    reasons = community.ranker.explain(features, draft)
    [predicted] = community.ranker.predict([features])
    assert predicted > 60
    assert sum(reason.effect for reason in reasons) == pytest.approx(predicted - 50, abs=0.5)
    assert {reason.kind for reason in reasons} == {"article", "term", "source", "context"}
