"""Many texts split at once, so that Python sees each distinct word once and numpy does the rest."""

from collections.abc import Iterator, Mapping, Sequence
from operator import getitem
from typing import Any, TypeVar

import numpy as np

from shared.core.ragged import Integers, Ragged, bounds_of
from shared.text.memo import Memo
from shared.text.words import spaced

V = TypeVar("V")

_SPACE, _COMMA, _FULL_STOP = b" ,."
# A chunk is compared as two 64-bit numbers, with its language in the last byte.
_MAX_COMPARED_BYTES = 15
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_NO_TAIL = 2**64 - 1  # no language has this number
# Odd multipliers that spread a number over the high bits: 2**64 over the golden ratio, and √2.
_SPREADERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xB504F333F9DE6485)


class Corpus:
    """Each text as the numbers of its chunks, which are like those that `words.chunks` gives."""

    def __init__(self, texts: Sequence[str], languages: Sequence[str]) -> None:
        encoded = list(map(spaced, texts))
        joined = b" ".join([b"", *encoded, b" " * _MAX_COMPARED_BYTES])
        starts, ends = _chunk_bounds(joined)
        bounds = starts.searchsorted(bounds_of([len(text) + 1 for text in encoded]))

        self._languages = sorted(set(languages))
        of_texts = np.fromiter(map(self._languages.index, languages), np.uint64, len(texts))
        of_chunks = of_texts.repeat(np.diff(bounds))
        distinct, numbers = _number(joined, starts, ends - starts, of_chunks)
        self.texts = Ragged(numbers, bounds)
        places = zip(starts[distinct].tolist(), ends[distinct].tolist(), strict=True)
        self._chunks = [joined[start:end] for start, end in places]
        self._language_numbers: list[int] = of_chunks[distinct].tolist()

    def look_up(self, memos: Mapping[str, Memo[V]]) -> Iterator[V]:
        """What the memo of its language has for each numbered chunk."""
        used = [memos[language] for language in self._languages]
        return map(getitem, map(used.__getitem__, self._language_numbers), self._chunks)

    def map(self, memos: Mapping[str, Memo[bytes]], kind: np.dtype[Any]) -> Ragged:
        """Each text as the numbers that the memos have packed for its chunks."""
        packed = list(self.look_up(memos))
        sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // kind.itemsize
        return self.texts.expanded(Ragged(np.frombuffer(b"".join(packed), kind), bounds_of(sizes)))


def _chunk_bounds(joined: bytes) -> tuple[Integers, Integers]:
    codes = np.frombuffer(joined, np.uint8)
    is_blank = codes == _SPACE
    is_blank[:-1] |= is_blank[1:] & ((codes[:-1] == _COMMA) | (codes[:-1] == _FULL_STOP))
    edges = np.flatnonzero(is_blank[1:] != is_blank[:-1]) + 1
    return edges[::2], edges[1::2]


def _number(
    joined: bytes, starts: Integers, sizes: Integers, languages: Integers
) -> tuple[Integers, Integers]:
    """The chunks that stand for the rest, and for each chunk the number of an equal one among them.

    A hash table names one chunk for each slot. A chunk that differs from it, or is too long to
    compare, stands for itself, so a collision costs a little time and never changes a word.
    """
    eights: Integers = np.ndarray(len(joined) - 7, "<u8", joined, strides=(1,))
    heads = eights[starts] & _FIRST_BYTES.take(sizes, mode="clip")
    tails, tailed = languages << 56, np.flatnonzero(sizes > 8)
    tails[tailed] |= eights[starts[tailed] + 8] & _FIRST_BYTES.take(sizes[tailed] - 8, mode="clip")
    own = np.arange(len(starts), dtype=np.int32)
    long = tailed[sizes[tailed] > _MAX_COMPARED_BYTES]
    heads[long], tails[long] = long, _NO_TAIL

    bits = len(starts).bit_length() + 1
    slots = ((heads + tails * _SPREADERS[0]) * _SPREADERS[1] >> 64 - bits).view(np.int64)
    table = np.empty(2**bits, np.int32)
    table[slots] = own
    equals = table.take(slots).astype(np.intp)
    differing = np.flatnonzero((heads.take(equals) != heads) | (tails.take(equals) != tails))
    equals[differing] = differing

    distinct = np.flatnonzero(equals == own)
    numbers = np.empty_like(equals)
    numbers[distinct] = own[: len(distinct)]
    return distinct, numbers.take(equals)
