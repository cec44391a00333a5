"""Digests: the postings of many full segments together, without positions.

A word costs one read in a digest, where it costs one in each segment. A posting holds its impact,
which has the article's length in it, so ranking needs no catalogue.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from functions.search.catalogue import Catalogue
from functions.search.documents import HASH_BYTES
from functions.search.formulas import Scores, length_norm, weighted_counts
from functions.search.postings import HASH_BITS, Postings, decompressed, lowest_term, split
from shared.core.ragged import Integers, Mask, bounds_of, ranges
from shared.storage.backends.codec import zstd

# Digests are made and merged one range of hashes at a time, so blocks come in multiples of this.
SLICES = 64
# A few common words have most of the postings, so the median block is still one cheap read.
_POSTINGS_PER_BLOCK = 4000

# An impact is a weighted count at the mean length. It is kept on a logarithmic scale, which
# moves a BM25 score by 8% at most, and by 2% for a word in the title.
_STEPS_PER_DOUBLING = 3
_STEP_OF_ONE, _STEPS = 24, 128
COUNT_OF_IMPACT = 2.0 ** ((np.arange(2 * _STEPS) // 2 - _STEP_OF_ONE) / _STEPS_PER_DOUBLING)

# The numbers of terms and postings in a block.
_HEADER = struct.Struct("<II")
_ROW_BYTES = 3


class Impacts(NamedTuple):
    """Postings in order of term, and then of row."""

    terms: Integers  # from `term_in` and `id_terms`
    bounds: Integers  # where each term's postings start, and the last one's end
    rows: Integers
    impacts: Integers  # twice the step, plus one if the title has the term

    def between(self, first: int, last: int) -> "Impacts":
        bounds = self.bounds[first : last + 1]
        span = slice(bounds[0], bounds[-1])
        return Impacts(
            self.terms[first:last], bounds - bounds[0], self.rows[span], self.impacts[span]
        )

    def span_of(self, term: int) -> slice:
        at = int(self.terms.searchsorted(term))
        if at < len(self.terms) and self.terms[at] == term:
            return slice(*self.bounds[at : at + 2].tolist())
        return slice(0, 0)


def term_in(term: int, language: str) -> int:
    """A term as it occurs in one language. Only low bits differ, so all share a block."""
    return term ^ (crc32(language.encode()) & 0xFFFF)


def id_terms(catalogue: Catalogue) -> Integers:
    """A term for each article's id, by which a later change to the article finds its row."""
    return (catalogue.id_prefixes() & ((1 << HASH_BITS) - 1)).astype(np.int64)


def digest(postings: Postings, catalogue: Catalogue, current: Mask, mean: float) -> list[bytes]:
    """The blocks for one segment's current rows. `mean` is an article's mean length."""
    names, of_row = np.unique(catalogue.languages, return_inverse=True)
    salts = np.array([term_in(0, name.decode()) for name in names], np.int64)[of_row]
    norms = length_norm(np.maximum(catalogue.words, 1) / max(mean, 1))
    size = np.count_nonzero(current[postings.rows]) + np.count_nonzero(current)
    blocks = SLICES * max(1, round(size / _POSTINGS_PER_BLOCK / SLICES))
    ids, packed = id_terms(catalogue), list[bytes]()
    # One slice at a time: the whole segment's temporary arrays would take 250 MB.
    for number, part in enumerate(split(postings, SLICES, range(SLICES + 1))):
        named = np.flatnonzero(ids * SLICES >> HASH_BITS == number).astype(np.uint32)
        words = part.terms.repeat(np.diff(part.bounds)) ^ salts[part.rows]
        terms, rows = np.concatenate([words, ids[named]]), np.concatenate([part.rows, named])
        impacts = np.concatenate([_impacts(part, norms), np.zeros(len(named), np.uint8)])
        order = terms.argsort(kind="stable")
        order = order[current[rows[order]]]
        distinct, sizes = np.unique(terms[order], return_counts=True)
        whole = Impacts(distinct, bounds_of(sizes), rows[order], impacts[order])
        first, last = _slice_edges(number, blocks)
        packed += _packed(whole, blocks, range(first, last + 1))
    return packed


def merge(parts: Sequence[Sequence[bytes]], first_rows: Sequence[int]) -> list[bytes]:
    """Merges digests' blocks. Only one slice of them is unpacked at a time."""
    blocks, packed = sum(map(len, parts)), list[bytes]()
    for number in range(SLICES):
        pieces = [
            block._replace(rows=block.rows + np.uint32(first_row))
            for part, first_row in zip(parts, first_rows, strict=True)
            for block in map(unpack, part[slice(*_slice_edges(number, len(part)))])
        ]
        first, last = _slice_edges(number, blocks)
        packed += _packed(_merged(pieces), blocks, range(first, last + 1))
    return packed


