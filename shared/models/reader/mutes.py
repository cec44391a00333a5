"""The sources, words and topics that a reader never wants to see."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from shared.core.records import Article, Listing, Record, category_key
from shared.text.languages import detect_language
from shared.text.terms import terms

# The largest board.
_CACHED_ARTICLES = 20_000
_CACHED_WORDS = 4096


class Mutes(Record, frozen=True):
    sources: Sequence[str] = ()  # case-folded; a site covers its subdomains
    words: Sequence[str] = ()  # or phrases, in any inflection, in a title or summary
    topics: Sequence[str] = ()  # category keys

    def __bool__(self) -> bool:
        return bool(self.sources or self.words or self.topics)

    def cover(self, article: Article) -> bool:
        source = f".{(article.source or '').casefold()}"
        return (
            category_key(article.category) in self.topics
            or any(source.endswith(f".{muted}") for muted in self.sources)
            or any(_mentions(article, word) for word in self.words)
        )

    def cleaned(self, listing: Listing) -> Listing:
        """Without the muted among its story's other articles."""
        if not (self and listing.also):
            return listing
        others = (
            one
            for one in listing.also
            if not self.cover(
                replace(listing.article, title=one.title, source=one.source, summary="")
            )
        )
        return replace(listing, also=tuple(others))

    def stand_in(self, listing: Listing, board: Mapping[str, Listing]) -> Listing | None:
        """For a list that shows each story once: the article, or another that is not muted."""
        if not self.cover(listing.article):
            return listing
        category = category_key(listing.article.category)
        others = (board[one.id] for one in listing.also if not self.cover(board[one.id].article))
        return next((one for one in others if category_key(one.article.category) == category), None)


def _mentions(article: Article, word: str) -> bool:
    if len(word) == 1 and unicodedata.east_asian_width(word) == "W":
        return word in article.title or word in article.summary  # terms are pairs of these
    language, wording = _wording(article.title, article.summary)
    return _phrase(word, language) in wording


@lru_cache(_CACHED_ARTICLES)
def _wording(title: str, summary: str) -> tuple[str, str]:
    language = detect_language(f"{title}. {summary}")
    return language, "|".join(f" {' '.join(terms(text, language))} " for text in (title, summary))


@lru_cache(_CACHED_WORDS)
def _phrase(word: str, language: str) -> str:
    return f" {' '.join(terms(word, language))} "
