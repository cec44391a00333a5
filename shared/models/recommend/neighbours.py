"""User-based collaborative filtering. A reader's neighbours are found on demand, in one pass."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from shared.core.times import DAY, HOUR
from shared.models.reader.attention import BREAKING_ATTENTION
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Mark
from shared.models.recommend.trends import Trends
from shared.models.sparse import Floats, Indexes, group_sums, indexes_of, top_k

# K in the attention-based method, whose formulas are cited below. Tuned on the intranet data.
NEAREST = 100

# Two readers who open an article within about this long probably heard of it in the same place.
_TOGETHER = HOUR
_LATELY = 7 * DAY


class ReaderSimilarity(NamedTuple):
    """Three measures of how similar each reader in the interaction log is to a given reader."""

    jaccard: Floats  # of the articles opened, and 0 beyond the nearest K
    lately: Floats  # shared articles, weighted by how recent and how little read they are
    together: Floats  # shared articles, weighted by how close in time the two opened them


def nearest_by_jaccard(shared: Floats, own: int, theirs: Floats, k: int = NEAREST) -> Floats:
    """Formula 8, from the sizes of the sets and of their intersections; 0 beyond the nearest K."""
    similarity: Floats = np.maximum(shared, 0) / np.maximum(own + theirs - shared, 1)
    if np.count_nonzero(similarity) > k:
        similarity[~top_k(similarity, k)] = 0
    return similarity


def predicted_attention(trends: Trends, reader_profile: ReaderProfile, k: int = NEAREST) -> Floats:
    """Formula 11: the neighbours' attention, weighted by similarity. Breaking news gets 3."""
    own = [article for article, read in reader_profile.state.readings.items() if read.attention]
    attended, levels = trends.rows[Mark.ATTENDED], trends.candidate_rows[Mark.ATTENTION]
    is_own = _by_article(trends, own, np.ones(len(own)))[attended.article]
    shared = _by_other_reader(trends, reader_profile, attended.reader, is_own * attended.amount)
    similarity = nearest_by_jaccard(shared, len(own), trends.attended_by_reader, k)
    weighted = trends.sum_by_article(levels, similarity[levels.reader] * levels.amount)
    predicted = np.maximum(weighted, 0) / (similarity.sum() or 1)
    return np.where(trends.candidates.breaking, BREAKING_ATTENTION, predicted)


def reader_similarity(trends: Trends, reader_profile: ReaderProfile, now: int) -> ReaderSimilarity:
    """Each reader's similarity to this one, by opens and likes: attention is too sparse."""
    own = {
        article: reading.time
        for article, reading in reader_profile.state.readings.items()
        if reading.marks and reading.marks.isdisjoint((Mark.DISLIKED, Mark.HIDDEN))
    }
    opens = trends.rows[Mark.OPENED]
    read_at = _by_article(trends, own, np.fromiter(own.values(), np.float64) + 1)
    opens = opens.at(np.flatnonzero((read_at > 0)[opens.article]))
    own_time, idf = read_at[opens.article], trends.readers_of_article[opens.article] ** -0.5

    def summed(weights: Floats) -> Floats:
        return _by_other_reader(trends, reader_profile, opens.reader, weights)

    sizes = trends.opened_by_reader
    lately = summed(idf / (1 + np.maximum(now - own_time, 0) / _LATELY))
    together = summed(idf / (1 + np.abs(opens.time - own_time) / _TOGETHER))
    return ReaderSimilarity(
        nearest_by_jaccard(summed(np.ones(len(idf))), len(own), sizes),
        lately / np.sqrt(1 + sizes),
        together / np.sqrt(1 + sizes),
    )


def _by_article(trends: Trends, ids: Collection[str], values: Floats) -> Floats:
    """The values at their articles' numbers in the interaction log, and 0 elsewhere."""
    dense = np.zeros(len(trends.interactions.articles) + 1)
    dense[indexes_of(ids, trends.interactions.articles)] = values
    return dense


def _by_other_reader(
    trends: Trends, reader_profile: ReaderProfile, readers: Indexes, weights: Floats
) -> Floats:
    totals = group_sums(readers, weights, len(trends.interactions.readers))
    if (own := trends.interactions.readers.get(reader_profile.reader)) is not None:
        totals[own] = 0
    return totals
