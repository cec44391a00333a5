"""A reader profile's term vector, updated as in the two-stage filter of Fei et al.

The letters r, o, k, n and D are theirs. Plain dicts, so that recording an event loads no numpy.
"""

import math
from collections.abc import Mapping, Sequence
from heapq import nlargest

from shared.models.reader.events import KEY_TERMS, Mark

# o, the weight of an action. The values are ours: an open is a weak signal, a vote a strong one.
ACTION_WEIGHTS = {
    Mark.OPENED: 1.0,
    Mark.LIKED: 3.0,
    Mark.BOOKMARKED: 3.0,
    Mark.SHARED: 3.0,
    Mark.DISLIKED: -4.0,
    Mark.HIDDEN: -2.0,
}
# n, the length of the list shown. Events do not record it, so this is the default page size.
LIST_LENGTH = 20
# D, a scaling constant, set so that opening an article adds at most 1 to a term.
SCALE = 1 / LIST_LENGTH

Weights = dict[str, float]


def rank_weights(terms: Sequence[str]) -> Weights:
    """k, a term's weight by rank: 1 for the first, falling to a half after KEY_TERMS terms."""
    return {term: KEY_TERMS / (KEY_TERMS + rank) for rank, term in enumerate(terms)}


def action_weight(changes: Mapping[Mark, int]) -> float:
    return sum(ACTION_WEIGHTS.get(mark, 0) * amount for mark, amount in changes.items())


def cosine(short: Mapping[str, float], long: Mapping[str, float]) -> float:
    shared = sum(weight * long.get(term, 0) for term, weight in short.items())
    return shared and shared / (math.hypot(*short.values()) * math.hypot(*long.values()))


def update(profile: Weights, terms: Sequence[str], action: float) -> None:
    """Adds r·o·k / (n·D) to each term."""
    ranked = rank_weights(terms)
    # r runs from 0.5 to 1. With a plain cosine, a new subject would score 0 and gain no weight.
    relevance = (1 + abs(cosine(ranked, profile))) / 2
    for term, k in ranked.items():
        profile[term] = profile.get(term, 0) + relevance * action * k / (LIST_LENGTH * SCALE)


def heaviest(weights: Weights, count: int, kept_share: float = 1) -> Weights:
    """The `count` weights furthest from zero, each multiplied by `kept_share`."""
    strongest = nlargest(count, weights, key=lambda name: abs(weights[name]))
    return {name: weights[name] * kept_share for name in strongest if weights[name]}
