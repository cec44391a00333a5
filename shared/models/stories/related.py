"""Decides whether two articles that share terms are on the same subject."""

from collections.abc import Sequence
from typing import NamedTuple

from shared.core.records import Listing
from shared.models.features.embedding import unpack_embeddings
from shared.models.features.features import Features
from shared.models.stories.boilerplate import IGNORED_TERMS, title_prefix, title_suffix
from shared.text.terms import content_terms

# Thresholds chosen by reading what they relate among news articles and bare headlines. Shared
# terms alone relate "National Park Typeface" to "The Central Park Five", so meaning must agree.
_MIN_EMBEDDING_COSINE = 0.45
_MIN_SUM_OF_COSINES = 0.72
# For a language that has no embedding.
_MIN_TERM_COSINE = 0.25
_MIN_SHARED_TERMS = 2
# Summaries that end with the same this many characters have their feed's footer.
_FOOTER_LENGTH = 40


class Match(NamedTuple):
    listing: Listing
    features: Features
    term_cosine: float  # with the article whose related ones are sought


def on_same_subject(article: Match, matches: Sequence[Match]) -> list[Listing]:
    """The matches that are on the article's subject, the closest first."""
    vectors = unpack_embeddings([match.features.embedding for match in (article, *matches)])
    scored = [
        (match.term_cosine + meaning, match.listing)
        for match, meaning in zip(matches, (vectors[1:] @ vectors[0]).tolist(), strict=True)
        if _is_close(article, match, meaning) and _titles_agree(article, match)
    ]
    return [listing for _, listing in sorted(scored, key=lambda pair: -pair[0])]


def _is_close(article: Match, match: Match, meaning: float) -> bool:
    if article.features.embedding and match.features.embedding:
        return meaning >= max(_MIN_EMBEDDING_COSINE, _MIN_SUM_OF_COSINES - match.term_cosine)
    shared = set(article.features.terms).intersection(match.features.terms)
    return match.term_cosine >= _MIN_TERM_COSINE and len(shared) >= _MIN_SHARED_TERMS


def _titles_agree(first: Match, second: Match) -> bool:
    """Whether a title's term is in the other article, so that more than boilerplate is shared."""
    shared = set(first.features.terms).intersection(second.features.terms) - IGNORED_TERMS
    titles = [set(item.features.terms[: item.features.title_terms]) for item in (first, second)]
    if boilerplate := _possible_boilerplate(first) & _possible_boilerplate(second):
        # Boilerplate inflates both cosines, so the titles must make the case by themselves.
        shared -= set(content_terms(" ".join(boilerplate), first.features.language))
        return len(shared.intersection(*titles)) >= _MIN_SHARED_TERMS
    return any(shared & title for title in titles)


def _possible_boilerplate(match: Match) -> set[str]:
    title, summary = match.listing.article.title, match.listing.article.summary
    return {title_prefix(title), title_suffix(title), summary[-_FOOTER_LENGTH:]} - {""}
