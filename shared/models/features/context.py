"""Statistics of the articles so far, from which each new article gets its features."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.batches import batched
from shared.core.ragged import Ragged
from shared.core.records import MAX_NAME_LENGTH, MAX_TITLE_LENGTH, category_key
from shared.models.archive import pack, unpack
from shared.models.features.analysis import Analysis, checksum
from shared.models.features.bags import Bags
from shared.models.features.features import BYTE_MAX, Features
from shared.models.features.recency import RecencyTracker
from shared.models.features.schema import SCHEMA
from shared.models.popularity.interface import Draft
from shared.models.sparse import Floats

VERSION = 1

# Terms are counted in hash buckets to bound memory. A collision lowers a rare term's idf a little.
BUCKETS = 2**17
# After this many articles all counts are halved, so old news fades and a count fits in 16 bits.
MAX_ARTICLES = 50_000
# How many of an article's top terms are used to measure bursts.
_BURST_TERMS = 8
# Characters kept of an article's URL: enough to tell URLs apart, and to include the path's words.
_ADDRESS_LENGTH = 160
# Articles described at once: enough to share their words, and few enough for the processor's cache.
_BATCH = 500

_BEFORE_HOST = re.compile(r"^\w+://(?:www\.)?")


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
        batches = (self._describe(batch, remember=True) for batch in batched(drafts, _BATCH))
        return list(chain.from_iterable(batches))

    def peek(self, draft: Draft, language: str | None = None) -> bytes:
        """The features that the draft would get if it arrived now, read in any language given."""
        return self._describe([draft], language, remember=False)[0]

    def _describe(
        self, drafts: Sequence[Draft], language: str | None = None, *, remember: bool
    ) -> list[bytes]:
        analysis = Analysis([(draft.title, draft.text) for draft in drafts], language)
        terms = analysis.terms()
        bags = Bags(terms)
        hashes = np.fromiter(map(crc32, map(str.encode, terms.names)), np.intp)[bags.entries.values]
        frequencies, totals = self._look_up(Ragged(hashes % BUCKETS, bags.entries.bounds), remember)
        idfs = _idf(frequencies, totals)
        ranked = bags.ranked(idfs)

        origins, watched = list(map(_address_and_source, drafts)), ranked.first(_BURST_TERMS)
        moments = self._recency.measure(
            [draft.time for draft in drafts],
            [(title, *origin) for title, origin in zip(terms.titles(), origins, strict=True)],
            Ragged(hashes[watched.values], watched.bounds),
            frequencies[watched.values] / totals[watched.values],
            remember=remember,
        )
        embeddings, of_terms = analysis.embeddings(), bags.chosen(idfs, ranked)
        return [
            Features(
                category=category_key(draft.category),
                time=draft.time,
                title=_storable(draft.title, MAX_TITLE_LENGTH),
                language=analysis.languages[row],
                address=origins[row][0],
                source=origins[row][1],
                moment=moments[row].tobytes(),
                embedding=embeddings[row],
                schema=SCHEMA,
                checksum=checksum(draft.title, draft.text),
                **chosen._asdict(),
            ).to_bytes()
            for row, (draft, chosen) in enumerate(zip(drafts, of_terms, strict=True))
        ]

    def _look_up(self, buckets: Ragged, remember: bool) -> tuple[Floats, Floats]:
        """For each term, the smoothed counts of earlier articles: those that had it, and all."""
        frequencies, totals = [], []
        for row in buckets.rows():
            frequencies.append(found := self._frequencies.take(row))
            totals.append(self._articles)
            if remember:
                self._frequencies[row] = found + 1
                self._articles += 1
                if self._articles >= MAX_ARTICLES:
                    self._frequencies //= 2
                    self._articles //= 2
        having = np.concatenate(frequencies, dtype=np.float64)
        return having + 1, np.array(totals, np.float64).repeat(buckets.sizes()) + 2


def _idf(frequencies: Floats, totals: Floats) -> NDArray[np.uint8]:
    """Scaled to 0..BYTE_MAX, so that its range does not grow with the corpus."""
    highest = np.log(totals)
    scaled: Floats = (highest - np.log(frequencies)) * (BYTE_MAX / highest)
    return np.rint(scaled).astype(np.uint8)


def _address_and_source(draft: Draft) -> tuple[str, str]:
    address = _storable(_BEFORE_HOST.sub("", (draft.url or "").lower()), _ADDRESS_LENGTH)
    return address, _storable(draft.source or address.partition("/")[0], MAX_NAME_LENGTH).casefold()


def _storable(text: str, length: int) -> str:
    """Cut to length, and without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return text[:length].encode(errors="replace").decode()
