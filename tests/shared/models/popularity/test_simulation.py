"""Twenty readers, who mostly see the top of the real front page, and whose interests change."""

import random
from collections import Counter, defaultdict
from statistics import mean

import pytest

from shared.core.records import Article, Listing, Tally, stable_id
from shared.core.times import DAY
from shared.models.features.context import Context
from shared.models.lists.board import Board
from shared.models.lists.orders import ordered
from shared.models.lists.sorts import Sort
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.models.popularity.rankers import open_ranker
from shared.models.popularity.track_record import JudgedPrediction, TrackRecord
from tests.shared.models.popularity.newsroom import TOPICS, Newsroom

READERS = 20
VISITING_TIMES = 4
ARRIVALS_BETWEEN = 25
# The chance of reading on past each slot: two in three never get to the tenth.
PATIENCE = 0.88
UPVOTE_CHANCE = {True: 0.3, False: 0.02}


class Site:
    def __init__(self, seed, reports_seen):
        self.random, self.newsroom, self.reports_seen = (
            random.Random(seed),
            Newsroom(seed),
            reports_seen,
        )
        self.context, self.ranker, self.now = Context(), open_ranker("vane", {}), 0
        self.articles, self.topics, self.features, self.predicted = [], {}, {}, {}
        self.votes, self.seen, self.learned = Counter(), defaultdict(set), {}
        self.track_record = TrackRecord()

    def live_a_day(self, favourites):
        """Gives the favourites' share of the day's ten best predictions, made before any vote."""
        self._adapt()
        for _ in range(VISITING_TIMES):
            self._receive()
            page = self._front_page()
            for reader in self.random.sample(range(READERS), READERS // VISITING_TIMES):
                self._visit(reader, page, favourites)
        today = [article.id for article in self.articles[-VISITING_TIMES * ARRIVALS_BETWEEN :]]
        best = sorted(today, key=self.predicted.get)[-10:]
        return mean(self.topics[key] in favourites for key in best)

    def _receive(self):
        topics = self.random.choices(TOPICS, k=ARRIVALS_BETWEEN)
        step = DAY // VISITING_TIMES // ARRIVALS_BETWEEN
        drafts = [self.newsroom.draft(topic, self.now + n * step) for n, topic in enumerate(topics)]
        features = self.context.observe(drafts)
        predictions = self.ranker.predict(features)
        for topic, draft, seen, predicted in zip(
            topics, drafts, features, predictions, strict=True
        ):
            key = stable_id(draft.url)
            self.articles.append(Article(key, draft.title, "news", draft.time, source=draft.source))
            self.topics[key], self.features[key], self.predicted[key] = topic, seen, predicted
        self.now += DAY // VISITING_TIMES

    def _front_page(self):
        listings = [
            Listing(article, article.id, self.predicted[article.id], Tally(self.votes[article.id]))
            for article in reversed(self._recent())
        ]
        board = Board(listings, self.now, self.ranker.has_learned(), self.track_record.skill())
        return ordered(board, Sort.HOT)

    def _visit(self, reader, page, favourites):
        for listing in page:
            key = listing.article.id
            if reader not in self.seen[key]:
                self.seen[key].add(reader)
                chance = UPVOTE_CHANCE[self.topics[key] in favourites]
                self.votes[key] += self.random.random() < chance
            if self.random.random() > PATIENCE:
                return

    def _adapt(self):
        examples, judged = [], []
        for key in (article.id for article in self._recent() if article.judged_at <= self.now):
            seen = len(self.seen[key]) if self.reports_seen else None
            outcome, before = Outcome(Tally(self.votes[key]), seen=seen), self.learned.get(key)
            if before is None:
                judged.append(JudgedPrediction("news", self.predicted[key], self.votes[key], seen))
            if outcome != before:
                examples.append(TrainingExample(self.features[key], outcome, before))
                self.learned[key] = outcome
        self.ranker.learn(examples, self.now)
        self.track_record = self.track_record.extended(self.now, judged)

    def _recent(self):
        return self.articles[-4 * VISITING_TIMES * ARRIVALS_BETWEEN :]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("reports_seen", [True, False])
def test_it_finds_their_interests_and_follows_a_change(seed, reports_seen):
    site = Site(seed, reports_seen)
    for favourites in ({0, 1}, {2, 3}):
        shares = [site.live_a_day(favourites) for _ in range(14)]
        # By chance it would be a fifth.
        assert mean(shares[:2]) < 0.5
        assert mean(shares[-3:]) >= 0.7
