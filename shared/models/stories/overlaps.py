"""Finds the terms that new sketches share with earlier ones, without comparing every pair."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared.models.sparse import InvertedIndex
from shared.models.stories.sketches import SKETCH_TERMS, UNIT, WEIGHT_BITS

# Earlier articles compared per term. It bounds the work when many articles are alike.
_MAX_MATCHES = 128
_PREFIX_BITS = 16  # half of a cell
_PLACE_BITS = 32


class Overlap(NamedTuple):
    """An entry for each term that a sketch shares with each earlier sketch."""

    rows: NDArray[np.uint32]
    products: NDArray[np.uint32]  # of the two weights; a row's sum is its similarity times UNIT²


def overlaps(sketches: NDArray[np.uint32], first: int) -> Iterator[Overlap]:
    """The overlap of each row, from `first` on, with the rows before it."""
    cells, start = sketches.ravel(), first * SKETCH_TERMS
    new = start + np.flatnonzero(cells[start:] & UNIT)

    # For speed, index only the cells that share a hash prefix with a cell of a new sketch.
    wanted = np.zeros(2**_PREFIX_BITS, np.bool_)
    wanted[cells[new] >> _PREFIX_BITS] = True
    places = np.flatnonzero(wanted.take(cells >> _PREFIX_BITS))
    keys = np.sort((cells[places] >> WEIGHT_BITS).astype(np.int64) << _PLACE_BITS | places)
    places = keys & (2**_PLACE_BITS - 1)
    # With 32-bit rows, twice as many postings fit in the processor's cache.
    index = InvertedIndex((places // SKETCH_TERMS).astype(np.uint32), cells[places] & UNIT)

    # Postings are in arrival order, so a new cell's matches run from its term's first to its own.
    own = np.flatnonzero((places >= start) & (index.weights > 0))
    starts, order = keys.searchsorted(keys[own] - places[own]), np.argsort(places[own])
    counts, rows, products = index.match(starts[order], own[order], cells[new] & UNIT, _MAX_MATCHES)

    row_starts = new.searchsorted(np.arange(first, len(sketches) + 1) * SKETCH_TERMS)
    for begin, end in pairwise(np.append(0, np.cumsum(counts))[row_starts].tolist()):
        yield Overlap(rows[begin:end], products[begin:end])
