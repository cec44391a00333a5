"""Finds the terms that new sketches share with earlier ones, without comparing every pair."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.models.stories.sketches import SKETCH_TERMS, UNIT, WEIGHT_BITS

# A term is followed back through so many articles. It bounds the work when all are alike.
_MAX_USES = 128

_HALF = 16  # of a cell's bits
_PLACE_BITS = 32
_PLACE_MASK = 2**_PLACE_BITS - 1


class Overlap(NamedTuple):
    """An entry for each term that one sketch shares with each earlier one."""

    rows: NDArray[np.uint32]
    products: NDArray[np.uint32]  # of the two weights; a row's add up to UNIT² times the cosine


def overlaps(sketches: NDArray[np.uint32], first: int) -> Iterator[Overlap]:
    """For each row from the first on."""
    cells = sketches.ravel()
    start = first * SKETCH_TERMS
    new = start + np.flatnonzero(cells[start:])

    # An inverted index, of little more than the new sketches' terms: by term, then by place.
    wanted = np.zeros(2**_HALF, np.bool_)
    wanted[cells[new] >> _HALF] = True
    index = np.sort(_keys(cells, np.flatnonzero(wanted.take(cells >> _HALF))))
    places = index & _PLACE_MASK
    # In 32 bits, twice as many fit in the processor's cache.
    index_rows, index_weights = (places // SKETCH_TERMS).astype(np.uint32), cells[places] & UNIT

    # Each new cell's earlier uses end where the cell itself stands, and start with its term.
    stands = np.flatnonzero((places >= start) & (index_weights > 0))
    earliest = index.searchsorted(index[stands] & ~_PLACE_MASK)
    by_place = np.argsort(places[stands])
    ends, uses = stands[by_place], np.minimum(stands - earliest, _MAX_USES)[by_place]
    totals = np.cumsum(uses)
    entries = np.repeat(ends - totals, uses)
    entries += np.arange(len(entries))
    rows, products = index_rows.take(entries), index_weights.take(entries)
    products *= np.repeat(cells[new] & UNIT, uses)

    row_starts = new.searchsorted(np.arange(first, len(sketches) + 1) * SKETCH_TERMS)
    for begin, end in pairwise(np.append(0, totals)[row_starts].tolist()):
        yield Overlap(rows[begin:end], products[begin:end])


def _keys(cells: NDArray[np.uint32], places: NDArray[np.intp]) -> NDArray[np.int64]:
    return (cells[places] >> WEIGHT_BITS).astype(np.int64) << _PLACE_BITS | places
