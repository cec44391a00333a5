"""Looks terms and rows up across the whole index, through an LRU cache of unpacked blocks."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from functions.search import digests, pages, postings
from functions.search.catalogue import Catalogue
from functions.search.digests import Impacts, term_in
from functions.search.documents import hashed
from functions.search.manifest import CATALOGUE, Address, Archive, IndexStore, Manifest, Segment
from functions.search.pages import Row
from functions.search.postings import Postings, block_of
from functions.search.unindexed import Overlaid
from functions.search.view import EMPTY, Digested, Found, Occurrences, View
from shared.core.batches import grouped
from shared.core.ragged import Integers, bounds_of
from shared.text.terms import stem

# A tenth of the API function's memory.
_CACHE_BYTES = 100 * 1024 * 1024
# What Python adds to each of a block's arrays, or what a page's row takes.
_OBJECT_BYTES = 200

_Stems = dict[str, list[str]]  # a word's stems, each with the languages that give it
_Unpack = Callable[[bytes], Any]
_Blocks = Mapping[Address, Any]  # each as its _Unpack gave it


class IndexReader:
    """Reads and caches blocks. Keep one per process: segments are immutable, so never stale."""

    def __init__(self, stored: IndexStore) -> None:
        self.stored = stored
        self._lock = threading.Lock()
        self._blocks: OrderedDict[Address, Any] = OrderedDict()
        self._cached_bytes = 0
        self._views: dict[bool, View] = {}  # the latest with an archive, and without

    def look_up(
        self,
        manifest: Manifest,
        generation: int,
        words: Collection[str],
        tags: Collection[str],
        *,
        exact: bool,
        timed: bool,
    ) -> Found:
        """Where each word and tag occurs. Uncached blocks are fetched in one round trip.

        Only an `exact` look-up has every position and length, as it passes over the digests.
        Only a `timed` one has the times of digested rows.
        """
        archive = Archive() if exact else manifest.archive
        segments, parts = manifest.segments[archive.segments :], archive.parts
        stems = {word: _stems(word, manifest.languages) for word in words}
        stems |= {tag: {tag: [*manifest.languages]} for tag in tags}
        hashes = {term: int.from_bytes(hashed(term), "little") for term in chain(*stems.values())}
        addresses = {term: _addresses(key, segments) for term, key in hashes.items()}
        salted = {
            word: {term_in(hashes[term], name) for term in own for name in own[term]}
            for word, own in (stems.items() if parts else ())
        }
        in_digests = {key: _addresses(key, parts) for key in chain(*salted.values())}
        times = [(part.name, CATALOGUE) for part in parts if timed]

        wanted: dict[Address, _Unpack] = dict.fromkeys(times, digests.unpack_column)
        wanted |= dict.fromkeys(chain(*addresses.values()), postings.unpack)
        wanted |= dict.fromkeys(chain(*in_digests.values()), digests.unpack)
        view, blocks = self._view_and_blocks(manifest, archive, wanted)
        view = view.at(generation)
        by_term = {
            term: _gather(view, key, [blocks[address] for address in addresses[term]])
            for term, key in hashes.items()
        }
        return Found(
            view,
            {word: _in_own_language(view, own, by_term) for word, own in stems.items()},
            {
                word: _digested(view, {key: [*map(blocks.get, in_digests[key])] for key in keys})
                for word, keys in salted.items()
            },
            np.concatenate([*map(blocks.__getitem__, times), view.catalogue.listed_at])
            if times
            else view.recency,
        )

    def rows(self, view: View, numbers: Sequence[int]) -> list[Row]:
        """Those rows' ids, languages and embeddings, in one round trip."""
        located = view.manifest.locate(numbers)
        places = [pages.locate(segment, row) if segment.pages else None for segment, row in located]
        blocks = self._read(view.manifest, {place[0]: pages.unpack for place in places if place})
        # A segment from before pages answers from its catalogue, until the rebuild replaces it.
        ids, languages = view.catalogue.ids, view.catalogue.languages
        return [
            blocks[place[0]][place[1]] if place else Row(bytes(ids[n]), languages[n].decode(), b"")
            for n, place in zip(numbers, places, strict=True)
        ]

    def _view_and_blocks(
        self, manifest: Manifest, archive: Archive, wanted: Mapping[Address, _Unpack]
    ) -> tuple[View, _Blocks]:
        kind = bool(archive.digests)
        if (view := self._views.get(kind)) and view.manifest == manifest:
            return view, self._read(manifest, wanted)
        catalogues = [(part.name, CATALOGUE) for part in manifest.segments[archive.segments :]]
        retired = [(archive.retired.name, CATALOGUE)] if archive.retired else []
        # The last view has most of the catalogues, though the cache may have let them go.
        known = _catalogues(view) if view else {}
        needed: dict[Address, _Unpack] = dict.fromkeys(retired, digests.unpack_column)
        needed |= {address: Catalogue.unpack for address in catalogues if address not in known}
        blocks = {**known, **self._read(manifest, {**wanted, **needed})}
        catalogue = Catalogue.joined([blocks[address] for address in catalogues])
        rows = blocks[retired[0]] if retired else EMPTY
        view = self._views[kind] = View(manifest, archive, manifest.generation, catalogue, rows)
        return view, blocks

    def _read(self, manifest: Manifest, wanted: Mapping[Address, _Unpack]) -> _Blocks:
        with self._lock:
            blocks = {
                address: self._blocks[address] for address in wanted if address in self._blocks
            }
            for address in blocks:
                self._blocks.move_to_end(address)
        if len(blocks) == len(wanted):
            return blocks
        missing = wanted.keys() - blocks.keys()
        in_memory = manifest.in_memory if isinstance(manifest, Overlaid) else {}
        stored = self.stored.read(manifest.parts, [*(missing - in_memory.keys())])
        stored |= {address: in_memory[address] for address in missing & in_memory.keys()}
        fetched = {address: wanted[address](packed) for address, packed in stored.items()}
        with self._lock:
            for address, block in fetched.items():
                if address not in self._blocks:
                    self._blocks[address] = block
                    self._cached_bytes += _size(block)
            while self._cached_bytes > _CACHE_BYTES:
                self._cached_bytes -= _size(self._blocks.popitem(last=False)[1])
        return blocks | fetched


