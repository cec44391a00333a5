"""Builds the training examples for the articles that are due to be learned."""

from collections.abc import Sequence
from typing import NamedTuple

from shared.core.records import Article, Listing, Tally, category_key
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.models.popularity.track_record import JudgedPrediction
from shared.models.recommend.interactions import Audience
from shared.storage.content.articles import as_listed
from shared.storage.snapshots.profiles import Learned, ModelVersion
from shared.storage.store import Store


class DueArticle(NamedTuple):
    article: Article
    example: TrainingExample
    prediction: JudgedPrediction
    before: Learned | None  # the outcome last learned for it, by any model version


def due_articles(
    store: Store, ids: Sequence[str], model: ModelVersion, audience: Audience
) -> list[DueArticle]:
    """The articles whose current outcome the model has not learned, in order of arrival."""
    arrivals, tallies = store.articles.arrivals(ids), store.votes.tallies(ids)
    known, outside = store.profiles.learned(ids), store.outside.of(ids)
    articles = store.articles.get_many(arrivals).values()
    due = []
    for article in sorted(articles, key=lambda article: article.arrival_order):
        arrival, before = arrivals[article.id], known.get(article.id)
        tally = tallies.get(article.id, Tally())
        seen, skipped = (before.outcome.seen, before.outcome.skipped) if before else (None, 0)
        outcome = Outcome(tally, article.history, seen, outside.get(article.id), skipped)
        learned = before.outcome if before and before.lineage == model.name else None
        if outcome != learned:
            # New views alone never cause relearning, so the view count is refreshed only here.
            views = None if article.history else audience.of(article.id, article.arrived_at)
            if views is not None:
                outcome = outcome._replace(seen=views, skipped=audience.skips_of(article.id))
            votes = Listing(article, arrival.story, arrival.predicted, tally).weighted_votes
            category = category_key(as_listed(article, arrival).category)
            example = TrainingExample(arrival.features, outcome, learned, article.id)
            shown_to = 1 if article.history else outcome.seen
            prediction = JudgedPrediction(category, arrival.predicted, votes, shown_to)
            due.append(DueArticle(article, example, prediction, before))
    return due
