"""What is kept of an article for every ranker, fixed when it arrives."""

import string
from collections.abc import Sequence
from functools import cache
from itertools import repeat

import numpy as np
from msgspec import DecodeError, Struct, msgpack
from numpy.typing import NDArray

from shared.core.errors import StorageError
from shared.models.archive import check_version
from shared.text.languages import DEFAULT_LANGUAGE

VERSION = 1

# Links grow with the square of this. Without a cap, 2,000 full articles make millions.
MAX_TERMS = 50
# In characters, some 400 words. The rest of a news article doubles the cost and adds little.
_OPENING = 2500
# The paper's: terms co-occur when they fit in a window of this many.
WINDOW = 20
# Counts and rarities take a byte each.
BYTE_MAX = 255

_STEPS = np.arange(1, WINDOW)
_OTHER = MAX_TERMS  # the index of every term that was not chosen
_SIDE = MAX_TERMS + 1


class Features(Struct, frozen=True, array_like=True, gc=False):
    """A field added later goes last, with a default."""

    category: str  # as category_key gives it
    time: int
    length: int  # of the title and the opening, in terms, repeats included
    terms: list[str]  # the title's, and the others of highest tf-idf, in order of first use
    counts: bytes  # of each term
    rarities: bytes  # each term's idf, from 0 (in every article) to BYTE_MAX (never seen)
    nearby: bytes  # a bit for each of pairs(len(terms)): whether the two share a window
    title: str = ""
    language: str = DEFAULT_LANGUAGE
    title_terms: int = 0  # how many of the terms, from the first, are the title's
    leading: bytes = b""  # the indexes of the most important terms, in order
    source: str = ""
    address: str = ""  # the link in lower case, from its host on
    moment: bytes = b""  # pulse.Moment, in half precision

    def tf_idf(self) -> NDArray[np.float64]:
        rarities = np.frombuffer(self.rarities, np.uint8) / BYTE_MAX
        return rarities * np.frombuffer(self.counts, np.uint8)

    def nearby_pairs(self) -> NDArray[np.bool_]:
        count = len(self.terms) * (len(self.terms) - 1) // 2
        return np.unpackbits(np.frombuffer(self.nearby, np.uint8), count=count).view(np.bool_)

    def to_bytes(self) -> bytes:
        return bytes([VERSION]) + msgpack.encode(self)


_DECODER = msgpack.Decoder(Features)


def read_features(stored: bytes) -> Features:
    try:
        check_version(stored[0], "article's features", VERSION)
        return _DECODER.decode(stored[1:])
    except (IndexError, DecodeError) as error:
        raise StorageError(f"An article's stored features are damaged: {error}") from error


def opening(text: str) -> str:
    """As much of a text as features are taken from, without a last word that the cut broke."""
    return text if len(text) <= _OPENING else text[:_OPENING].rstrip(string.ascii_letters)


@cache
def pairs(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every pair of indexes below the count, the lower first."""
    lower, higher = np.triu_indices(count, 1)
    return lower, higher


def find_nearby(chosen: Sequence[str], running_text: Sequence[str]) -> bytes:
    """Which pairs of the chosen terms share a window somewhere in the text."""
    if len(running_text) <= WINDOW:
        return b"\xff" * -(-len(pairs(len(chosen))[0]) // 8)
    index_of = dict(zip(chosen, range(MAX_TERMS), strict=False))
    found = bytes(map(index_of.get, running_text, repeat(_OTHER))) + bytes([_OTHER]) * WINDOW
    indexes = np.frombuffer(found, np.uint8).astype(np.intp)
    places = (indexes != _OTHER).nonzero()[0][:, None]
    # A square with a row for each term, kept flat, as numpy indexes that three times as fast.
    follows = np.zeros(_SIDE**2, np.bool_)
    follows[indexes.take(places) * _SIDE + indexes.take(places + _STEPS)] = True
    one_way, other_way = follows.take(_cells(len(chosen)))
    return np.packbits(one_way | other_way).tobytes()


@cache
def _cells(count: int) -> NDArray[np.intp]:
    """Where each of the pairs is in the flat square, in one order and in the other."""
    lower, higher = pairs(count)
    return np.array([lower * _SIDE + higher, higher * _SIDE + lower])
