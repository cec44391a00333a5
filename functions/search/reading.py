"""Looks terms up across all of the index's segments, through an LRU cache of unpacked blocks."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from functions.search.catalogue import Catalogue
from functions.search.documents import hashed
from functions.search.manifest import CATALOGUE, Address, IndexStore, Manifest
from functions.search.postings import Integers, Mask, Postings, block_of, bounds_of, ranges, unpack
from shared.core.batches import grouped
from shared.text.terms import stem

# A tenth of the API function's memory.
_CACHE_BYTES = 100 * 1024 * 1024
# What Python and numpy add to a block's arrays.
_BLOCK_OVERHEAD_BYTES = 1200
# Bits for the position in a location: twice the 16 needed, so no match spans two articles.
POSITION_BITS = 32

_Stems = dict[str, list[str]]  # a word's stems, each with the languages that give it
_EMPTY: Integers = np.zeros(0, np.uint16)


class Occurrences(NamedTuple):
    """The current articles that have a word, a phrase or a tag, in order of row."""

    rows: Integers
    counts: Integers
    in_title: Integers
    starts: Integers = _EMPTY  # each article's offset into `gaps`
    gaps: Integers = _EMPTY  # word positions, delta-encoded within each article

    def only(self, chosen: Mask | Integers) -> "Occurrences":
        return Occurrences._make([*(column[chosen] for column in self[:-1]), self.gaps])

    def locations(self, rows: Integers) -> Integers:
        """Each occurrence in the sorted `rows`, as row << POSITION_BITS | position, ascending."""
        if not len(self.rows):
            return self.rows
        at = self.rows.searchsorted(rows)
        at = at[self.rows.take(at, mode="clip") == rows]
        counts = self.counts[at]
        sums = bounds_of(self.gaps.take(ranges(self.starts[at], counts)))
        origins = (self.rows[at] << POSITION_BITS) - sums[bounds_of(counts)[:-1]]
        locations: Integers = sums[1:] + origins.repeat(counts)
        return locations


class View:
    """The articles of one manifest, as they were at its own generation or an earlier one."""

    def __init__(self, manifest: Manifest, catalogue: Catalogue, generation: int) -> None:
        self.manifest = manifest
        self.catalogue = catalogue
        self.generation = generation
        self.current = catalogue.latest(generation) & catalogue.present
        self.size = int(self.current.sum())
        self.first_rows = bounds_of([segment.articles for segment in manifest.segments])[:-1]
        mean = catalogue.words[self.current].sum() / max(self.size, 1)
        self.relative_lengths = np.maximum(catalogue.words, 1) / max(mean, 1)

    @cached_property
    def languages(self) -> tuple[list[str], Integers]:
        """The sorted language names, and each row's language as an index into that list."""
        names = sorted(self.manifest.languages)
        return names, np.array(names, "S").searchsorted(self.catalogue.languages).astype(np.uint8)


