"""Makes segments: from articles, or from other segments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from functions.search import postings
from functions.search.catalogue import Catalogue
from functions.search.documents import TERM_BYTES, Document, document
from functions.search.manifest import CATALOGUE, Built, IndexStore, Segment, new_name, overflow_of
from functions.search.postings import Postings, bounds_of
from functions.search.tiers import FULL_WORDS
from shared.core.batches import batched
from shared.core.records import Body
from shared.storage.content.articles import Articles

# Makes blocks of about 12 KB, so that little is lost to rounding up write units.
_WORDS_PER_BLOCK = 6000
# Full segments are never rewritten, so blocks shrink by this factor: most fit one read unit.
_FULL_SEGMENT_FACTOR = 4
# Words per new segment. Inverting takes about 50 bytes of memory a word.
_MAX_NEW_WORDS = 2_500_000
# Blocks merged at a time: few enough to fit in the processor's cache.
_BLOCKS_AT_ONCE = 128
_BODIES_AT_ONCE = 200


def build(articles: Articles, ids: Sequence[str], generation: int) -> Iterator[Built]:
    """Segments of the articles as they are now, with tombstones for hidden or deleted ones."""
    documents: list[Document] = []
    words = 0
    for doc in _documents(articles, ids):
        documents.append(doc)
        words += len(doc.terms) // TERM_BYTES
        if words >= _MAX_NEW_WORDS or doc.id == ids[-1]:
            count = _block_count(words)
            blocks = postings.split(postings.invert(documents), count, range(count + 1))
            built = _built(Catalogue.of(documents, generation), words, blocks)
            yield built._replace(
                languages=frozenset(doc.language for doc in documents if doc.terms)
            )
            documents, words = [], 0


def merge(index: IndexStore, segments: Sequence[Segment], *, oldest: bool) -> Built:
    """Merges segments, dropping superseded rows and, if they are the oldest, tombstones too."""
    stored = index.read(segments, [(segment.name, CATALOGUE) for segment in segments])
    catalogue = Catalogue.joined([Catalogue.unpack(packed) for packed in stored.values()])
    kept = catalogue.latest() & (catalogue.present | (not oldest))
    new_rows = bounds_of(kept)
    old_rows = pairwise(bounds_of([segment.articles for segment in segments]))
    parts = [
        postings.renumbered(_postings(index, segment), kept[first:last], int(new_rows[first]))
        for segment, (first, last) in zip(segments, old_rows, strict=True)
    ]
    words = sum(len(part.gaps) for part in parts)
    return _built(catalogue.only(kept), words, _merged(parts, _block_count(words)))


def _documents(articles: Articles, ids: Sequence[str]) -> Iterator[Document]:
    for batch in batched(ids, _BODIES_AT_ONCE):
        listings = articles.listings(batch)
        bodies = articles.bodies(listings)
        for id_ in batch:
            if listing := listings.get(id_):
                article = listing.article
                yield document(article, bodies.get(id_, Body()).text or article.summary)
            else:
                yield Document(id_)


def _block_count(words: int) -> int:
    factor = _FULL_SEGMENT_FACTOR if words >= FULL_WORDS else 1
    return max(1, factor * words // _WORDS_PER_BLOCK)


def _postings(index: IndexStore, segment: Segment) -> Postings:
    stored = index.read([segment], [(segment.name, block) for block in range(segment.blocks)])
    return postings.joined([postings.unpack(packed) for packed in stored.values()])


def _merged(parts: Sequence[Postings], blocks: int) -> Iterator[Postings]:
    edges = [*range(0, blocks, _BLOCKS_AT_ONCE), blocks]
    slices = zip(*(postings.split(part, blocks, edges) for part in parts), strict=True)
    for (first, last), pieces in zip(pairwise(edges), slices, strict=True):
        yield from postings.split(postings.merged(pieces), blocks, range(first, last + 1))


def _built(catalogue: Catalogue, words: int, blocks: Iterable[Postings]) -> Built:
    packed = {CATALOGUE: catalogue.pack(), **dict(enumerate(map(postings.pack, blocks)))}
    segment = Segment(new_name(), len(catalogue.ids), words, len(packed) - 1, overflow_of(packed))
    return Built(segment, packed)
