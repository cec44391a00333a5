"""What score remembers of the articles so far, and the features it gives each new one."""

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
from shared.models.features.features import BYTE_MAX, MAX_TERMS, Features, find_nearby, opening
from shared.models.features.recency import RecencyFeatures, RecencyTracker
from shared.models.popularity.display import language_of
from shared.models.popularity.interface import Draft
from shared.text.terms import content_terms

VERSION = 1

# Terms are counted by hash, so the size is fixed. A collision makes a rare term a little less so.
BUCKETS = 2**17
# All counts are halved here: old news fades, and a count fits in 16 bits.
MAX_ARTICLES = 50_000
# A title says what the article is about, so its terms count several times.
TITLE_WEIGHT = 3
# The terms by which articles are compared, and those of them that are watched for bursts.
LEADING_TERMS = 14
_PULSE_TERMS = 8
# Enough to tell links apart, and to hold their words.
_ADDRESS_LENGTH = 160

_BEFORE_HOST = re.compile(r"^\w+://(?:www\.)?")
_MOMENT = struct.Struct(f"<{len(RecencyFeatures._fields)}e")


class Context:
    """In how many recent articles each term occurred, and what has been in the news lately."""

    def __init__(self) -> None:
        self._articles = 0
        self._frequencies = np.zeros(BUCKETS, np.uint16)
        self._pulse = RecencyTracker()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "context", version=VERSION)
        context = cls()
        context._articles = int(arrays["articles"])
        context._frequencies = arrays["frequencies"]
        context._pulse = RecencyTracker.from_arrays(arrays)
        return context

    def to_bytes(self) -> bytes:
        arrays = {"articles": np.array(self._articles), "frequencies": self._frequencies}
        return pack({**arrays, **self._pulse.to_arrays()}, version=VERSION)

    def observe(self, drafts: Sequence[Draft]) -> list[bytes]:
        """Each article's features, given the articles before it."""
        return [self._describe(draft, remember=True) for draft in drafts]

    def peek(self, draft: Draft) -> bytes:
        """The features that the draft would get if it arrived now."""
        return self._describe(draft, remember=False)

    def _describe(self, draft: Draft, *, remember: bool) -> bytes:
        language = language_of(draft)
        title = content_terms(draft.title, language)
        running_text = title + content_terms(opening(draft.text), language)
        counted = Counter(title * (TITLE_WEIGHT - 1) + running_text)

        terms, title_terms = list(counted), len(set(title))
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.intp, len(terms))
        counts = np.minimum(np.fromiter(counted.values(), np.float64, len(terms)), BYTE_MAX)
        buckets = hashes % BUCKETS
        frequencies = np.add(self._frequencies.take(buckets), 1, dtype=np.float64)
        rarities = self._rarities(frequencies)
        order = _by_importance(counts * rarities, title_terms)
        leading, watched = order[:LEADING_TERMS], order[:_PULSE_TERMS]

        address = _address(draft.url)
        source = _storable(draft.source or address.partition("/")[0], MAX_NAME_LENGTH).casefold()
        moment = self._pulse.take(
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
            counts, rarities = counts[best], rarities[best]
            leading, title_terms = best.searchsorted(leading), int(best.searchsorted(title_terms))

        return Features(
            category=category_key(draft.category),
            time=draft.time,
            length=len(running_text),
            terms=terms,
            counts=counts.astype(np.uint8).tobytes(),
            rarities=rarities.tobytes(),
            nearby=find_nearby(terms, running_text),
            title=_storable(draft.title, MAX_TITLE_LENGTH),
            language=language,
            title_terms=title_terms,
            leading=leading.astype(np.uint8).tobytes(),
            source=source,
            address=address,
            moment=_MOMENT.pack(*moment),
        ).to_bytes()

    def _rarities(self, frequencies: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Smoothed idf as a share of the highest possible, so its scale outlasts the count."""
        highest = math.log(self._articles + 2)
        idf = highest - np.log(frequencies)
        rarities: NDArray[np.uint8] = np.rint(idf * (BYTE_MAX / highest)).astype(np.uint8)
        return rarities

    def _count(self, buckets: NDArray[np.intp]) -> None:
        self._frequencies[buckets] += 1
        self._articles += 1
        if self._articles >= MAX_ARTICLES:
            self._frequencies //= 2
            self._articles //= 2


def _by_importance(tf_idf: NDArray[np.float64], title_terms: int) -> NDArray[np.intp]:
    """The title's terms come first, however long the text is."""
    tf_idf[:title_terms] += BYTE_MAX**2
    return (-tf_idf).argsort(kind="stable")


def _address(url: str | None) -> str:
    return _storable(_BEFORE_HOST.sub("", (url or "").lower()), _ADDRESS_LENGTH)


def _storable(text: str, length: int) -> str:
    """Cut, and without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return text[:length].encode(errors="replace").decode()