class IndexReader:
    """Reads and caches blocks. Keep one per process: segments are immutable, so never stale."""

    def __init__(self, stored: IndexStore) -> None:
        self.stored = stored
        self._lock = threading.Lock()
        self._blocks: OrderedDict[Address, Postings] = OrderedDict()
        self._cached_bytes = 0
        self._view = View(Manifest(), Catalogue.joined([]), 0)

    def look_up(
        self, manifest: Manifest, generation: int, words: Collection[str], tags: Collection[str]
    ) -> tuple[View, dict[str, Occurrences]]:
        """Where each word and tag occurs. Uncached blocks are fetched in one round trip."""
        stems = {word: _stems(word, manifest.languages) for word in words}
        terms = chain(tags, *stems.values())
        hashes = {term: int.from_bytes(hashed(term), "little") for term in terms}
        addresses = {
            term: [(segment.name, block_of(key, segment.blocks)) for segment in manifest.segments]
            for term, key in hashes.items()
        }
        view, blocks = self._fetch(manifest, set().union(*addresses.values()))
        if generation != view.generation:
            view = View(manifest, view.catalogue, generation)
        by_term = {
            term: _gather(view, key, [blocks[address] for address in addresses[term]])
            for term, key in hashes.items()
        }
        found = {word: _in_own_language(view, stems[word], by_term) for word in words}
        return view, found | {tag: by_term[tag] for tag in tags}

    def _fetch(
        self, manifest: Manifest, wanted: set[Address]
    ) -> tuple[View, dict[Address, Postings]]:
        with self._lock:
            view = self._view
            blocks = {address: self._blocks[address] for address in wanted & self._blocks.keys()}
            for address in blocks:
                self._blocks.move_to_end(address)
        missing = [address for address in wanted if address not in blocks]
        is_new = manifest != view.manifest
        names = [segment.name for segment in manifest.segments] if is_new else []
        catalogues = _catalogues(view) if is_new else {}
        unseen = [name for name in names if name not in catalogues]
        stored = self.stored.read(manifest.segments, [*missing, *product(unseen, [CATALOGUE])])
        if is_new:
            catalogues |= {name: Catalogue.unpack(stored[name, CATALOGUE]) for name in unseen}
            catalogue = Catalogue.joined([catalogues[name] for name in names])
            view = self._view = View(manifest, catalogue, manifest.generation)
        fetched = {address: unpack(stored[address]) for address in missing}
        self._cache(fetched)
        return view, blocks | fetched

    def _cache(self, blocks: dict[Address, Postings]) -> None:
        with self._lock:
            for address in blocks.keys() - self._blocks.keys():
                self._blocks[address] = blocks[address]
                self._cached_bytes += _size(blocks[address])
            while self._cached_bytes > _CACHE_BYTES:
                self._cached_bytes -= _size(self._blocks.popitem(last=False)[1])


def _stems(word: str, languages: Iterable[str]) -> _Stems:
    """The word's stem in each indexed language, as a query is too short to detect its own."""
    return grouped((stem(word, language), language) for language in languages) or {word: []}


def _size(block: Postings) -> int:
    return sum([column.nbytes for column in block]) + _BLOCK_OVERHEAD_BYTES


def _catalogues(view: View) -> dict[str, Catalogue]:
    return {
        segment.name: view.catalogue.only(slice(first, first + segment.articles))
        for segment, first in zip(view.manifest.segments, view.first_rows, strict=True)
    }


def _gather(view: View, term: int, blocks: Sequence[Postings]) -> Occurrences:
    pieces, sizes = [(_EMPTY,) * 4], []
    for terms, bounds, rows, counts, in_title, gap_bounds, gaps in blocks:
        at = int(terms.searchsorted(term))
        if at < len(terms) and terms[at] == term:
            first, last = bounds[at : at + 2].tolist()
            span = slice(first, last)
            own_gaps = gaps[gap_bounds[at] : gap_bounds[at + 1]]
            pieces.append((rows[span], counts[span], in_title[span], own_gaps))
            sizes.append(last - first)
        else:
            sizes.append(0)
    rows, counts, in_title, gaps = map(np.concatenate, zip(*pieces, strict=True))
    rows = view.first_rows.repeat(sizes) + rows
    found = Occurrences(rows, counts, in_title, bounds_of(counts)[:-1], gaps)
    return found if view.size == len(view.current) else found.only(view.current[rows])


def _in_own_language(view: View, stems: _Stems, by_term: dict[str, Occurrences]) -> Occurrences:
    """A word's occurrences, matching each article only on the stem for that article's language."""
    if len(stems) == 1:
        return by_term[next(iter(stems))]
    names, of_row = view.languages
    parts, first_gap = [], 0
    for term, languages in stems.items():
        found = by_term[term]
        gives_it = np.array([name in languages for name in names])
        part = found.only(gives_it[of_row[found.rows]])
        parts.append(part._replace(starts=part.starts + first_gap))
        first_gap += len(part.gaps)
    whole = Occurrences._make(map(np.concatenate, zip(*parts, strict=True)))
    return whole.only(whole.rows.argsort(kind="stable"))
