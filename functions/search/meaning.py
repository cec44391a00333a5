"""Reranks a query's best matches by their embeddings."""

from collections.abc import Sequence

import numpy as np

from functions.search.formulas import Scores
from shared.models.features.embedding import Embeddings, embed, unit_rows, unpack_embeddings

# The share of the ranking that nearness to the query has, once both measures are standardised.
WEIGHT = 0.35
# Floors on the deviations, so that near ties are not blown up: of cosines, and of scores' mean.
_MIN_COSINE_DEVIATION = 0.02
_MIN_SCORE_DEVIATION = 0.02
# How much of the gap to a better match its exact copy closes.
_PULL = 0.95


def gains(text: str, embeddings: Sequence[bytes], scores: Scores) -> Scores:
    """What to add to each match's score, never below zero."""
    known = np.array([bool(embedding) for embedding in embeddings])
    if known.sum() < 2:
        return np.zeros(len(scores))
    vectors = unpack_embeddings(embeddings)[known]
    cosines = vectors @ embed(text)
    nearness = (cosines - cosines.min()) / max(cosines.std(), _MIN_COSINE_DEVIATION)
    deviation = max(scores.std(), _MIN_SCORE_DEVIATION * scores.mean())
    gained = WEIGHT / (1 - WEIGHT) * deviation * nearness
    gained += _pull_of_better(vectors, scores[known] + gained)
    # An article in another language has no embedding, and must not lose by that.
    result = np.full(len(scores), gained.mean(), np.float64)
    result[known] = gained
    return result


def _pull_of_better(vectors: Embeddings, scores: Scores) -> Scores:
    """Draws each match towards a better one that it resembles, but never past it.

    Articles that are alike tend to answer the same queries (Jardine and van Rijsbergen 1971).
    All the matches share the query's subject, so likeness is measured from their mean.
    """
    centred = unit_rows(vectors - vectors.mean(axis=0))
    gaps = np.maximum(scores - scores[:, np.newaxis], 0)
    pulls: Scores = _PULL * ((centred @ centred.T) * gaps).max(axis=1)
    return pulls
