"""A reader's vector of terms, and the two-stage filter's rule for updating it."""

import math
from collections.abc import Mapping, Sequence
from heapq import nlargest

from shared.models.reader.events import KEY_TERMS, Mark

# The paper's o, for which it gives no values. An open is a weak sign, and a vote a sure one.
ACTION_WEIGHTS = {
    Mark.OPENED: 1.0,
    Mark.LIKED: 3.0,
    Mark.BOOKMARKED: 3.0,
    Mark.SHARED: 3.0,
    Mark.DISLIKED: -4.0,
    Mark.HIDDEN: -2.0,
}
# The paper's n: events do not say which list they came from, so it is a default page.
LIST_LENGTH = 20
# The paper's D. With it, opening an article adds at most 1 to a term.
CONSTANT = 1 / LIST_LENGTH

Weights = dict[str, float]


def rank_weights(terms: Sequence[str]) -> Weights:
    """The paper's k: from 1 for the first term to a half after KEY_TERMS of them."""
    return {term: KEY_TERMS / (KEY_TERMS + rank) for rank, term in enumerate(terms)}


def action_weight(changes: Mapping[Mark, int]) -> float:
    return sum(ACTION_WEIGHTS.get(mark, 0) * amount for mark, amount in changes.items())


def cosine(short: Mapping[str, float], long: Mapping[str, float]) -> float:
    shared = sum(weight * long.get(term, 0) for term, weight in short.items())
    return shared and shared / (math.hypot(*short.values()) * math.hypot(*long.values()))


def update(profile: Weights, terms: Sequence[str], action: float) -> None:
    """Adds r·o·k / (n·D) to each term."""
    ranked = rank_weights(terms)
    # From a half to 1, as a bare cosine would let no new subject in.
    relevance = (1 + abs(cosine(ranked, profile))) / 2
    for term, k in ranked.items():
        profile[term] = profile.get(term, 0) + relevance * action * k / (LIST_LENGTH * CONSTANT)


def heaviest(weights: Weights, count: int, kept_share: float = 1) -> Weights:
    strongest = nlargest(count, weights, key=lambda name: abs(weights[name]))
    return {name: weights[name] * kept_share for name in strongest if weights[name]}
