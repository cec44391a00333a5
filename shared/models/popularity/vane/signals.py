"""The few dozen signals that a prediction blends: their columns, and their prior coefficients."""

from collections.abc import Sequence

import numpy as np

from shared.models.features.features import Features
from shared.models.features.recency import RecencyFeatures
from shared.models.popularity.vane import neighbours
from shared.models.popularity.vane.hashed_features import Kind
from shared.models.sparse import Floats

_KINDS, _RECENCY = len(Kind), len(RecencyFeatures._fields)
_SIZES = (_KINDS, _KINDS, _KINDS, 1, neighbours.SIGNALS, 2, _RECENCY, 1)
COUNT = sum(_SIZES)
WEIGHTS, MEANS, TRENDS, OWN, NEIGHBOURS, EMBEDDING, RECENCY, CONSTANT = np.split(
    np.arange(COUNT), np.cumsum(_SIZES)[:-1]
)

# Input scaling for the ridge regression: a larger scale regularises that coefficient less.
SCALES = np.ones(COUNT)
SCALES[WEIGHTS], SCALES[OWN], SCALES[MEANS], SCALES[NEIGHBOURS] = 4, 4, 2, 2
SCALES[EMBEDDING] = 3

PRIOR = np.zeros(COUNT)
PRIOR[WEIGHTS] = PRIOR[OWN] = 1
PRIOR[TRENDS[[Kind.TITLE_TERM, Kind.TEXT_TERM, Kind.SOURCE]]] = 0.15
PRIOR[NEIGHBOURS[1]] = 0.2


def recency_features(articles: Sequence[Features]) -> Floats:
    packed = b"".join(article.moment for article in articles)
    return np.frombuffer(packed, "<f2").reshape(len(articles), -1).astype(np.float64)
