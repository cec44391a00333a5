"""The words that may hide inside a written word, in scripts that attach particles to them.

A particle cannot be told from a word's own letters without a dictionary: the Hebrew for "museum"
starts with the letter for "from". So search indexes every reading, and the query picks one.
"""

import re
from itertools import product

_MIN_LETTERS = 2
# A query's word, and a word cut at its end, need more: short leftovers are other words.
_MIN_SURE_LETTERS = 3
_MAX_SUFFIX_LETTERS = 5


def _combined(*slots: str) -> set[str]:
    """Every prefix that has at most one particle from each slot, in order."""
    return set(map("".join, product(*(["", *slot.split()] for slot in slots)))) - {""}


# Hebrew, Arabic and Amharic: a conjunction, a preposition, then the article.
_PREFIXES = frozenset(
    _combined("ו", "ש כש", "ב כ ל מ", "ה")
    | _combined("و ف", "ب ك ل", "ال")
    | _combined("و ف", "لل")
    | _combined("የ በ ለ ከ")
)
_LONGEST_PREFIX = max(map(len, _PREFIXES))
# Those that are more often a particle than the start of a word.
_LIKELY_PREFIXES = frozenset(
    _combined("ו", "ה ב ל") | {prefix for prefix in _PREFIXES if prefix.endswith(("ال", "لل"))}
)
# Bengali to Sinhala, less Tamil, and Georgian: they attach case endings, and have no stemmer.
_SUFFIXING = "\u0980-\u0b7f\u0c00-\u0dff\u10d0-\u10ff"
_TAKES_SUFFIXES = re.compile(f"[{_SUFFIXING}]")
_TAKES_PARTICLES = re.compile(f"[\u05d0-\u05ea\u0621-\u064a\u1200-\u137f{_SUFFIXING}]")
# In UTF-8. Checking the bytes is five times as fast as the pattern.
_NEVER_STARTS_SUCH_A_LETTER = bytes([*range(0xD7), *range(0xE2, 0x100)])


def takes_particles(text: str) -> bool:
    if not text.encode(errors="replace").translate(None, _NEVER_STARTS_SUCH_A_LETTER):
        return False
    return _TAKES_PARTICLES.search(text) is not None


def bare_forms(word: str) -> list[str]:
    """What is left of the word without each particle that it may have."""
    if _TAKES_SUFFIXES.match(word):
        shortest = max(len(word) - _MAX_SUFFIX_LETTERS, _MIN_SURE_LETTERS)
        return [word[:end] for end in range(shortest, len(word))]
    return _without(_PREFIXES, word, _MIN_LETTERS)


def likely_bare_forms(word: str) -> list[str]:
    """The bare forms that are worth a search, when a query's own word has a prefix."""
    return _without(_LIKELY_PREFIXES, word, _MIN_SURE_LETTERS)


def _without(prefixes: frozenset[str], word: str, letters: int) -> list[str]:
    cuts = range(1, min(len(word) - letters, _LONGEST_PREFIX) + 1)
    return [word[cut:] for cut in cuts if word[:cut] in prefixes]
