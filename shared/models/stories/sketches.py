"""An article's sketch: its highest-weighted terms as a unit vector, in under 100 bytes."""

from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.models.features.features import BYTE_MAX, MAX_TERMS, Features
from shared.text.terms import terms
from shared.text.words import words

# Terms per sketch. 16 separated events measurably worse, and 32 hardly better.
SKETCH_TERMS = 24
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

# Date words get no weight: articles of one day share them, whatever their subject.
_DATES = " ".join(
    [
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "jan feb mar apr jun jul aug sep sept oct nov dec 1st 2nd 3rd 21st 22nd 23rd 31st",
        *(f"{day} {day:02} {day}th" for day in range(1, 32)),
        *map(str, range(2000, 2100)),
    ]
)
_DATE_WORDS = frozenset(words(_DATES))


def _hashes(texts: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter(map(crc32, map(str.encode, texts)), np.uint32)


_DATE_HASHES = np.sort(_hashes(terms(_DATES, "english")))


def sketches(articles: Sequence[Features], earlier: int) -> NDArray[np.uint32]:
    """One sketch per article, in arrival order. `earlier` is how many articles came before."""
    sizes = np.array([len(article.terms) for article in articles])
    filled = np.arange(MAX_TERMS) < sizes[:, None]
    hashes = np.zeros(filled.shape, np.uint32)
    counts, idfs = np.zeros((2, *filled.shape))
    hashes[filled] = _hashes(chain.from_iterable(article.terms for article in articles))
    counts[filled] = np.frombuffer(b"".join(article.counts for article in articles), np.uint8)
    idfs[filled] = np.frombuffer(b"".join(article.rarities for article in articles), np.uint8)

    long = are_long(articles)
    counts[long] = np.sqrt(counts[long]) * _POSITION_BOOST
    seen = earlier + np.arange(len(articles))[:, None]
    idf_caps = np.maximum(1 - np.log(_FEW_ARTICLES + 1) / np.log(seen + 2), _MIN_IDF_CAP)
    tf_idf = counts * np.minimum(idfs / BYTE_MAX, idf_caps)
    tf_idf[_DATE_HASHES.take(_DATE_HASHES.searchsorted(hashes), mode="clip") == hashes] = 0

    best = np.argsort(-tf_idf, kind="stable")[:, :SKETCH_TERMS]
    tf_idf, hashes = np.take_along_axis(tf_idf, best, 1), np.take_along_axis(hashes, best, 1)
    # The square root gives unit length, and stops one often-repeated name from dominating.
    shares = tf_idf / np.maximum(tf_idf.sum(axis=1, keepdims=True), 1e-9)
    weights = np.rint(np.sqrt(shares) * UNIT).astype(np.uint32)
    return np.where(weights > 0, hashes << WEIGHT_BITS | weights, 0)


def are_long(articles: Sequence[Features]) -> NDArray[np.bool_]:
    return np.array([article.length >= _LONG_TEXT for article in articles], np.bool_)


def headline_hash(title: str, source: str) -> int:
    """Hashes source and title without date words, so that a daily column always hashes alike."""
    undated = filterfalse(_DATE_WORDS.__contains__, words(title))
    return crc32(" ".join([source, *undated]).encode(errors="replace"))
