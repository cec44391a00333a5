"""The feeds, sources, words and categories that a reader never wants to see."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from shared.core.records import Article, Listing, Record, category_key
from shared.models.reader.events import CACHED_ARTICLES
from shared.net.links import in_unicode
from shared.text.languages import detect_language
from shared.text.terms import terms

_CACHED_WORDS = 4096


class Mutes(Record, frozen=True):
    sources: Sequence[str] = ()  # case-folded; a site covers its subdomains
    words: Sequence[str] = ()  # or phrases, in any inflection, in a title or summary
    topics: Sequence[str] = ()  # category keys
    feeds: Sequence[str] = ()  # ids; an article is muted if any feed that carried it is

    def __bool__(self) -> bool:
        return bool(self.sources or self.words or self.topics or self.feeds)

    def matches(self, article: Article) -> bool:
        source = f".{in_unicode(article.source or '').casefold()}"
        return (
            category_key(article.category) in self.topics
            or any(feed in self.feeds for feed in article.feeds)
            or any(source.endswith(f".{in_unicode(muted).casefold()}") for muted in self.sources)
            or any(_mentions(article, word) for word in self.words)
        )

    def without_muted_coverage(self, listing: Listing) -> Listing:
        """The listing, with the muted articles taken out of its story's other coverage."""
        if not (self and listing.also):
            return listing
        others = (
            other
            for other in listing.also
            if not self.matches(
                replace(
                    listing.article,
                    title=other.title,
                    source=other.source,
                    summary=other.summary,
                    feed=None,
                    later_feeds=other.feeds,
                )
            )
        )
        return replace(listing, also=tuple(others))


def _mentions(article: Article, word: str) -> bool:
    if len(word) == 1 and unicodedata.east_asian_width(word) == "W":
        # Chinese and Japanese terms are pairs of characters, so a single one matches no term.
        return word in article.title or word in article.summary
    language, article_text = _article_text(article.title, article.summary)
    return _phrase(word, language) in article_text


@lru_cache(CACHED_ARTICLES)
def _article_text(title: str, summary: str) -> tuple[str, str]:
    language = detect_language(f"{title}. {summary}")
    return language, "|".join(f" {' '.join(terms(text, language))} " for text in (title, summary))


@lru_cache(_CACHED_WORDS)
def _phrase(word: str, language: str) -> str:
    return f" {' '.join(terms(word, language))} "
