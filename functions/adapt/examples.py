"""Gathers what is known of articles that are ready to be learned."""

from collections.abc import Sequence
from typing import NamedTuple

from shared.core.records import Listing, Tally, category_key
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.models.popularity.track_record import Verdict
from shared.models.recommend.interactions import Audience
from shared.storage.snapshots.profiles import Learned, ModelVersion
from shared.storage.store import Store


class Case(NamedTuple):
    id: str
    lesson: TrainingExample
    verdict: Verdict
    before: Learned | None  # by any lineage


def cases_to_learn(
    store: Store, ids: Sequence[str], lineage: ModelVersion, audience: Audience
) -> list[Case]:
    """In order of arrival, for the articles whose outcome the lineage does not know yet."""
    arrivals, tallies = store.articles.arrivals(ids), store.votes.tallies(ids)
    known, outside = store.profiles.learned(ids), store.outside.of(ids)
    articles = store.articles.get_many(arrivals).values()
    cases = []
    for article in sorted(articles, key=lambda one: one.arrival_order):
        arrival, before = arrivals[article.id], known.get(article.id)
        tally = tallies.get(article.id, Tally())
        seen = before.outcome.seen if before else None
        outcome = Outcome(tally, article.history, seen, outside.get(article.id))
        learned = before.outcome if before and before.lineage == lineage.name else None
        if outcome != learned:
            # Views alone are no correction, but a lesson that is due anyway takes them along.
            if (
                not article.history
                and (count := audience.of(article.id, article.arrived_at)) is not None
            ):
                outcome = outcome._replace(seen=count)
            votes = Listing(article, arrival.story, arrival.predicted, tally).weighted_votes
            category = category_key(arrival.category or article.category)
            lesson = TrainingExample(arrival.features, outcome, learned)
            cases.append(
                Case(article.id, lesson, Verdict(category, arrival.predicted, votes), before)
            )
    return cases