def unpack(packed: bytes) -> Impacts:
    content = decompressed(packed)
    terms, postings = _HEADER.unpack_from(content)
    widths = [terms * HASH_BYTES, terms * _ROW_BYTES, postings * _ROW_BYTES, postings]
    edges = pairwise((_HEADER.size + bounds_of(widths)).tolist())
    hashes, sizes, deltas, impacts = (np.frombuffer(content[a:b], np.uint8) for a, b in edges)
    rows = _from_planes(deltas, _ROW_BYTES, "<u4").cumsum(dtype=np.uint32)
    rows &= (1 << 8 * _ROW_BYTES) - 1
    return Impacts(
        _from_planes(hashes, HASH_BYTES, "<i8").cumsum(),
        bounds_of(_from_planes(sizes, _ROW_BYTES, "<u4")),
        rows,
        impacts,
    )


def pack_column(values: Integers) -> bytes:
    """Numbers that mostly rise, such as rows or times."""
    return _compressed(_planes(_deltas(values), 8))


def unpack_column(packed: bytes) -> Integers:
    return _from_planes(np.frombuffer(decompressed(packed), np.uint8), 8, "<i8").cumsum()


def _impacts(postings: Postings, norms: Scores) -> Integers:
    counts = weighted_counts(postings.counts, postings.in_title) / norms[postings.rows]
    steps = (np.log2(counts) * _STEPS_PER_DOUBLING + _STEP_OF_ONE).round().clip(0, _STEPS - 1)
    impacts: Integers = steps.astype(np.uint8) * 2 + (postings.in_title > 0)
    return impacts


def _slice_edges(number: int, blocks: int) -> tuple[int, int]:
    return number * blocks // SLICES, (number + 1) * blocks // SLICES


def _merged(parts: Sequence[Impacts]) -> Impacts:
    terms, _, rows, impacts = map(np.concatenate, zip(*parts, strict=True))
    sizes = np.concatenate([np.diff(part.bounds) for part in parts])
    order = terms.argsort(kind="stable")
    taken = ranges(bounds_of(sizes)[order], sizes[order])
    distinct, firsts = np.unique(terms[order], return_index=True)
    bounds = bounds_of(sizes[order])[np.append(firsts, len(order))]
    return Impacts(distinct, bounds, rows.take(taken), impacts.take(taken))


def _packed(whole: Impacts, blocks: int, edges: Sequence[int]) -> Iterator[bytes]:
    lowest = [lowest_term(block, blocks) for block in edges]
    for first, last in pairwise(whole.terms.searchsorted(lowest).tolist()):
        terms, bounds, rows, impacts = whole.between(first, last)
        # A new term's first delta is negative. It wraps around, and the running sum wraps back.
        low, *high = _planes(_deltas(rows), _ROW_BYTES)
        header = _HEADER.pack(len(terms), len(rows))
        dictionary = _planes(_deltas(terms), HASH_BYTES) + _planes(np.diff(bounds), _ROW_BYTES)
        yield _compressed([b"".join([header, *dictionary]), low, b"".join(high), impacts.tobytes()])


def _deltas(values: Integers) -> Integers:
    deltas = values.astype(np.int64)
    deltas[1:] -= values[:-1]
    return deltas


def _planes(values: Integers, width: int) -> list[bytes]:
    """The lowest byte of each value, then the next, and so on."""
    columns = values.astype("<i8").view(np.uint8).reshape(-1, 8).T
    return [column.tobytes() for column in columns[:width]]


def _from_planes(planes: Integers, width: int, kind: str) -> Integers:
    size = len(planes) // width
    values = np.zeros((size, np.dtype(kind).itemsize), np.uint8)
    for byte, plane in enumerate(planes.reshape(width, size)):
        values[:, byte] = plane
    return values.view(kind).ravel()


def _compressed(sections: Iterable[bytes]) -> bytes:
    """Each section gets its own entropy code. Repeats are chance, so only long ones are sought."""
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.min_match: 7,
    }
    compressor = zstd.ZstdCompressor(options=options)
    packed = [compressor.compress(section, compressor.FLUSH_BLOCK) for section in sections]
    return b"".join([*packed, compressor.flush()])
