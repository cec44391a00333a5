"""Postings as flat arrays: inverted from documents, merged, and packed into blocks."""

import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from functions.search.documents import HASH_BYTES, TERM_BYTES, Document
from shared.core.errors import DamagedError
from shared.core.ragged import Integers, Mask, bounds_of, changes, ranges
from shared.storage.backends.codec import zstd

HASH_BITS = 8 * HASH_BYTES
# A 64-bit key holds a word's hash, then its index in the batch, so sorting groups words by term.
_INDEX_BITS = 64 - HASH_BITS
# The numbers of terms, postings and positions in a block.
_HEADER = struct.Struct("<III")


class Postings(NamedTuple):
    """A posting is one term in one article. They are in order of term, and then of article."""

    terms: Integers  # hashes
    bounds: Integers  # where each term's postings start, and the last one's end
    rows: Integers  # for each posting, the article's row in the catalogue
    counts: Integers  # how often the article has the term
    in_title: Integers  # how often the article's title has the term
    gap_bounds: Integers  # where each term's gaps start, and the last one's end
    gaps: Integers  # for each posting, its first position, then deltas to the others

    def between(self, first: int, last: int) -> "Postings":
        """The postings of terms[first:last]."""
        bounds, gap_bounds = self.bounds[first : last + 1], self.gap_bounds[first : last + 1]
        span = slice(bounds[0], bounds[-1])
        return Postings(
            self.terms[first:last],
            bounds - bounds[0],
            self.rows[span],
            self.counts[span],
            self.in_title[span],
            gap_bounds - gap_bounds[0],
            self.gaps[gap_bounds[0] : gap_bounds[-1]],
        )


