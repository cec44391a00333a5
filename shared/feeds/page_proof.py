"""Whether a page is the article that an entry announced, and not a wall put up in its place.

Consent notices, subscription offers and bot checks come in every language, so no phrase is looked
for. They give themselves away by not speaking of the entry, and by being the same for every link.
"""

import re
from collections.abc import Container
from itertools import filterfalse, pairwise
from zlib import crc32

from shared.feeds.extraction import Page
from shared.text.languages import detect_language
from shared.text.terms import content_terms
from shared.text.words import words

# Shares of a title's or a teaser's terms that a text must have; see docs/methods/feed-reading.md.
_TITLE_SHARE, _TEASER_SHARE = 0.5, 0.5
# Of a title's terms, when the page is headed by that title.
_HEADED_TITLE_SHARE = 0.25
# What a page adds is on the subject if it has such a share of the title's terms or of the teaser's,
# or if such a share of its own terms are theirs. A wall has one or two by chance.
_ADDED_TITLE_SHARE, _ADDED_TEASER_SHARE, _ADDED_DENSITY = 0.3, 0.2, 0.06
# A teaser with fewer terms, such as "Comments", cannot count against a page.
_TELLING_TERMS = 8
# In characters beyond the teaser. Offers and notices are shorter, and most articles longer.
_WALL_LENGTH = 1000
_MIN_PARAGRAPH = 40
# Enough to know a paragraph by.
_OPENING_WORDS = 8
# Enough paragraphs to know a wall again, and few enough to keep with the feed's state.
_SAMPLE = 16


def agrees(page: Page, title: str, teaser: str, *, has_media: bool = False) -> bool:
    """Whether the page's text speaks of what the entry's title and teaser do.

    An entry that `has_media`, as a comic does, may be whole without any text.
    """
    # A wall often repeats the title, which proves nothing.
    text = re.sub(re.escape(title), "", page.body.text, flags=re.IGNORECASE)
    if page.is_paywalled and len(text) - len(teaser) < _WALL_LENGTH:
        return False
    language = detect_language(f"{title} {teaser} {text[:1000]}")

    def every_term(passage: str) -> list[str]:
        return [term for term in content_terms(passage, language) if not term.isdecimal()]

    def terms(passage: str) -> set[str]:
        return set(every_term(passage))

    in_title, in_teaser, in_text = terms(title), terms(teaser), terms(text)
    added = _beyond(teaser, text)
    if len(words(title)) < 2 and not in_teaser:
        # There is little to compare. A number or a code is not even expected in the page.
        is_named = bool(in_title & terms(" ".join([*page.headings, text])))
        return len(added) >= _WALL_LENGTH or (not has_media and (is_named or not title.isalpha()))
    # A wall may follow the article's opening, so what is added must be on the subject too.
    # A wall is in sentences, so a long table or list is none.
    in_rows = sum(len(row) for row in added.split("\n\n") if len(row) < _MIN_PARAGRAPH)
    may_be_wall = teaser and added and in_rows < _WALL_LENGTH
    if may_be_wall and not _is_on_subject(every_term(added), in_title, in_teaser):
        return False
    if len(added) < _WALL_LENGTH:
        has_title = _share(in_title, in_text) > _TITLE_SHARE
    elif _share(in_title, terms(" ".join(page.headings))) >= _TITLE_SHARE:
        has_title = _share(in_title, in_text) >= _HEADED_TITLE_SHARE
    else:
        has_title = _share(in_title, in_text) >= _TITLE_SHARE
    if len(in_teaser) < _TELLING_TERMS:
        return has_title or _share(in_teaser, in_text) > _TEASER_SHARE
    # A long text has many of any teaser's terms, so it must have the title's too, or its phrases.
    if _share(_pairs(teaser), _pairs(text)) >= _TEASER_SHARE:
        return True
    is_described = _share(in_teaser, terms(page.description)) >= _TEASER_SHARE
    return has_title and (is_described or _share(in_teaser, in_text) >= _TEASER_SHARE)


def sample_of(page: Page) -> tuple[int, ...]:
    """Hashes of the page's longest paragraphs."""
    longest = sorted(_paragraphs(page), key=len, reverse=True)[:_SAMPLE]
    return tuple(map(_hash, longest))


def is_boilerplate(page: Page, teaser: str, elsewhere: Container[int]) -> bool:
    """Whether most of what the page adds to the teaser was also given for other links."""
    repeated = sum(len(text) for text in _paragraphs(page) if _hash(text) in elsewhere)
    own = len(page.body.text) - len(teaser) - repeated
    is_all_repeated = all(sampled in elsewhere for sampled in sample_of(page))
    return repeated > 0 and (is_all_repeated or own < min(repeated, _WALL_LENGTH))


def _is_on_subject(added: list[str], in_title: set[str], in_teaser: set[str]) -> bool:
    shared = sum(term in in_title or term in in_teaser for term in added)
    return (
        _share(in_title, set(added)) >= _ADDED_TITLE_SHARE
        or _share(in_teaser, set(added)) >= _ADDED_TEASER_SHARE
        or shared > _ADDED_DENSITY * len(added)
    )


def _beyond(teaser: str, text: str) -> str:
    """The text, less the paragraphs that the teaser was cut from."""
    start, whole = " ".join(words(teaser)[:_OPENING_WORDS]), " ".join(words(teaser))

    def is_in_teaser(paragraph: str) -> bool:
        in_order = words(paragraph)
        opening = " ".join(in_order[:_OPENING_WORDS])
        return opening in whole or start in " ".join(in_order)

    return "\n\n".join(filterfalse(is_in_teaser, text.split("\n\n"))) if whole else text


def _share(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0


def _pairs(text: str) -> set[str]:
    in_order = words(text)
    return set(map(" ".join, pairwise(in_order)))


def _paragraphs(page: Page) -> list[str]:
    return [text for text in page.body.text.split("\n\n") if len(text) >= _MIN_PARAGRAPH]


def _hash(paragraph: str) -> int:
    return crc32(paragraph.encode())
