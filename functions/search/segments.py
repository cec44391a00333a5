"""Makes segments: from articles, or from other segments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from functions.search.catalogue import Catalogue
from functions.search.documents import TERM_BYTES, Document, document
from functions.search.manifest import CATALOGUE, Built, IndexStore, Segment, new_name, overflow_of
from functions.search.postings import (
    Postings,
    bounds_of,
    invert,
    joined,
    merged,
    pack,
    renumbered,
    split,
    unpack,
)
from functions.search.tiers import FULL_WORDS
from shared.core.batches import batched
from shared.core.records import Body
from shared.storage.content.articles import Articles

# About 12 KB, so that little is lost to rounding up write units.
_WORDS_PER_BLOCK = 6000
# A full segment is written once and read for ever, so its blocks mostly fit in one read unit.
_FULL_SEGMENTS_SHARE = 4
# Inverting takes some 50 bytes a word.
_MAX_NEW_WORDS = 2_500_000
# A merge works on so many blocks at a time, which fit in the processor's cache.
_BLOCKS_AT_ONCE = 128
_BODIES_AT_ONCE = 200


def build(articles: Articles, ids: Sequence[str], generation: int) -> Iterator[Built]:
    """The articles as they are now. Those that are not listed are marked as removed."""
    documents: list[Document] = []
    words = 0
    for one in _documents(articles, ids):
        documents.append(one)
        words += len(one.terms) // TERM_BYTES
        if words >= _MAX_NEW_WORDS or one.id == ids[-1]:
            count = _block_count(words)
            blocks = split(invert(documents), count, range(count + 1))
            built = _built(Catalogue.of(documents, generation), words, blocks)
            yield built._replace(languages=frozenset(it.language for it in documents if it.terms))
            documents, words = [], 0


def merge(index: IndexStore, segments: Sequence[Segment], *, oldest: bool) -> Built:
    """Drops overridden rows and, if nothing is older than these segments, marks of removal."""
    stored = index.read(segments, [(segment.name, CATALOGUE) for segment in segments])
    catalogue = Catalogue.joined([Catalogue.unpack(packed) for packed in stored.values()])
    kept = catalogue.latest() & (catalogue.present | (not oldest))
    new_rows = bounds_of(kept)
    old_rows = pairwise(bounds_of([segment.articles for segment in segments]))
    parts = [
        renumbered(_postings(index, segment), kept[first:last], int(new_rows[first]))
        for segment, (first, last) in zip(segments, old_rows, strict=True)
    ]
    words = sum(len(part.gaps) for part in parts)
    return _built(catalogue.only(kept), words, _merged(parts, _block_count(words)))


def _documents(articles: Articles, ids: Sequence[str]) -> Iterator[Document]:
    for batch in batched(ids, _BODIES_AT_ONCE):
        listings = articles.listings(batch)
        bodies = articles.bodies(listings)
        for one in batch:
            if listing := listings.get(one):
                article = listing.article
                yield document(article, bodies.get(one, Body()).text or article.summary)
            else:
                yield Document(one)


def _block_count(words: int) -> int:
    share = _FULL_SEGMENTS_SHARE if words >= FULL_WORDS else 1
    return max(1, share * words // _WORDS_PER_BLOCK)


def _postings(index: IndexStore, segment: Segment) -> Postings:
    stored = index.read([segment], [(segment.name, block) for block in range(segment.blocks)])
    return joined([unpack(packed) for packed in stored.values()])


def _merged(parts: Sequence[Postings], blocks: int) -> Iterator[Postings]:
    edges = [*range(0, blocks, _BLOCKS_AT_ONCE), blocks]
    slices = zip(*(split(part, blocks, edges) for part in parts), strict=True)
    for (first, last), pieces in zip(pairwise(edges), slices, strict=True):
        yield from split(merged(pieces), blocks, range(first, last + 1))


def _built(catalogue: Catalogue, words: int, blocks: Iterable[Postings]) -> Built:
    packed = {CATALOGUE: catalogue.pack(), **dict(enumerate(map(pack, blocks)))}
    segment = Segment(new_name(), len(catalogue.ids), words, len(packed) - 1, overflow_of(packed))
    return Built(segment, packed)