def invert(documents: Sequence[Document]) -> Postings:
    lengths = np.array([len(document.terms) // TERM_BYTES for document in documents])
    keys = np.frombuffer(b"".join([document.terms for document in documents]), "<u8") << _INDEX_BITS
    assert len(keys) <= 1 << _INDEX_BITS
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    indexes = (keys & ((1 << _INDEX_BITS) - 1)).view(np.int64)
    rows = np.repeat(np.arange(len(documents), dtype=np.uint16), lengths).take(indexes)
    # Both operands may wrap at 16 bits, but their difference, the position, fits and is exact.
    positions = indexes.astype(np.uint16) - bounds_of(lengths).astype(np.uint16).take(rows)
    keys >>= _INDEX_BITS

    new_term = changes(keys)
    starts = np.flatnonzero(new_term | changes(rows))
    gaps = _deltas(positions)
    gaps[starts] = positions[starts]
    title_words = np.array([document.title_words for document in documents], np.uint16)
    of_title = starts.searchsorted(np.flatnonzero(positions < title_words.take(rows)), "right") - 1
    firsts = np.flatnonzero(new_term[starts])
    return Postings(
        keys[starts[firsts]].view(np.int64),
        np.append(firsts, len(starts)),
        rows[starts],
        np.diff(starts, append=len(keys)).astype(np.uint16),
        np.bincount(of_title, minlength=len(starts)).astype(np.uint16),
        np.append(starts[firsts], len(keys)),
        gaps,
    )


def joined(parts: Sequence[Postings]) -> Postings:
    """Concatenates the parts. Terms stay sorted only if the parts' hash ranges are in order."""
    terms, bounds, rows, counts, in_title, gap_bounds, gaps = zip(*parts, strict=True)
    return Postings(
        np.concatenate(terms),
        _joined_bounds(bounds),
        np.concatenate(rows),
        np.concatenate(counts),
        np.concatenate(in_title),
        _joined_bounds(gap_bounds),
        np.concatenate(gaps),
    )


def merged(parts: Sequence[Postings]) -> Postings:
    """Combines each term's postings. Each part's rows must follow those of the part before."""
    whole = joined(parts)
    order = whole.terms.argsort(kind="stable")
    terms = whole.terms[order]
    sizes, gap_sizes = np.diff(whole.bounds)[order], np.diff(whole.gap_bounds)[order]
    taken = ranges(whole.bounds[order], sizes)
    firsts = np.flatnonzero(np.append(changes(terms), True))
    return Postings(
        terms[firsts[:-1]],
        bounds_of(sizes)[firsts],
        whole.rows.take(taken),
        whole.counts.take(taken),
        whole.in_title.take(taken),
        bounds_of(gap_sizes)[firsts],
        whole.gaps.take(ranges(whole.gap_bounds[order], gap_sizes)),
    )


def renumbered(postings: Postings, kept: Mask, first_row: int) -> Postings:
    """The postings of the kept rows only, with those rows renumbered from first_row."""
    if kept.all():
        return postings._replace(rows=postings.rows + np.uint16(first_row))
    is_kept = kept[postings.rows]
    # Drop terms left with no postings: each has the same bound as the next term.
    bounds, sharing = np.unique(bounds_of(is_kept)[postings.bounds], return_counts=True)
    counts = postings.counts[is_kept]
    return Postings(
        postings.terms[sharing.cumsum()[:-1] - 1],
        bounds,
        (bounds_of(kept) + first_row).astype(np.uint16)[postings.rows[is_kept]],
        counts,
        postings.in_title[is_kept],
        bounds_of(counts)[bounds],
        postings.gaps[np.repeat(is_kept, postings.counts)],
    )


def block_of(term: int, blocks: int) -> int:
    return term * blocks >> HASH_BITS


def lowest_term(block: int, blocks: int) -> int:
    return -((-block << HASH_BITS) // blocks)


def split(postings: Postings, blocks: int, edges: Sequence[int]) -> Iterator[Postings]:
    """Splits the postings at the block numbers in `edges`, for a segment of `blocks` blocks."""
    for first, last in pairwise(_first_terms(postings, blocks, edges).tolist()):
        yield postings.between(first, last)


def pack(postings: Postings, blocks: int, edges: Sequence[int]) -> Iterator[bytes]:
    """Compresses the parts that `split` would give.

    Low and high bytes are stored apart, as their statistics differ.
    """
    terms = _first_terms(postings, blocks, edges)
    starts, gaps = postings.bounds[terms], postings.gap_bounds[terms]
    deltas, firsts = _deltas(postings.rows), starts[starts < len(postings.rows)]
    deltas[firsts] = postings.rows[firsts]
    hashes = postings.terms.astype("<i8").view(np.uint8).reshape(-1, TERM_BYTES)[:, :HASH_BYTES]
    columns = [
        (np.diff(postings.bounds), terms),
        (deltas, starts),
        (postings.counts, starts),
        (postings.in_title, starts),
        (postings.gaps, gaps),
    ]
    lows = zip(*(_cut(values.astype(np.uint8), at) for values, at in columns), strict=True)
    highs = zip(*(_cut((values >> 8).astype(np.uint8), at) for values, at in columns), strict=True)
    compressor = zstd.ZstdCompressor(1)
    for hashed, low, high in zip(_cut(hashes, terms * HASH_BYTES), lows, highs, strict=True):
        sizes, rows, counts, in_title, positions = low
        header = _HEADER.pack(len(sizes), len(rows), len(positions)) + hashed
        sections, last = [header, sizes + rows, counts + in_title, positions], b"".join(high)
        compressor.set_pledged_input_size(sum(map(len, sections)) + len(last))
        packed = [compressor.compress(section, compressor.FLUSH_BLOCK) for section in sections]
        yield b"".join([*packed, compressor.compress(last, compressor.FLUSH_FRAME)])


def decompressed(packed: bytes) -> bytes:
    try:
        return zstd.decompress(packed)
    except zstd.ZstdError as error:
        raise DamagedError("The search index is damaged.") from error


def unpack(packed: bytes) -> Postings:
    content = decompressed(packed)
    terms, postings, positions = _HEADER.unpack_from(content)
    # Read the 5-byte hashes as overlapping 8-byte integers. The extra bytes are masked off below.
    overlapping: Integers = np.ndarray(terms, "<i8", content, _HEADER.size, (HASH_BYTES,))
    planes = np.frombuffer(content, np.uint8, offset=_HEADER.size + terms * HASH_BYTES)
    low, high = planes.reshape(2, -1)
    values = high.astype(np.uint16)
    values <<= 8
    values |= low
    deltas, counts, in_title = values[terms : terms + 3 * postings].reshape(3, -1)
    bounds = bounds_of(values[:terms])
    return Postings(
        overlapping & ((1 << HASH_BITS) - 1),
        bounds,
        np.add.accumulate(deltas, dtype=np.uint16, out=deltas),
        counts,
        in_title,
        bounds_of(counts)[bounds],
        values[len(values) - positions :],
    )


def _first_terms(postings: Postings, blocks: int, edges: Sequence[int]) -> Integers:
    return postings.terms.searchsorted([lowest_term(block, blocks) for block in edges])


def _cut(values: Integers, bounds: Integers) -> Iterator[bytes]:
    content = values.tobytes()
    return (content[start:end] for start, end in pairwise(bounds.tolist()))


def _joined_bounds(parts: Sequence[Integers]) -> Integers:
    return bounds_of(np.concatenate([bounds[1:] - bounds[:-1] for bounds in parts]))


def _deltas(values: Integers) -> Integers:
    """Delta encoding. A negative difference wraps around, and the running sum wraps back."""
    deltas = values.copy()
    deltas[1:] -= values[:-1]
    return deltas
