"""Rows of unequal length in one flat array, so that numpy can work on a whole batch at once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Ragged(NamedTuple):
    values: Integers
    bounds: Integers  # where each row starts, and the last one's end

    def sizes(self) -> Integers:
        return self.bounds[1:] - self.bounds[:-1]

    def row_numbers(self) -> Integers:
        """The row of each value."""
        return np.arange(len(self.bounds) - 1).repeat(self.sizes())

    def columns(self) -> Integers:
        """The place of each value in its row."""
        return np.arange(len(self.values)) - self.bounds[:-1].repeat(self.sizes())

    def first(self, count: int) -> Self:
        """The same rows, cut to this size."""
        sizes = np.minimum(self.sizes(), count)
        return type(self)(self.values.take(ranges(self.bounds[:-1], sizes)), bounds_of(sizes))

    def rows(self) -> Iterator[Integers]:
        return (self.values[start:end] for start, end in pairwise(self.bounds.tolist()))

    def where(self, kept: Mask) -> Self:
        """The same rows, with only some of their values."""
        return type(self)(self.values[kept], bounds_of(kept)[self.bounds])

    def expanded(self, table: "Ragged") -> Self:
        """Replaces each value by the values in that row of the table."""
        sizes = table.sizes().take(self.values)
        bounds = bounds_of(sizes)
        places = _ranges(table.bounds.take(self.values), sizes, bounds)
        return type(self)(table.values.take(places), bounds[self.bounds])


def bounds_of(sizes: Integers | Mask | Sequence[int]) -> Integers:
    """The start of each run, given the runs' sizes, followed by the end of the last."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    bounds[1:] = sizes
    return np.add.accumulate(bounds, out=bounds)


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """Concatenates arange(start, start + size) for each start and size."""
    return _ranges(starts, sizes, bounds_of(sizes))


def changes(values: Integers) -> Mask:
    """Where each run of equal values starts."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def stable_order(keys: Integers) -> Integers:
    """A stable argsort, for keys that leave room for an index in 63 bits. Five times as fast."""
    index_bits = len(keys).bit_length()
    packed: Integers = np.sort(keys.astype(np.int64) << index_bits | np.arange(len(keys)))
    return packed & (1 << index_bits) - 1


def _ranges(starts: Integers, sizes: Integers, bounds: Integers) -> Integers:
    indexes: Integers = (starts - bounds[:-1]).repeat(sizes)
    indexes += np.arange(len(indexes))
    return indexes
