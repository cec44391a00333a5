"""The one reading of articles' words, from which every model's input comes."""

import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple
from zlib import crc32

import numpy as np

from shared.core.ragged import Integers, Ragged, bounds_of
from shared.models.features.embedding import packed_embeddings
from shared.text.corpus import Corpus
from shared.text.languages import SAMPLE_LENGTH, detect_language
from shared.text.terms import CONTENT_TERMS

# Characters of text analysed, about 400 words. Reading the rest doubles the cost and adds little.
_OPENING = 2500


class Terms(NamedTuple):
    """The terms of a batch in order, without stop words, as indexes into `names`."""

    names: list[str]
    running: Ragged  # a row for each article: its title, then its opening
    title_sizes: Integers

    def titles(self) -> Iterator[str]:
        """Each title's terms, joined by spaces."""
        for row, size in zip(self.running.rows(), self.title_sizes.tolist(), strict=True):
            yield " ".join(map(self.names.__getitem__, row[:size].tolist()))


class Analysis:
    """What depends on each article alone. Context adds what depends on the articles before it."""

    def __init__(self, articles: Sequence[tuple[str, str]], language: str | None = None) -> None:
        """Each article is a title and a text. Unless a language is given, its own is detected."""
        self.languages = [language or language_of(title, text) for title, text in articles]
        self._parts = [part for title, text in articles for part in (title, opening(text))]
        self._corpus = Corpus(self._parts, [name for name in self.languages for _ in range(2)])

    def terms(self) -> Terms:
        of_chunks = list(self._corpus.look_up(CONTENT_TERMS))
        numbers: dict[str, int] = defaultdict(count().__next__)
        table = Ragged(
            np.fromiter(map(numbers.__getitem__, chain.from_iterable(of_chunks)), np.intp),
            bounds_of(np.fromiter(map(len, of_chunks), np.intp, len(of_chunks))),
        )
        parts = self._corpus.texts.expanded(table)
        return Terms(list(numbers), Ragged(parts.values, parts.bounds[::2]), parts.sizes()[::2])

    def embeddings(self) -> list[bytes]:
        return packed_embeddings(self._parts, self._corpus)


def language_of(title: str, text: str) -> str:
    return detect_language(f"{title} {text[:SAMPLE_LENGTH]}")


def opening(text: str) -> str:
    """The part of a text that is analysed, less any last word that the cut broke."""
    return text if len(text) <= _OPENING else text[:_OPENING].rstrip(string.ascii_letters)


def checksum(title: str, text: str) -> int:
    """Of the words that are analysed, to tell whether an edit has outdated their analysis."""
    return crc32(f"{title}\n{opening(text)}".encode(errors="replace"))
