"""An article's sketch: its highest-weighted terms as a vector of 128 bytes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.models.features.features import BYTE_MAX, MAX_TERMS, Features
from shared.models.sparse import Floats
from shared.models.stories.boilerplate import IGNORED_TERMS

SKETCH_TERMS = 32
# A sketch's 32-bit cell holds a term's hash, with its weight in these low bits. 0 is empty.
WEIGHT_BITS = 8
UNIT = 2**WEIGHT_BITS - 1

# A long text reports its event first, and then background that other events share. So its
# first term counts 11 times as much, and the boost fades over about 20 terms.
_LONG_TEXT = 100  # terms
_POSITION_BOOST = 1 + 10 * np.exp(-np.arange(MAX_TERMS) / 8)

# Floor on document frequency for idf: a term in fewer articles may come from a single story.
_FEW_ARTICLES = 4
_MIN_IDF_CAP = 0.1
_IDF_EXPONENT = 0.75

# A sketch's squared length, by the article's length in terms. A cosine is weaker evidence between
# headlines, where one name makes most of it, and between long texts, which share their background.
_LENGTHS, _RELIABILITIES = (8, 25, 60, 150), (0.72, 0.92, 1, 0.78)


def heaviest_terms(articles: Sequence[Features], earlier: int) -> tuple[NDArray[np.uint32], Floats]:
    """Each article's top terms, hashed, and their weights. `earlier` articles came before."""
    sizes = np.array([len(article.terms) for article in articles])
    filled = np.arange(MAX_TERMS) < sizes[:, None]
    hashes = np.zeros(filled.shape, np.uint32)
    counts, idfs = np.zeros((2, *filled.shape))
    hashes[filled] = term_hashes(chain.from_iterable(article.terms for article in articles))
    counts[filled] = np.frombuffer(b"".join(article.counts for article in articles), np.uint8)
    idfs[filled] = np.frombuffer(b"".join(article.rarities for article in articles), np.uint8)

    long = np.array([article.length >= _LONG_TEXT for article in articles], np.bool_)
    counts[long] = np.sqrt(counts[long]) * _POSITION_BOOST
    seen = earlier + np.arange(len(articles))[:, None]
    idf_caps = np.maximum(1 - np.log(_FEW_ARTICLES + 1) / np.log(seen + 2), _MIN_IDF_CAP)
    # The square root stops one often-repeated name from dominating.
    weights = np.sqrt(counts) * np.minimum(idfs / BYTE_MAX, idf_caps) ** _IDF_EXPONENT
    weights[_IGNORED.take(_IGNORED.searchsorted(hashes), mode="clip") == hashes] = 0

    best = np.argsort(-weights, kind="stable")[:, :SKETCH_TERMS]
    return np.take_along_axis(hashes, best, 1), np.take_along_axis(weights, best, 1)


def quantised(weights: Floats, articles: Sequence[Features]) -> NDArray[np.uint32]:
    """The weights as a sketch's cells hold them."""
    reliabilities = np.interp([article.length for article in articles], _LENGTHS, _RELIABILITIES)
    scales = np.sqrt(reliabilities / np.maximum(np.square(weights).sum(axis=1), 1e-9))
    scaled: Floats = weights * scales[:, None] * UNIT
    return np.rint(scaled).astype(np.uint32)


def term_hashes(terms: Iterable[str]) -> NDArray[np.uint32]:
    """The terms as a sketch's cells, with no weight."""
    return np.fromiter(map(crc32, map(str.encode, terms)), np.uint32) << np.uint32(WEIGHT_BITS)


_IGNORED = np.sort(term_hashes(IGNORED_TERMS))
