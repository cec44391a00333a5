"""An article's features: computed once on arrival, stored, and read by every model."""

from functools import cache

import numpy as np
from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace
from numpy.typing import NDArray

from shared.core.errors import StorageError, check_version
from shared.core.records import category_key
from shared.text.languages import DEFAULT_LANGUAGE

VERSION = 1

# Terms kept per article. Nootropia's links grow with the square of this number.
MAX_TERMS = 50
# Two terms co-occur when they fit in a window of this many terms (Spiliopoulos).
WINDOW = 20
# A term's count and its idf are stored in one byte each.
BYTE_MAX = 255


class Features(Struct, frozen=True, array_like=True, gc=False):
    """Stored as an array, so a new field must go last and have a default."""

    category: str  # as category_key gives it
    time: int
    length: int  # of the title and the opening, in terms, repeats included
    terms: list[str]  # title terms, then the text's top terms by tf-idf, in order of first use
    counts: bytes  # of each term
    rarities: bytes  # each term's idf, from 0 (in every article) to BYTE_MAX (never seen)
    nearby: bytes  # a bit for each of pairs(len(terms)): whether the two share a window
    title: str = ""
    language: str = DEFAULT_LANGUAGE
    title_terms: int = 0  # the first this many of `terms` come from the title
    leading: bytes = b""  # the indexes of the most important terms, in order
    source: str = ""
    address: str = ""  # the link in lower case, from its host on
    moment: bytes = b""  # the RecencyFeatures, as half-precision floats
    embedding: bytes = b""  # for `unpack_embeddings`; empty unless the article is in English
    schema: int = 1  # the SCHEMA that it was computed under
    checksum: int | None = None  # of the words, as analysis.checksum gives it

    def tf_idf(self) -> NDArray[np.float64]:
        idfs = np.frombuffer(self.rarities, np.uint8) / BYTE_MAX
        return idfs * np.frombuffer(self.counts, np.uint8)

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


def in_category(stored: bytes, category: str) -> bytes:
    """The stored features of an article that has moved."""
    return replace(read_features(stored), category=category_key(category)).to_bytes()


@cache
def pairs(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every pair of indexes below the count, the lower first."""
    lower, higher = np.triu_indices(count, 1)
    return lower, higher
