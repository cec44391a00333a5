"""Which Snowball language a text is in, judged by its stop words, its letters and its script."""

import re
import unicodedata
from collections import Counter
from itertools import chain

from shared.core.batches import grouped
from shared.text.stop_words import STOP_WORDS
from shared.text.words import words

DEFAULT_LANGUAGE = "english"
LANGUAGES = tuple(STOP_WORDS)

# Characters sampled to detect a language: about 70 words, of which a third are stop words.
SAMPLE_LENGTH = 400
# Foreign stop words or letters needed to rule out English, where one is common ("Le Pen").
_MIN_FOREIGN_SIGNS = 2

# Latin letters beyond ASCII, and the other alphabets that Snowball has a language for.
_FOREIGN_LETTER = re.compile("[À-ÖØ-öø-\u024f\u0370-\u0bff]")
_TYPICAL_LETTERS = {
    "spanish": "ñ",
    "french": "çèêœ",
    "german": "äöüß",
    "portuguese": "ãõçê",
    "italian": "èìò",
    "swedish": "åäö",
    "danish": "åæø",
    "norwegian": "åæø",
    "polish": "ąęłńśż",
    "czech": "ěřů",
    "romanian": "ășț",
    "turkish": "çğışöü",
    "finnish": "äö",
    "hungarian": "őűöü",
}
# Other languages' stop words that English titles use, as words, names or abbreviations.
_ALSO_ENGLISH = STOP_WORDS[DEFAULT_LANGUAGE].union(
    "abcdefghijklmnopqrstuvwxyz",
    words(
        """ad al ante bat bio care ci co come con dan de del dell den die din door el em era eu
        go ha hat hay hi im jo la las lo los man men met mit mod nas ne os par per plus pod pour
        pro sa se sem sen sin son till tot uber un va van war"""
    ),
)


def _script(word: str) -> str:
    return "LATIN" if word[0].isascii() else unicodedata.name(word[0], "").partition(" ")[0]


# A sign of a language is one of its stop words or typical letters.
_LANGUAGES_OF_SIGN = grouped(
    (sign, language)
    for language, stop_words in STOP_WORDS.items()
    for sign in stop_words.union(_TYPICAL_LETTERS.get(language, ""))
)
_NEVER_ENGLISH = frozenset(sign.encode() for sign in _LANGUAGES_OF_SIGN.keys() - _ALSO_ENGLISH)
_ONLY_LETTERS = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_SCRIPT_OF = {language: _script(min(STOP_WORDS[language])) for language in LANGUAGES}
_MAIN_LANGUAGE_OF = {_SCRIPT_OF[language]: language for language in reversed(LANGUAGES)}


def detect_language(text: str) -> str:
    """English unless the text's opening shows otherwise. Chinese and Japanese need no language."""
    opening = unicodedata.normalize("NFC", text[:SAMPLE_LENGTH]).lower()
    letters = set() if opening.isascii() else set(_FOREIGN_LETTER.findall(opening))
    if not letters and _is_plainly_english(opening):
        return DEFAULT_LANGUAGE
    stop_words = _LANGUAGES_OF_SIGN.keys() & words(opening)
    if len(stop_words - _ALSO_ENGLISH) + len(letters) < _MIN_FOREIGN_SIGNS:
        return DEFAULT_LANGUAGE
    signs = stop_words | (_LANGUAGES_OF_SIGN.keys() & letters)
    votes = Counter(chain.from_iterable(map(_LANGUAGES_OF_SIGN.__getitem__, signs)))
    return max(LANGUAGES, key=votes.__getitem__)


def _is_plainly_english(opening: str) -> bool:
    """A fast path: splitting on non-letters settles most texts in a third of the time."""
    rough = opening.encode("ascii", "replace").translate(_ONLY_LETTERS).split()
    return len(_NEVER_ENGLISH.intersection(rough)) < _MIN_FOREIGN_SIGNS


def language_of_word(word: str, language: str) -> str:
    """The text's language, unless the word is in another script: "servers" in a Greek article."""
    if language == DEFAULT_LANGUAGE and word.isascii():
        return language
    script = _script(word)
    return language if script == _SCRIPT_OF[language] else _MAIN_LANGUAGE_OF.get(script, language)
