"""The one reading of an article's words, from which every model's input comes."""

import string
from typing import NamedTuple

from shared.models.features.embedding import packed_embedding
from shared.text.languages import SAMPLE_LENGTH, detect_language
from shared.text.terms import content_terms

# Characters of text analysed, about 400 words. Reading the rest doubles the cost and adds little.
_OPENING = 2500


class Analysis(NamedTuple):
    """What depends on the article alone. Context adds what depends on the articles before it."""

    language: str
    title: list[str]  # terms in order, without stop words
    text: list[str]  # likewise, of the opening
    embedding: bytes


def analyse(title: str, text: str) -> Analysis:
    language, text = language_of(title, text), opening(text)
    return Analysis(
        language,
        content_terms(title, language),
        content_terms(text, language),
        packed_embedding(title, text, language),
    )


def language_of(title: str, text: str) -> str:
    return detect_language(f"{title} {text[:SAMPLE_LENGTH]}")


def opening(text: str) -> str:
    """The part of a text that is analysed, less any last word that the cut broke."""
    return text if len(text) <= _OPENING else text[:_OPENING].rstrip(string.ascii_letters)