def _stems(word: str, languages: Iterable[str]) -> _Stems:
    """The word's stem in each indexed language, as a query is too short to detect its own."""
    return grouped((stem(word, language), language) for language in languages) or {word: []}


def _addresses(term: int, parts: Iterable[Segment]) -> list[Address]:
    return [(part.name, block_of(term, part.blocks)) for part in parts]


def _size(block: Integers | list[Row] | tuple[Integers, ...]) -> int:
    if isinstance(block, np.ndarray):
        return block.nbytes
    arrays = block if isinstance(block, tuple) else ()
    return len(block) * _OBJECT_BYTES + sum([column.nbytes for column in arrays])


def _catalogues(view: View) -> dict[Address, Catalogue]:
    return {
        (segment.name, CATALOGUE): view.catalogue.only(slice(first, first + segment.articles))
        for segment, first in zip(view.segments, view.first_rows - view.archive.rows, strict=True)
    }


def _gather(view: View, term: int, blocks: Sequence[Postings]) -> Occurrences:
    pieces, sizes = [(EMPTY,) * 4], []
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


def _digested(view: View, blocks: Mapping[int, Sequence[Any]]) -> Digested:
    """The rows that have any of the terms, given each term's block in each digest."""
    rows, impacts, first_rows = [EMPTY], [EMPTY], view.archive.first_rows
    block: Impacts
    for term, own in blocks.items():
        for block, first_row in zip(own, first_rows, strict=True):
            if (span := block.span_of(term)).stop:
                rows.append(block.rows[span] + np.int64(first_row))
                impacts.append(block.impacts[span])
    found = Digested(np.concatenate(rows), np.concatenate(impacts))
    if not len(view.retired):
        return found
    current = view.current.take(found.rows)
    return Digested(found.rows[current], found.impacts[current])


def _in_own_language(view: View, stems: _Stems, by_term: dict[str, Occurrences]) -> Occurrences:
    """A word's occurrences, matching each article only on the stem for that article's language."""
    if len(stems) == 1:
        return by_term[next(iter(stems))]
    names, of_row = view.languages
    parts, first_gap = [], 0
    for term, languages in stems.items():
        found = by_term[term]
        gives_it = np.array([name in languages for name in names])
        part = found.only(gives_it[of_row[found.rows - view.archive.rows]])
        parts.append(part._replace(starts=part.starts + first_gap))
        first_gap += len(part.gaps)
    whole = Occurrences._make(map(np.concatenate, zip(*parts, strict=True)))
    return whole.only(whole.rows.argsort(kind="stable"))
