"""Statistics of the articles so far, from which each new article gets its features."""

import math
import re
import struct
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shared.core.records import MAX_NAME_LENGTH, MAX_TITLE_LENGTH, category_key
from shared.models.archive import pack, unpack
from shared.models.features.analysis import analyse
from shared.models.features.features import BYTE_MAX, MAX_TERMS, Features, find_nearby
from shared.models.features.recency import RecencyFeatures, RecencyTracker
from shared.models.features.schema import SCHEMA
from shared.models.popularity.interface import Draft

VERSION = 1

# Terms are counted in hash buckets to bound memory. A collision lowers a rare term's idf a little.
BUCKETS = 2**17
# After this many articles all counts are halved, so old news fades and a count fits in 16 bits.
MAX_ARTICLES = 50_000
# A title says what the article is about, so its terms count several times.
TITLE_WEIGHT = 3
# How many of an article's top terms are used to find similar articles, and to measure bursts.
LEADING_TERMS = 14
_BURST_TERMS = 8
# Characters kept of an article's URL: enough to tell URLs apart, and to include the path's words.
_ADDRESS_LENGTH = 160

_BEFORE_HOST = re.compile(r"^\w+://(?:www\.)?")
_RECENCY = struct.Struct(f"<{len(RecencyFeatures._fields)}e")


class Context:
    """Each term's document frequency in recent articles, and what has been in the news lately."""

    def __init__(self) -> None:
        self._articles = 0
        self._frequencies = np.zeros(BUCKETS, np.uint16)
        self._recency = RecencyTracker()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "context", version=VERSION)
        context = cls()
        context._articles = int(arrays["articles"])
        context._frequencies = arrays["frequencies"]
        context._recency = RecencyTracker.from_arrays(arrays)
        return context

    def to_bytes(self) -> bytes:
        arrays = {"articles": np.array(self._articles), "frequencies": self._frequencies}
        return pack({**arrays, **self._recency.to_arrays()}, version=VERSION)

    def observe(self, drafts: Sequence[Draft]) -> list[bytes]:
        """Adds the articles in order. Returns their features, each based on earlier articles."""
        return [self._describe(draft, remember=True) for draft in drafts]

    def peek(self, draft: Draft, language: str | None = None) -> bytes:
        """The features that the draft would get if it arrived now, read in any language given."""
        return self._describe(draft, language, remember=False)

    def _describe(self, draft: Draft, language: str | None = None, *, remember: bool) -> bytes:
        analysis = analyse(draft.title, draft.text, language)
        title, running_text = analysis.title, analysis.title + analysis.text
        counted = Counter(title * (TITLE_WEIGHT - 1) + running_text)

        terms, title_terms = list(counted), len(set(title))
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.intp, len(terms))
        counts = np.minimum(np.fromiter(counted.values(), np.float64, len(terms)), BYTE_MAX)
        buckets = hashes % BUCKETS
        frequencies = np.add(self._frequencies.take(buckets), 1, dtype=np.float64)
        idfs = self._idf(frequencies)
        order = _by_importance(counts * idfs, title_terms)
        leading, watched = order[:LEADING_TERMS], order[:_BURST_TERMS]

        address = _storable(_BEFORE_HOST.sub("", (draft.url or "").lower()), _ADDRESS_LENGTH)
        source = _storable(draft.source or address.partition("/")[0], MAX_NAME_LENGTH).casefold()
        recency = self._recency.measure(
            draft.time,
            (" ".join(title), address, source),
            hashes[watched].tolist(),
            (frequencies[watched] / (self._articles + 2)).tolist(),
            remember=remember,
        )
        if remember:
            self._count(buckets)

        if len(terms) > MAX_TERMS:
            best = np.sort(order[:MAX_TERMS])
            terms = [terms[index] for index in best.tolist()]
            counts, idfs = counts[best], idfs[best]
            leading, title_terms = best.searchsorted(leading), int(best.searchsorted(title_terms))

        return Features(
            category=category_key(draft.category),
            time=draft.time,
            length=len(running_text),
            terms=terms,
            counts=counts.astype(np.uint8).tobytes(),
            rarities=idfs.tobytes(),
            nearby=find_nearby(terms, running_text),
            title=_storable(draft.title, MAX_TITLE_LENGTH),
            language=analysis.language,
            title_terms=title_terms,
            leading=leading.astype(np.uint8).tobytes(),
            source=source,
            address=address,
            moment=_RECENCY.pack(*recency),
            embedding=analysis.embedding,
            schema=SCHEMA,
        ).to_bytes()

    def _idf(self, frequencies: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Smoothed idf, scaled to 0..BYTE_MAX so that its range does not grow with the corpus."""
        highest = math.log(self._articles + 2)
        scaled: NDArray[np.float64] = (highest - np.log(frequencies)) * (BYTE_MAX / highest)
        return np.rint(scaled).astype(np.uint8)

    def _count(self, buckets: NDArray[np.intp]) -> None:
        self._frequencies[buckets] += 1
        self._articles += 1
        if self._articles >= MAX_ARTICLES:
            self._frequencies //= 2
            self._articles //= 2


def _by_importance(tf_idf: NDArray[np.float64], title_terms: int) -> NDArray[np.intp]:
    """Term indexes by descending tf-idf, with all title terms ahead of the rest."""
    tf_idf[:title_terms] += BYTE_MAX**2
    return (-tf_idf).argsort(kind="stable")


def _storable(text: str, length: int) -> str:
    """Cut to length, and without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return text[:length].encode(errors="replace").decode()
