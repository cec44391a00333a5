"""Splits text into words, and normalises away case, accents and punctuation."""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from shared.text.memo import Memo

# Thai, Lao, Myanmar and Khmer letters, with their vowel signs.
_UNSPACED_LETTERS = (
    "\u0e01-\u0e2e\u0e30-\u0e3a\u0e40-\u0e45\u0e47-\u0e4e\u0e81-\u0ece\u0edc-\u0edf"
    "\u1000-\u103f\u1780-\u17d3"
)
# Those, kana and Han are written without spaces. Hangul has none between a word and its particles.
_UNSPACED = (
    f"{_UNSPACED_LETTERS}\u3005\u3041-\u309a\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
# Accents, Hebrew and Arabic vowel points, soft hyphens and joiners: writers may leave them out.
_OPTIONAL = "\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u200c\u200d"
# Indic vowel signs are parts of words, though \w does not match them.
_VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0dff"
# (?-i:) turns off IGNORECASE, which takes 20 ms longer to compile over ranges this large.
_LETTER = rf"(?-i:[^\W\d_{_UNSPACED}])"
_LETTER_OR_DIGIT = rf"(?-i:[^\W_{_UNSPACED}])"
_RUN = rf"{_LETTER_OR_DIGIT}+(?:[{_OPTIONAL}{_VOWEL_SIGNS}]+{_LETTER_OR_DIGIT}*)*"

_WORD = rf"""
  (?P<unspaced>(?-i:[{_UNSPACED}]+))
| {_LETTER}(?:\.{_LETTER}(?!{_LETTER_OR_DIGIT}))+               # U.S.
| [a-z](?:\+\+|\#)(?![a-z])                                     # C++, F#
| [a-z]{{1,2}}&[a-z](?!{_LETTER_OR_DIGIT})                      # AT&T
| (?:[cdjlmnst]|qu|[dns][aeu]ll|all)(?=['’][aeiouhàâéèêîô])     # the article of l'homme
| [a-z]{{4,}}(?=[0-9]+(?!{_LETTER_OR_DIGIT}))                   # covid19, to match covid-19
| (?P<number>[0-9]+(?:,[0-9]{{3}}(?![0-9])|\.[0-9]+)+)          # 1,000.5
| {_RUN}(?:['’](?={_LETTER}){_RUN})*                            # don't, O'Brien
"""
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED_LETTERS}]")
# Bytes that never start an unspaced character in UTF-8: a check ten times as fast as the regex.
_NEVER_STARTS_UNSPACED = bytes([*range(0xE0), 0xE2])
_POSSESSIVE = re.compile(r"['’]s$")
# Marks removed by `fold`. The breve of Cyrillic й stays, as stemmers tell that letter from и.
_IGNORED = re.compile(rf"(?!(?<=и)\u0306)[{_OPTIONAL}'’. ]")
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

# Longer than any real word; it keeps pasted data out of keys and profiles.
MAX_WORD_LENGTH = 40
# The limit before folding, with room for accents. Normalising a long run of them is quadratic.
_MAX_WRITTEN_LENGTH = 4 * MAX_WORD_LENGTH

_NEVER_IN_A_WORD = bytes(
    code for code in range(128) if not chr(code).isalnum() and chr(code) not in ".,'+#&"
)
_LOWER_AND_BLANK = bytes.maketrans(
    string.ascii_uppercase.encode() + _NEVER_IN_A_WORD,
    string.ascii_lowercase.encode() + b" " * len(_NEVER_IN_A_WORD),
)


class Span(NamedTuple):
    word: str
    start: int
    end: int


def words(text: str) -> list[str]:
    """Every word in order, stop words included. Unspaced scripts give pairs of characters."""
    return list(chain.from_iterable(map(_known_chunks.__getitem__, chunks(text))))


def spans(text: str) -> Iterator[Span]:
    """Like `words`, but with each word's offsets in the text. Slower, and lazy."""
    for match in _word_pattern().finditer(text):
        start, end = match.span()
        if match["unspaced"]:
            for first in range(start, max(end - 1, start + 1)):
                last = min(first + 2, end)
                yield Span(_full_width(text[first:last]), first, last)
        elif match["number"]:
            yield Span(match[0].replace(",", "")[:MAX_WORD_LENGTH], start, end)
        elif word := fold(match[0][:_MAX_WRITTEN_LENGTH]):
            yield Span(word[:MAX_WORD_LENGTH], start, end)


@cache
def _word_pattern() -> re.Pattern[str]:
    """Compiled on first use, which saves 10 ms on cold starts that process no text."""
    return re.compile(_WORD, re.VERBOSE | re.IGNORECASE)


def fold(word: str) -> str:
    """One spelling for a word, whatever its case and accents."""
    decomposed = unicodedata.normalize("NFKD", word).casefold()
    bare = _IGNORED.sub("", _POSSESSIVE.sub("", decomposed))
    return (
        bare if bare.isascii() else unicodedata.normalize("NFC", bare).translate(_WITHOUT_STROKES)
    )


def chunks(text: str) -> list[bytes]:
    """Splits text at C speed into pieces that no word crosses, and that repeat enough to cache."""
    return spaced(text).replace(b", ", b"  ").replace(b". ", b"  ").split()


def spaced(text: str) -> bytes:
    # Strip curly quotes and dashes: attached to a word, they cause cache misses and a slow parse.
    text = text.replace("“", " ").replace("”", " ").replace("—", " ")
    return blanked(text.encode(errors="replace"))


def blanked(encoded: bytes) -> bytes:
    """The UTF-8 text with ASCII lower-cased and separators made spaces. Offsets do not change."""
    return encoded.translate(_LOWER_AND_BLANK)


def unspaced_characters(text: str) -> set[str]:
    """The text's characters from unspaced scripts, each of which may be a word alone."""
    if not text.encode(errors="replace").translate(None, _NEVER_STARTS_UNSPACED):
        return set()
    return set(_full_width("".join(_UNSPACED_RUN.findall(text))))


def is_pair_of_letters(word: str) -> bool:
    """Whether the word is from an unspaced alphabet, where two characters alone mean nothing."""
    return _UNSPACED_LETTER.match(word) is not None


def _full_width(characters: str) -> str:
    # NFKC would also split the Thai and Lao vowel "am", and so make three characters of a pair.
    if is_pair_of_letters(characters):
        return characters
    return unicodedata.normalize("NFKC", characters)


def words_of_chunk(chunk: bytes) -> tuple[str, ...]:
    # Most new chunks are a plain word or number, which needs no pattern.
    bare = chunk.strip(b".,'").removesuffix("’s".encode())
    if bare.isalpha() or chunk.isdigit():
        return (bare[:MAX_WORD_LENGTH].decode(),)
    return _parsed_chunks[chunk]


def _parse(chunk: bytes) -> tuple[str, ...]:
    return tuple(span.word for span in spans(unicodedata.normalize("NFC", chunk.decode())))


_known_chunks, _parsed_chunks = Memo(words_of_chunk), Memo(_parse)
