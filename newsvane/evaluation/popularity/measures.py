"""How well the scores of one block of articles match their votes."""

import numpy as np

from newsvane.evaluation.gain import TOP, ndcg
from shared.models.popularity.metrics import spearman
from shared.models.sparse import Floats

MEASURES = {
    "spearman": "Spearman",
    "ndcg": f"nDCG@{TOP}",
    "lift": "Lift",
    "discordance": "Discordance",
}


def measure(scores: Floats, votes: Floats) -> dict[str, float]:
    """Each measure that the block's votes define. Tied scores count as if in random order."""
    found = {"discordance": discordance(scores, votes)}
    if np.ptp(votes):
        found["spearman"] = spearman(scores, votes) or 0.0
    if (gains := np.maximum(votes, 0)).any():
        top = _in_order(gains, scores)[:TOP]
        found["ndcg"] = ndcg(top.tolist(), gains.tolist())
        found["lift"] = float(top.mean() / gains.mean())
    return found


def discordance(scores: Floats, votes: Floats) -> float:
    """Bhamidipati and Pal's measure, as in Spiliopoulos, with both sides scaled from 0 to 1."""

    def integrated_gaps(values: Floats) -> Floats:
        gaps = np.subtract.outer(values, values) / (np.ptp(values) or 1)
        integrated: Floats = gaps - gaps * np.abs(gaps) / 2
        return integrated

    return float(np.abs(integrated_gaps(scores) - integrated_gaps(votes)).sum() / 2)


def _in_order(gains: Floats, scores: Floats) -> Floats:
    """The gains from the highest score down. Tied scores share their mean gain."""
    _, groups, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return np.repeat(np.bincount(groups, gains) / sizes, sizes)
