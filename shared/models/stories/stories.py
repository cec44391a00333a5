"""Groups articles about one event, from different sources, as they arrive.

An article joins the story whose first article it most resembles, or starts a new one. It is
compared only with first articles (leaders), so a story cannot drift from one event to the next.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.records import Article
from shared.core.times import DAY, HOUR
from shared.models.archive import pack, unpack
from shared.models.categories.models import is_character_pair
from shared.models.features.features import Features
from shared.models.stories.overlaps import Overlap, overlaps
from shared.models.stories.sketches import UNIT, are_long, headline_hash, sketches

VERSION = 1

# Longest time gap from a story's first article. Over a day, since some dates have no time of day.
WINDOW = 36 * HOUR
# The cosine needed when none, one or both of the texts are long: long texts share more terms by
# chance. Chosen on a model-labelled sample.
MIN_SIMILARITY = (0.39, 0.41, 0.50)
# Taken off the cosine, since a later article on a subject is more often about a new event.
PENALTY_PER_DAY = 0.06
# Fewer shared terms may be just a name. Chinese and Japanese need more, as their bigrams overlap.
MIN_SHARED_TERMS = 4
MIN_SHARED_PAIRS = 7
MIN_SHARED_RATIO = 1 / 4  # of the smaller sketch
# A headline that its source repeats this much later is a regular column; sooner, a correction.
RECURS_AFTER = 12 * HOUR

# Articles remembered: the newest by date, enough for WINDOW at 5,000 a day, and the latest to
# arrive, so that a backlog of old articles can be grouped too.
KEEP_NEWEST = 8_000
KEEP_NEWEST_FOR = 7 * DAY
KEEP_LAST_ARRIVED = 2_000
# Articles between prunings. Counting articles, not batches, keeps results independent of batching.
FORGET_EVERY = 500


class _Memory(NamedTuple):
    """A row for each article, in order of arrival."""

    ids: NDArray[np.bytes_]
    numbers: NDArray[np.uint32]  # how many articles arrived before this one
    stories: NDArray[np.uint32]  # the number of the story's first article
    times: NDArray[np.int64]
    sources: NDArray[np.uint32]
    headlines: NDArray[np.uint32]
    long: NDArray[np.bool_]
    sketches: NDArray[np.uint32]

    @classmethod
    def of(cls, articles: Sequence[Article], features: Sequence[Features], earlier: int) -> Self:
        numbers = np.arange(earlier, earlier + len(articles), dtype=np.uint32)
        sources = [(article.source or article.feed or "").casefold() for article in articles]
        titles = [article.title for article in articles]
        return cls(
            ids=np.array([article.id for article in articles], np.bytes_),
            numbers=numbers,
            stories=numbers.copy(),
            times=np.array([article.listed_at for article in articles], np.int64),
            sources=np.array([crc32(name.encode(errors="replace")) for name in sources], np.uint32),
            headlines=np.fromiter(map(headline_hash, titles, sources), np.uint32),
            long=are_long(features),
            sketches=sketches(features, earlier),
        )


class Stories:
    def __init__(self) -> None:
        self._arrived = 0
        self._memory = _Memory.of([], [], 0)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "memory of stories", version=VERSION)
        stories = cls()
        stories._arrived = int(arrays["arrived"])
        stories._memory = _Memory(*(arrays[column] for column in _Memory._fields))
        return stories

    def to_bytes(self) -> bytes:
        return pack({"arrived": np.array(self._arrived), **self._memory._asdict()}, version=VERSION)

    def group(self, articles: Sequence[Article], features: Sequence[Features]) -> list[str]:
        """Each article's story id, which is the id of the story's first article."""
        stories: list[str] = []
        while len(stories) < len(articles):
            part = slice(len(stories), len(stories) + FORGET_EVERY - self._arrived % FORGET_EVERY)
            stories += self._group(articles[part], features[part])
            if self._arrived % FORGET_EVERY == 0:
                self._forget()
        return stories

    def _group(self, articles: Sequence[Article], features: Sequence[Features]) -> list[str]:
        first = len(self._memory.ids)
        new = _Memory.of(articles, features, self._arrived)
        columns: Iterable[tuple[NDArray[Any], NDArray[Any]]] = zip(self._memory, new, strict=True)
        self._memory = memory = _Memory._make(np.concatenate(pair) for pair in columns)
        self._arrived += len(articles)
        self._clear_recurring(first)

        leaders = []
        for row, overlap in enumerate(overlaps(memory.sketches, first), start=first):
            leader = self._find_leader(row, overlap, features[row - first])
            memory.stories[row] = memory.numbers[leader]
            leaders.append(leader)
        return [story.decode() for story in memory.ids[leaders].tolist()]

    def _clear_recurring(self, first: int) -> None:
        """Clears the sketches of regular columns, so that they are grouped with nothing."""
        memory = self._memory
        for row in range(first, len(memory.ids)):
            same = (memory.headlines[:row] == memory.headlines[row]).nonzero()[0]
            if len(same) and np.abs(memory.times[same] - memory.times[row]).max() >= RECURS_AFTER:
                memory.sketches[row] = 0

    def _find_leader(self, row: int, overlap: Overlap, features: Features) -> int:
        """The row of the first article of the story that `row` joins, or `row` if it joins none."""
        memory = self._memory
        similarities = np.bincount(overlap.rows, overlap.products)
        near = (similarities >= min(MIN_SIMILARITY) * UNIT**2).nonzero()[0]
        if not len(near):
            return row
        near = near[
            (memory.stories[near] == memory.numbers[near])
            & (np.abs(memory.times[near] - memory.times[row]) <= WINDOW)
            & (memory.sources[near] != memory.sources[row])
        ]
        for other in sorted(near.tolist(), key=similarities.__getitem__, reverse=True):
            long_texts = int(memory.long[row]) + int(memory.long[other])
            days = abs(memory.times[row] - memory.times[other]) / DAY
            similarity = similarities[other] / UNIT**2 - days * PENALTY_PER_DAY
            if similarity < MIN_SIMILARITY[long_texts]:
                continue
            smaller = min(int(np.count_nonzero(memory.sketches[at])) for at in (row, other))
            if np.count_nonzero(overlap.rows == other) < _min_shared_terms(features, smaller):
                continue
            if memory.sources[row] not in memory.sources[memory.stories == memory.numbers[other]]:
                return int(other)
        return row

    def _forget(self) -> None:
        times = self._memory.times
        newest = np.argsort(times, kind="stable")[-KEEP_NEWEST:]
        kept = np.zeros(len(times), np.bool_)
        kept[newest] = times[newest] >= times.max() - KEEP_NEWEST_FOR
        kept[-KEEP_LAST_ARRIVED:] = True
        self._memory = _Memory._make(column[kept] for column in self._memory)


def _min_shared_terms(features: Features, sketch_size: int) -> float:
    unspaced = 2 * sum(map(is_character_pair, features.terms)) > len(features.terms)
    return max(MIN_SHARED_PAIRS if unspaced else MIN_SHARED_TERMS, sketch_size * MIN_SHARED_RATIO)
