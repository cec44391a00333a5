"""An article's sketch: its weightiest terms as a unit vector, in under 100 bytes."""

from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.models.features.features import BYTE_MAX, MAX_TERMS, Features
from shared.text.terms import terms
from shared.text.words import words

# With 16, telling one event from two was measurably worse; with 32, hardly better.
SKETCH_TERMS = 24
# A cell of a sketch is a term's hash, then its weight in this many bits. An empty one is 0.
WEIGHT_BITS = 8
UNIT = 2**WEIGHT_BITS - 1

# A long text tells the event first, and then a background that it shares with other events.
# So its first term counts 11 times, and the advantage fades over some 20 terms.
_LONG_TEXT = 100  # terms
_BY_PLACE = 1 + 10 * np.exp(-np.arange(MAX_TERMS) / 8)

# A term that so few articles have used is as good as new, for they may be this very story.
_FEW_ARTICLES = 4
_LOWEST_CEILING = 0.1

# Articles of one day share its date, whatever they are about.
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
    """A row for each of the articles, which arrived in order after so many earlier ones."""
    sizes = np.array([len(article.terms) for article in articles])
    filled = np.arange(MAX_TERMS) < sizes[:, None]
    hashes = np.zeros(filled.shape, np.uint32)
    counts, rarities = np.zeros((2, *filled.shape))
    hashes[filled] = _hashes(chain.from_iterable(article.terms for article in articles))
    counts[filled] = np.frombuffer(b"".join(article.counts for article in articles), np.uint8)
    rarities[filled] = np.frombuffer(b"".join(article.rarities for article in articles), np.uint8)

    long = are_long(articles)
    counts[long] = np.sqrt(counts[long]) * _BY_PLACE
    seen = earlier + np.arange(len(articles))[:, None]
    ceilings = np.maximum(1 - np.log(_FEW_ARTICLES + 1) / np.log(seen + 2), _LOWEST_CEILING)
    tf_idf = counts * np.minimum(rarities / BYTE_MAX, ceilings)
    tf_idf[_DATE_HASHES.take(_DATE_HASHES.searchsorted(hashes), mode="clip") == hashes] = 0

    best = np.argsort(-tf_idf, kind="stable")[:, :SKETCH_TERMS]
    tf_idf, hashes = np.take_along_axis(tf_idf, best, 1), np.take_along_axis(hashes, best, 1)
    # The root keeps one much-repeated name from making two articles alike.
    shares = tf_idf / np.maximum(tf_idf.sum(axis=1, keepdims=True), 1e-9)
    weights = np.rint(np.sqrt(shares) * UNIT).astype(np.uint32)
    return np.where(weights > 0, hashes << WEIGHT_BITS | weights, 0)


def are_long(articles: Sequence[Features]) -> NDArray[np.bool_]:
    return np.array([article.length >= _LONG_TEXT for article in articles], np.bool_)


def headline_hash(title: str, source: str) -> int:
    """The same for each day's issue of a source's column, whatever date its title gives."""
    undated = filterfalse(_DATE_WORDS.__contains__, words(title))
    return crc32(" ".join([source, *undated]).encode(errors="replace"))
