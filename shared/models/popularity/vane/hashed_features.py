"""Vane's sparse features: an article's terms, words, shape, source and time, hashed to keys."""

import re
import string
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain, combinations, pairwise
from operator import itemgetter
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.times import DAY, HOUR, MINUTE
from shared.models.features.features import BYTE_MAX, Features
from shared.models.sparse import Floats, Indexes, group_sums
from shared.text.words import words

Mask = NDArray[np.bool_]

# Each pair among this many top terms is a feature, like a Nootropia link with a learned weight.
_LINKED_TERMS = 5
# Caps on word features from a title and from a URL's path. They do not limit term features.
_TITLE_WORDS = 40
_PATH_WORDS = 12
_FRAGMENT_LENGTH = 4
# Added to a text's squared length, so that a few words do not weigh as much as a whole text.
_SHORT_TEXT = 2.0
_MIN_IDF = 0.05

_PATH_WORD = re.compile("[a-z]{2,}")
_DIGITS = re.compile("[0-9]+")
_MARK = re.compile(r"[^\w\s]")
_REPEATS = re.compile(r"(?<=a)a+|(?<=A)A+|(?<=0)0+")
_TO_SHAPE = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)


class Kind(IntEnum):
    TITLE_TERM = 0
    TEXT_TERM = 1
    WORD = 2
    FRAGMENT = 3
    PHRASE = 4
    LINK = 5
    EDGE = 6
    SHAPE = 7
    WHOLE = 8
    SOURCE = 9
    HOST = 10
    PATH = 11
    TIME = 12
    CATEGORY = 13
    BASE = 14


# Each kind salts its hashes, except that a term has the same key in a title as in a text.
_SALTS = np.array([max(kind, Kind.TEXT_TERM) for kind in Kind], np.uint32)
# Knuth's multiplier, which spreads salted checksums over the high bits.
_GOLDEN = np.uint32(2654435761)


class HashedFeatures(NamedTuple):
    """A sparse matrix with a row for each article."""

    articles: int
    rows: Indexes
    kinds: Indexes
    keys: NDArray[np.uint32]
    values: Floats

    def where(self, kept: Mask) -> Self:
        articles, rows, kinds, keys, values = self
        return type(self)(articles, rows[kept], kinds[kept], keys[kept], values[kept])

    def of_articles(self, chosen: Mask) -> Self:
        found = self.where(chosen[self.rows])
        return found._replace(articles=int(chosen.sum()), rows=(np.cumsum(chosen) - 1)[found.rows])

    def total(self, amounts: Floats) -> Floats:
        return group_sums(self.rows, amounts, self.articles)

    def total_by_kind(self, amounts: Floats) -> Floats:
        cells = self.rows * len(Kind) + self.kinds
        return group_sums(cells, amounts, self.articles * len(Kind)).reshape(-1, len(Kind))


def hash_features(articles: Sequence[Features]) -> HashedFeatures:
    """Hashes the features, normalising each Kind apart so that text cannot outweigh the title."""
    groups = list(chain.from_iterable(map(name_features, articles)))
    cells = np.repeat(np.arange(len(groups)), np.fromiter(map(len, groups), np.intp))
    rows, kinds = np.divmod(cells, len(Kind))
    idfs = np.frombuffer(b"".join(article.rarities for article in articles), np.uint8)
    squares = np.ones(len(cells))
    squares[kinds <= Kind.TEXT_TERM] = idfs / BYTE_MAX + _MIN_IDF
    lengths = np.bincount(cells, squares)[cells] + _SHORT_TEXT * (kinds == Kind.TEXT_TERM)
    keys = keys_of(chain.from_iterable(groups), kinds)
    return HashedFeatures(len(articles), rows, kinds, keys, np.sqrt(squares / lengths))


def keys_of(names: Iterable[str], kinds: Indexes | Kind) -> NDArray[np.uint32]:
    checksums = np.fromiter(map(crc32, map(str.encode, names)), np.uint32)
    return (checksums + _SALTS[kinds]) * _GOLDEN


def name_features(article: Features) -> tuple[Sequence[str], ...]:
    """The names of the article's features, in one group for each Kind, in Kind's order."""
    title = title_words(article)
    host, _, path = article.address.partition("/")
    return (
        article.terms[: article.title_terms],
        article.terms[article.title_terms :],
        title,
        list(chain.from_iterable(map(fragments, title))),
        list(map(" ".join, pairwise(title))),
        links(article),
        [f"^{' '.join(title[:1])}", f"^^{' '.join(title[:2])}", f"${' '.join(title[-1:])}"],
        _shape(article),
        [name for name in (" ".join(title), article.address) if name],
        [article.source] if article.source else [],
        [host, host.rpartition(".")[2], ".".join(host.split(".")[-2:]) + "."],
        _path(host, path) if host else [],
        _time(article.time // (5 * MINUTE) * 5 * MINUTE % (7 * DAY)),
        [article.category],
        [""],
    )


def title_words(article: Features) -> list[str]:
    return words(article.title)[:_TITLE_WORDS]


def links(article: Features) -> list[str]:
    leading = sorted(article.terms[index] for index in article.leading[:_LINKED_TERMS])
    return list(map(" ".join, combinations(leading, 2)))


@lru_cache(maxsize=2**15)
def fragments(word: str) -> tuple[str, ...]:
    """Character 4-grams, which match what stemming misses. A Chinese pair gives its two halves."""
    if len(word) <= 2 and not word.isascii():
        return tuple(word)
    padded = f" {word} "
    return tuple(padded[at : at + _FRAGMENT_LENGTH] for at in range(len(word) - 1))


def _shape(article: Features) -> list[str]:
    """Punctuation, capitals and lengths: "[pdf] FPGAs (2019)" has [a], Aa and (0)."""
    written = article.title.split()
    capitals = sum(map(str.isupper, map(itemgetter(0), written)))
    return [
        *dict.fromkeys(chain.from_iterable(map(_shape_of_word, written))),
        f"ends {article.title[-1:]}",
        f"words {min(len(written), 30) // 2}",
        f"capitals {4 * capitals // max(len(written), 1)}",
        f"length {article.length.bit_length()}",
    ]


@lru_cache(maxsize=2**15)
def _shape_of_word(written: str) -> tuple[str, ...]:
    shape = _REPEATS.sub("", written.translate(_TO_SHAPE))
    return (*_MARK.findall(written), *([shape] if shape.isascii() else []))


def _path(host: str, path: str) -> list[str]:
    parts = _DIGITS.sub("0", path).rstrip("/").split("/")
    return [
        *dict.fromkeys(_PATH_WORD.findall(path)[:_PATH_WORDS]),
        f"{host}/{parts[0]}",
        f"depth {min(len(parts), 5) if path else 0}",
        f"type {parts[-1].rpartition('.')[2] if '.' in parts[-1] else ''}",
    ]


@lru_cache(maxsize=7 * DAY // (5 * MINUTE))
def _time(second_of_week: int) -> tuple[str, ...]:
    day, hour = divmod(second_of_week // HOUR, 24)
    is_weekend = day in (2, 3)  # the epoch was a Thursday
    return (
        f"minute {second_of_week % HOUR}",
        f"hour {hour}",
        f"hours from {hour // 3}",
        f"hours around {(hour + 1) // 3 % 8}",
        f"day {day}",
        f"weekend {is_weekend} {hour // 4}",
    )
