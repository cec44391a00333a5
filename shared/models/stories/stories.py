"""Groups articles about one event, from different sources, as they arrive.

An article joins the story whose articles it most resembles on average, or starts a new one. This
is single-pass clustering with average linkage: one similar member cannot pull a story off course.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.batches import grouped
from shared.core.ragged import Ragged, bounds_of
from shared.core.records import Article, stable_id
from shared.core.times import DAY, HOUR
from shared.models.archive import pack, unpack
from shared.models.categories.models import is_character_pair
from shared.models.features.features import Features
from shared.models.stories.boilerplate import phrase_hash, stock_terms, title_prefix
from shared.models.stories.overlaps import Overlap, overlaps
from shared.models.stories.sketches import (
    SKETCH_TERMS,
    UNIT,
    WEIGHT_BITS,
    heaviest_terms,
    quantised,
    term_hashes,
)
from shared.text.terms import content_terms

VERSION = 2

# Articles further apart have no similarity. Over a day, since some dates have no time of day.
WINDOW = 36 * HOUR
# Share taken off a similarity, since a later article on a subject is more often about a new event.
DECAY_PER_DAY = 0.3
# The mean similarity to a story's articles that is needed when no other article is similar.
MIN_SIMILARITY = 0.21
# A busy subject has many events, so the similarity of the nearest articles outside the story
# raises the threshold by up to this much.
CROWDING = 0.12
_RIVALS = 6
# Stories tried for each article. It bounds the work when many articles are alike.
_MAX_CANDIDATES = 5

# Fewer shared terms may be just a name. Chinese and Japanese need more, as their bigrams overlap.
MIN_SHARED_TERMS = 3
MIN_SHARED_PAIRS = 6
# Until so many articles have arrived, idf takes common words for rare, so one more term is needed.
YOUNG_UNTIL = 500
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

    story_ids: NDArray[np.bytes_]
    stories: NDArray[np.uint64]  # a hash of the story's id, which is quicker to compare
    times: NDArray[np.int64]
    sources: NDArray[np.uint32]
    feeds: NDArray[np.uint32]
    headlines: NDArray[np.uint32]
    prefixes: NDArray[np.uint32]
    sketches: NDArray[np.uint32]

    @classmethod
    def of(
        cls, articles: Sequence[Article], story_ids: Sequence[str], terms: NDArray[np.uint32]
    ) -> Self:
        sources = [(article.source or article.feed or "").casefold() for article in articles]
        feeds = [article.feed or source for article, source in zip(articles, sources, strict=True)]
        titles = [article.title for article in articles]
        return cls(
            story_ids=np.array(story_ids, np.bytes_),
            stories=np.array([int(stable_id(story)[:16], 16) for story in story_ids], np.uint64),
            times=np.array([article.listed_at for article in articles], np.int64),
            sources=np.array([crc32(name.encode(errors="replace")) for name in sources], np.uint32),
            feeds=np.array([crc32(name.encode(errors="replace")) for name in feeds], np.uint32),
            headlines=np.fromiter(map(phrase_hash, titles, sources), np.uint32),
            prefixes=np.fromiter(map(phrase_hash, map(title_prefix, titles), feeds), np.uint32),
            sketches=terms,
        )


class Stories:
    def __init__(self) -> None:
        self._arrived = 0
        self._memory = _Memory.of([], [], np.zeros((0, SKETCH_TERMS), np.uint32))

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
        story_ids: list[str] = []
        for part in self._parts(len(articles)):
            first, is_young = len(self._memory.times), self._arrived < YOUNG_UNTIL
            self._add(articles[part], features[part], [article.id for article in articles[part]])
            memory = self._memory
            for row, similar, overlap in self._with_similar(first):
                needed = _min_shared_terms(features[part.start + row - first]) + is_young
                if (member := self._find_member(row, similar, overlap, needed)) is not None:
                    memory.stories[row] = memory.stories[member]
                    memory.story_ids[row] = memory.story_ids[member]
            story_ids += [story.decode() for story in memory.story_ids[first:].tolist()]
        return story_ids

    def remember(
        self, articles: Sequence[Article], features: Sequence[Features], story_ids: Sequence[str]
    ) -> None:
        """Takes in articles that already have their stories, so that later ones can join them."""
        for part in self._parts(len(articles)):
            self._add(articles[part], features[part], story_ids[part])

    def _parts(self, count: int) -> Iterator[slice]:
        """Splits a batch where pruning is due, and prunes there once the part has been added."""
        start = 0
        while start < count:
            end = start + FORGET_EVERY - self._arrived % FORGET_EVERY
            yield slice(start, end)
            if self._arrived % FORGET_EVERY == 0:
                self._forget()
            start = end

    def _add(
        self, articles: Sequence[Article], features: Sequence[Features], story_ids: Sequence[str]
    ) -> None:
        first = len(self._memory.times)
        terms, weights = heaviest_terms(features, self._arrived)
        new = _Memory.of(articles, story_ids, terms)
        columns: Iterable[tuple[NDArray[Any], NDArray[Any]]] = zip(self._memory, new, strict=True)
        self._memory = memory = _Memory._make(np.concatenate(pair) for pair in columns)
        self._arrived += len(articles)

        # Boilerplate loses its weight but stays in the sketch, as evidence about the next article.
        weights[stock_terms(memory.sketches >> np.uint32(WEIGHT_BITS), memory.feeds, first)] = 0
        for index, row in enumerate(range(first, len(memory.times))):
            prefix = title_prefix(articles[index].title)
            if self._is_regular_column(row):
                weights[index] = 0
            elif prefix and memory.prefixes[row] in memory.prefixes[:row]:
                stock = term_hashes(content_terms(prefix, features[index].language))
                weights[index, (terms[index] == stock[:, None]).any(axis=0)] = 0
        memory.sketches[first:] |= quantised(weights, features)

    def _is_regular_column(self, row: int) -> bool:
        memory = self._memory
        same = (memory.headlines[:row] == memory.headlines[row]).nonzero()[0]
        return (
            len(same) > 0 and np.abs(memory.times[same] - memory.times[row]).max() >= RECURS_AFTER
        )

    def _with_similar(self, first: int) -> Iterator[tuple[int, dict[int, float], Overlap]]:
        """The rows from `first` on that may join a story, each with the earlier rows like it.

        Those come with their similarities, the highest first.
        """
        found, near, products = list(overlaps(self._memory.sketches, first)), [], []
        for overlap in found:
            totals = np.bincount(overlap.rows, overlap.products)
            near.append((totals >= MIN_SIMILARITY / 2 * UNIT**2).nonzero()[0])
            products.append(totals[near[-1]])
        earlier = Ragged(np.concatenate(near), bounds_of(list(map(len, near))))
        rows, times = earlier.row_numbers(), self._memory.times
        gaps = np.abs(times[earlier.values] - times[first + rows])
        similarities = (
            np.concatenate(products) / UNIT**2 * (1 - DECAY_PER_DAY * gaps / DAY) * (gaps <= WINDOW)
        )
        for at in np.flatnonzero(np.bincount(rows[similarities >= MIN_SIMILARITY])).tolist():
            own = similarities[earlier.bounds[at] : earlier.bounds[at + 1]]
            order = (-own).argsort(kind="stable")[: np.count_nonzero(own)]
            similar = zip(near[at][order].tolist(), own[order].tolist(), strict=True)
            yield first + at, dict(similar), found[at]

    def _find_member(
        self, row: int, similar: dict[int, float], overlap: Overlap, shared_terms: int
    ) -> int | None:
        """The row of an article in the story that `row` joins, if it joins any."""
        memory = self._memory
        stories = grouped(zip(memory.stories[list(similar)].tolist(), similar, strict=True))
        best, best_margin = None, 0.0
        for story, inside in islice(stories.items(), _MAX_CANDIDATES):
            total, nearest = sum(map(similar.__getitem__, inside)), inside[0]
            if similar[nearest] < MIN_SIMILARITY:
                break
            rivals = filterfalse(set(inside).__contains__, similar)
            threshold = _threshold(map(similar.__getitem__, rivals))
            if total / len(inside) - threshold <= best_margin:
                continue  # counting its other members could only lower the mean
            sources = memory.sources[:row][memory.stories[:row] == story].tolist()
            margin = total / len(sources) - threshold
            if margin <= best_margin or int(memory.sources[row]) in sources:
                continue
            if np.count_nonzero(overlap.products[overlap.rows == nearest]) >= shared_terms:
                best, best_margin = nearest, margin
        return best

    def _forget(self) -> None:
        times = self._memory.times
        newest = np.argsort(times, kind="stable")[-KEEP_NEWEST:]
        kept = np.zeros(len(times), np.bool_)
        kept[newest] = times[newest] >= times.max() - KEEP_NEWEST_FOR
        kept[-KEEP_LAST_ARRIVED:] = True
        self._memory = _Memory._make(column[kept] for column in self._memory)


def _threshold(rivals: Iterable[float]) -> float:
    """The mean similarity needed, given those of the articles outside the story, highest first."""
    crowded = sum(min(rival / MIN_SIMILARITY, 1) for rival in islice(rivals, _RIVALS)) / _RIVALS
    return MIN_SIMILARITY + CROWDING * crowded


def _min_shared_terms(features: Features) -> int:
    if "".join(features.terms).isascii():
        return MIN_SHARED_TERMS
    unspaced = 2 * sum(map(is_character_pair, features.terms)) > len(features.terms)
    return MIN_SHARED_PAIRS if unspaced else MIN_SHARED_TERMS
