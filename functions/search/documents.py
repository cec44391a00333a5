"""Turns an article into hashed terms: its words, and tags such as its site, category and URL.

Every tag has a colon and no word does, so the two cannot collide.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from shared.core.batches import batched
from shared.core.errors import StorageError
from shared.core.records import Article, category_key
from shared.models.features.analysis import Analysis, checksum
from shared.models.features.features import read_features
from shared.net.links import in_unicode
from shared.text.affixes import bare_forms, takes_particles
from shared.text.corpus import Corpus
from shared.text.languages import DEFAULT_LANGUAGE, LANGUAGES
from shared.text.memo import Memo
from shared.text.terms import stem
from shared.text.words import chunks, unspaced_characters, words_of_chunk

# With 40 bits and a million terms, a query word's chance of a collision is one in a million.
HASH_BYTES = 5
# Hashes are padded to numpy's 64 bits.
TERM_BYTES = 8
_TERM = np.dtype("<u8")
# Positions have 16 bits. A stored text has 30,000 words at most, unless it is Chinese or Japanese.
MAX_TEXT_WORDS = 56_000
_MAX_TERMS = 65_535

_URL = re.compile(
    r"(?:\w+://)?(?:www\.)?(?P<host>[^/?#:]*)(?P<path>[^?#]*)(?P<query>[^#]*)", re.IGNORECASE
)


class Document(NamedTuple):
    """An article, ready to index. One with no terms is a tombstone: it marks a removal."""

    id: str
    terms: bytes = b""
    title_words: int = 0
    words: int = 0
    listed_at: int = 0
    language: str = DEFAULT_LANGUAGE
    embedding: bytes = b""


class Source(NamedTuple):
    article: Article
    text: str
    features: bytes  # as score stored them


def documents(sources: Sequence[Source]) -> Iterator[Document]:
    meanings = _languages_and_embeddings(sources)
    parts = [part for source in sources for part in (source.article.title, source.text)]
    corpus = Corpus(parts, [language for language, _ in meanings for _ in range(2)])
    hashes = batched((row.tobytes() for row in corpus.map(_known_hashes, _TERM).rows()), 2)
    for source, (title, body), meaning in zip(sources, hashes, meanings, strict=True):
        yield _document(source, title, body[: MAX_TEXT_WORDS * TERM_BYTES], *meaning)


def _languages_and_embeddings(sources: Sequence[Source]) -> list[tuple[str, bytes]]:
    """Those that score found, for each article that has not been edited since."""
    stored = list(map(_still_valid, sources))
    edited = [source for source, found in zip(sources, stored, strict=True) if not found]
    analysis = Analysis([(source.article.title, source.text) for source in edited])
    fresh = zip(analysis.languages, analysis.embeddings(), strict=True)
    return [found or next(fresh) for found in stored]


def _still_valid(source: Source) -> tuple[str, bytes] | None:
    with suppress(StorageError):  # search can do without damaged features
        features = read_features(source.features)
        if features.checksum == checksum(source.article.title, source.text):
            return features.language, features.embedding
    return None


def _document(
    source: Source, title: bytes, body: bytes, language: str, embedding: bytes
) -> Document:
    article, text, _ = source
    words = (len(title) + len(body)) // TERM_BYTES
    title += _bare_hashes(article.title, language)
    host, address = host_and_address(article.url or "")
    tags = [url_tag(address)] if address else []
    tags += map(feed_tag, article.feeds)
    in_title = unspaced_characters(article.title)
    tags += [character_tag(character, in_title=True) for character in sorted(in_title)]
    tags += map(character_tag, sorted(in_title | unspaced_characters(text)))
    # The category and site tags go between title and text, so that no phrase spans the two.
    separator = _category_and_site_tags(article.category, host, article.source)
    terms = b"".join([title, separator, body, *map(hashed, tags), _bare_hashes(text, language)])
    return Document(
        article.id,
        terms[: _MAX_TERMS * TERM_BYTES],
        len(title) // TERM_BYTES,
        words,
        article.listed_at,
        language,
        embedding,
    )


def hashed(term: str) -> bytes:
    digest = blake2b(term.encode(errors="replace"), digest_size=HASH_BYTES).digest()
    return digest.ljust(TERM_BYTES, b"\0")


def host_and_address(url: str) -> tuple[str, str]:
    """A URL's host, and the whole URL, both without scheme, www, trailing slash or fragment."""
    parts = _URL.match(url)
    assert parts  # every part is optional
    host = parts["host"].lower()
    return host, unquote(f"{host}{parts['path'].rstrip('/')}{parts['query'].rstrip('?')}")


def url_tag(address: str) -> str:
    return f"url:{address}"


def site_tag(site: str) -> str:
    return f"site:{in_unicode(site).casefold()}"


def feed_tag(feed_id: str) -> str:
    return f"feed:{feed_id}"


def category_tag(category: str) -> str:
    return f"category:{category_key(category)}"


def character_tag(character: str, *, in_title: bool = False) -> str:
    """The tag for one character of an unspaced script, which is otherwise indexed in pairs."""
    return f"{'title' if in_title else 'character'}:{character}"


@lru_cache(4096)
def _category_and_site_tags(category: str, host: str, source: str | None) -> bytes:
    names = host, source or ""
    sites = {name.split(".", cut)[-1] for name in names for cut in range(name.count(".") + 1)}
    tags = {category_tag(category), *map(site_tag, sites - {""})}
    return b"".join(map(hashed, sorted(tags)))


def _hashes_of_chunk(language: str, chunk: bytes) -> bytes:
    return b"".join([hashed(stem(word, language)) for word in words_of_chunk(chunk)])


def _bare_hashes(text: str, language: str) -> bytes:
    """Extra terms for the text's words without their particles."""
    if not takes_particles(text):
        return b""
    return b"".join(map(_known_bare_hashes[language].__getitem__, chunks(text)))


def _bare_hashes_of_chunk(language: str, chunk: bytes) -> bytes:
    return b"".join(
        hashed(term)
        for word in words_of_chunk(chunk)
        for term in sorted(readings(word, language) - {stem(word, language)})
    )


def readings(word: str, language: str) -> set[str]:
    """Every term under which a written word is indexed."""
    return {stem(form, language) for form in (word, *bare_forms(word))}


_known_bare_hashes = {name: Memo(partial(_bare_hashes_of_chunk, name)) for name in LANGUAGES}
_known_hashes = {language: Memo(partial(_hashes_of_chunk, language)) for language in LANGUAGES}
