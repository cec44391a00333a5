"""Makes segments: from articles, or from other segments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise

from functions.search import pages, postings
from functions.search.catalogue import Catalogue
from functions.search.documents import TERM_BYTES, Document, Source, documents
from functions.search.manifest import CATALOGUE, Built, IndexStore, Segment, page_block
from functions.search.pages import Row
from functions.search.postings import Postings
from shared.core.batches import batched, batched_by_size
from shared.core.ragged import bounds_of
from shared.storage.content.articles import Articles

# Makes blocks of 3 to 4 KB, the most that one read unit covers.
_WORDS_PER_BLOCK = 1400
# A smaller segment is one block, of 12 KB at most: rounding up write units would cost it most.
_MIN_BLOCKS = 3
# Words per new segment. Inverting takes about 50 bytes of memory a word.
_MAX_NEW_WORDS = 2_500_000
# Blocks merged at a time: few enough to fit in the processor's cache.
_BLOCKS_AT_ONCE = 128
_BODIES_AT_ONCE = 400
# Splitting takes about 20 bytes of memory a character.
_CHARACTERS_AT_ONCE = 2_000_000


def build(articles: Articles, ids: Sequence[str], generation: int) -> Iterator[Built]:
    """Segments of the articles as they are now, with tombstones for hidden or deleted ones."""
    return _inverted(_stored_documents(articles, ids), generation)


def build_from(sources: Iterable[Source], generation: int) -> Iterator[Built]:
    return _inverted(_documents(sources), generation)


def _inverted(all_docs: Iterable[Document], generation: int) -> Iterator[Built]:
    for docs in batched_by_size(all_docs, _MAX_NEW_WORDS, _term_count):
        words = sum(map(_term_count, docs))
        count = _block_count(words)
        blocks = postings.pack(postings.invert(docs), count, range(count + 1))
        built = _built(Catalogue.of(docs, generation), map(_row, docs), words, blocks)
        yield built._replace(languages=frozenset(doc.language for doc in docs if doc.terms))


def merge(index: IndexStore, segments: Sequence[Segment], *, oldest: bool) -> Built:
    """Merges segments, dropping superseded rows and, if they are the oldest, tombstones too."""
    catalogue = catalogue_of(index, segments)
    kept = catalogue.latest() & (catalogue.present | (not oldest))
    new_rows = bounds_of(kept)
    old_rows = pairwise(bounds_of([segment.articles for segment in segments]))
    parts = [
        postings.renumbered(postings_of(index, segment), kept[first:last], int(new_rows[first]))
        for segment, (first, last) in zip(segments, old_rows, strict=True)
    ]
    words = sum(len(part.gaps) for part in parts)
    rows = compress(chain.from_iterable(_rows(index, segment) for segment in segments), kept)
    return _built(catalogue.only(kept), rows, words, _merged(parts, _block_count(words)))


def catalogue_of(index: IndexStore, segments: Sequence[Segment]) -> Catalogue:
    stored = index.read(segments, [(segment.name, CATALOGUE) for segment in segments])
    return Catalogue.joined([Catalogue.unpack(packed) for packed in stored.values()])


def postings_of(index: IndexStore, segment: Segment) -> Postings:
    return postings.joined(
        [*map(postings.unpack, index.read_blocks(segment, range(segment.blocks)))]
    )


def _rows(index: IndexStore, segment: Segment) -> Iterator[Row]:
    stored = index.read_blocks(segment, map(page_block, range(segment.pages)))
    return chain.from_iterable(map(pages.unpack, stored))


def _term_count(doc: Document) -> int:
    return len(doc.terms) // TERM_BYTES


def _row(doc: Document) -> Row:
    return Row(bytes.fromhex(doc.id), doc.language, doc.embedding)


def _stored_documents(articles: Articles, ids: Sequence[str]) -> Iterator[Document]:
    for batch in batched(ids, _BODIES_AT_ONCE):
        sources = [
            Source(article, text or article.summary, features)
            for article, text, features in articles.analysed(batch)
        ]
        made = {doc.id: doc for doc in _documents(sources)}
        yield from (made.get(id_) or Document(id_) for id_ in batch)


def _documents(sources: Iterable[Source]) -> Iterator[Document]:
    for part in batched_by_size(sources, _CHARACTERS_AT_ONCE, lambda source: len(source.text)):
        yield from documents(part)


def _block_count(words: int) -> int:
    blocks = -(-words // _WORDS_PER_BLOCK)
    return blocks if blocks > _MIN_BLOCKS else 1


def _merged(parts: Sequence[Postings], blocks: int) -> Iterator[bytes]:
    edges = [*range(0, blocks, _BLOCKS_AT_ONCE), blocks]
    slices = zip(*(postings.split(part, blocks, edges) for part in parts), strict=True)
    for (first, last), pieces in zip(pairwise(edges), slices, strict=True):
        yield from postings.pack(postings.merged(pieces), blocks, range(first, last + 1))


def _built(catalogue: Catalogue, rows: Iterable[Row], words: int, blocks: Iterable[bytes]) -> Built:
    packed = {CATALOGUE: catalogue.pack(), **dict(enumerate(blocks))}
    return Built.of(packed | pages.pack(rows), len(catalogue.ids), words)
