"""Splits values into batches (as itertools.batched does from Python 3.12) or into groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def batched_by_size(values: Iterable[T], limit: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """Each batch ends with the value that brings it to the limit."""
    batch, total = [], 0
    for value in values:
        batch.append(value)
        if (total := total + size(value)) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """The values of each key. Keys and values keep their order."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
