"""Keeps a list from dwelling on one subject."""

from collections.abc import Sequence

import numpy as np

from shared.models.features.features import Features
from shared.models.kernel import pairwise_similarities
from shared.models.sparse import Floats, Indexes

# Articles are on one subject from about the first similarity, and repetitive from the second.
_SAME_SUBJECT, _REPETITIVE = 0.25, 0.3
# The blend score that an article loses for each unit of similarity beyond that.
_REPETITION_COST = 24.0
# The most that it loses in all, so that variety never promotes what the reader does not want.
_MAX_COST = 4.5


def varied(articles: Sequence[Features], scores: Floats) -> Indexes:
    """The articles' indexes, the best first, each marked down for those like it that precede it.

    This is maximal marginal relevance (Carbonell and Goldstein, 1998), with the penalties summed.
    """
    penalties = _REPETITION_COST * np.maximum(pairwise_similarities(articles) - _REPETITIVE, 0)
    scores, floors, order = scores.copy(), scores - _MAX_COST, np.empty(len(articles), np.intp)
    for rank in range(len(articles)):
        order[rank] = best = scores.argmax()
        scores[best] = floors[best] = -np.inf
        scores = np.maximum(scores - penalties[best], floors)
    return order


def representatives(articles: Sequence[Features], count: int) -> list[int]:
    """Indexes of articles that each stand for a subject in the news, and are unlike each other."""
    similarities = pairwise_similarities(articles)
    # An article stands for a subject if a few others are close to it. More add nothing, or the
    # day's main subject would take every place.
    typical = np.sort(similarities, axis=1)[:, -5:-1].sum(axis=1) / 4
    merit = np.minimum(typical, _SAME_SUBJECT)
    closest, chosen = np.zeros(len(articles)), list[int]()
    for _ in range(min(count, len(articles))):
        chosen.append(best := int((merit - 2 * closest).argmax()))
        closest = np.maximum(closest, similarities[best])
        closest[best] = np.inf
    return chosen
