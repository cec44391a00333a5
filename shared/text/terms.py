"""Words to terms, which are their stems, and back."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain

from Stemmer import Stemmer

from shared.text.languages import LANGUAGES, language_of_word
from shared.text.memo import Memo
from shared.text.stop_words import STOP_WORDS
from shared.text.words import chunks, spans, words_of_chunk


class _Stemmers(threading.local):
    """Per-thread stemmers by language, since a Stemmer is not thread-safe."""

    def __init__(self) -> None:
        self.of = cache(partial(Stemmer, maxCacheSize=0))


_stemmers = _Stemmers()


def terms(text: str, language: str) -> list[str]:
    """One term for each of the text's words, so that a term's index is its position."""
    return list(chain.from_iterable(map(terms_of_chunks(language), chunks(text))))


def content_terms(text: str, language: str) -> list[str]:
    """The terms in order, without the stop words."""
    return list(chain.from_iterable(map(CONTENT_TERMS[language].__getitem__, chunks(text))))


def terms_of_chunks(language: str) -> Callable[[bytes], tuple[str, ...]]:
    """A cached function from one of the pieces that `chunks` gives to its terms."""
    return _known_terms[language].__getitem__


def stem(word: str, language: str) -> str:
    """The term for one of the words that `words` or `spans` gave."""
    stemmed: str = _stemmers.of(language_of_word(word, language)).stemWord(word)
    return stemmed or word


def stems(word: str, languages: Iterable[str]) -> set[str]:
    """A query word's stem in each language, as a query is too short to detect its language."""
    return {stem(word, language) for language in languages}


def is_stop_word(word: str, language: str) -> bool:
    return word in STOP_WORDS[language_of_word(word, language)]


def readable_words(text: str, language: str) -> dict[str, str]:
    """For each term, the way that the text most often writes it."""
    written = Counter((word, text[start:end]) for word, start, end in spans(text))
    readable: dict[str, str] = {}
    for (word, spelling), _ in written.most_common():
        readable.setdefault(stem(word, language), spelling)
    return readable


def _terms_of_chunk(language: str, chunk: bytes) -> tuple[str, ...]:
    return tuple([stem(word, language) for word in words_of_chunk(chunk)])


def _content_of_chunk(language: str, chunk: bytes) -> tuple[str, ...]:
    found = words_of_chunk(chunk)
    return tuple([stem(word, language) for word in found if not is_stop_word(word, language)])


_known_terms = {language: Memo(partial(_terms_of_chunk, language)) for language in LANGUAGES}
CONTENT_TERMS = {language: Memo(partial(_content_of_chunk, language)) for language in LANGUAGES}
