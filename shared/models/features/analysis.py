"""The one reading of an article's words, from which every model's input comes."""

import string
from functools import cached_property

from shared.models.features.embedding import packed_embedding
from shared.text.languages import SAMPLE_LENGTH, detect_language
from shared.text.terms import content_terms

# Characters of text analysed, about 400 words. Reading the rest doubles the cost and adds little.
_OPENING = 2500


class Analysis:
    """What depends on the article alone, each part computed when it is first asked for.

    Context adds what depends on the articles before it.
    """

    def __init__(self, title: str, text: str, language: str | None = None) -> None:
        self.language = language or language_of(title, text)
        self._title, self._opening = title, opening(text)

    @cached_property
    def title(self) -> list[str]:
        """The title's terms in order, without stop words."""
        return content_terms(self._title, self.language)

    @cached_property
    def text(self) -> list[str]:
        """The opening's terms in order, without stop words."""
        return content_terms(self._opening, self.language)

    @cached_property
    def embedding(self) -> bytes:
        return packed_embedding(self._title, self._opening, self.language)


def analyse(title: str, text: str, language: str | None = None) -> Analysis:
    return Analysis(title, text, language)


def language_of(title: str, text: str) -> str:
    return detect_language(f"{title} {text[:SAMPLE_LENGTH]}")


def opening(text: str) -> str:
    """The part of a text that is analysed, less any last word that the cut broke."""
    return text if len(text) <= _OPENING else text[:_OPENING].rstrip(string.ascii_letters)
