"""Keeps the digests in step with the segments: makes them, merges them, and retires their rows."""

from collections.abc import Sequence
from itertools import starmap

import numpy as np
from msgspec.structs import replace

from functions.search import digests, pages
from functions.search.catalogue import Catalogue
from functions.search.manifest import CATALOGUE, Archive, Built, Digest, IndexStore, Manifest
from functions.search.postings import block_of
from functions.search.segments import catalogue_of, postings_of
from shared.core.batches import grouped
from shared.core.ragged import Integers, bounds_of

# The archive as it is to be, and the parts that it needs written.
Change = tuple[Archive, list[Built]]


def with_next_segment(index: IndexStore, manifest: Manifest) -> Change:
    """Digests the oldest segment that has no digest."""
    archive = manifest.archive
    recent = manifest.segments[archive.segments :]
    catalogue = catalogue_of(index, recent)
    current = catalogue.latest() & catalogue.present
    mean = (archive.words + catalogue.words[current].sum()) / max(archive.size + current.sum(), 1)
    own = slice(recent[0].articles)
    catalogue, current = catalogue.only(own), current[own]
    blocks = digests.digest(postings_of(index, recent[0]), catalogue, current, mean)
    built = _built(blocks, catalogue.listed_at)
    grown = replace(
        archive,
        digests=(*archive.digests, Digest(built.segment, level=0)),
        segments=archive.segments + 1,
        words=archive.words + int(catalogue.words[current].sum()),
        newest=int(catalogue.listed_at.max(initial=archive.newest)),
    )
    changed, parts = _retire(index, grown, archive.rows + np.flatnonzero(~current))
    return changed, [built, *parts]


def with_last_merged(index: IndexStore, archive: Archive, count: int) -> Change:
    chosen = [digest.part for digest in archive.digests[-count:]]
    stored = [index.read_blocks(part, range(CATALOGUE, part.blocks)) for part in chosen]
    first_rows = bounds_of([part.articles for part in chosen])[:-1].tolist()
    built = _built(
        digests.merge([blocks[1:] for blocks in stored], first_rows),
        np.concatenate([digests.unpack_column(blocks[0]) for blocks in stored]),
    )
    merged = Digest(built.segment, archive.digests[-1].level + 1)
    return replace(archive, digests=(*archive.digests[:-count], merged)), [built]


def without(index: IndexStore, manifest: Manifest, new: Sequence[Built]) -> Change:
    """Retires the digested rows of the articles that are being indexed again, or removed."""
    archive = manifest.archive
    if not archive.digests:
        return archive, []
    catalogue = Catalogue.joined([Catalogue.unpack(built.blocks[CATALOGUE]) for built in new])
    # An article's time in lists never moves forward, so one that is later than every row has none.
    catalogue = catalogue.only(~catalogue.present | (catalogue.listed_at <= archive.newest))
    wanted = grouped(
        ((part.name, block_of(term, part.blocks)), (term, first_row))
        for part, first_row in zip(archive.parts, archive.first_rows, strict=True)
        for term in digests.id_terms(catalogue).tolist()
    )
    rows: list[int] = []
    for address, packed in index.read(manifest.parts, [*wanted]).items():
        block = digests.unpack(packed)
        for term, first_row in wanted[address]:
            rows += (block.rows[block.span_of(term)] + first_row).tolist()
    # A word's hash may equal an id's, so check each row.
    places = dict(zip(rows, starmap(pages.locate, manifest.locate(rows)), strict=True))
    stored = index.read(manifest.segments, [address for address, _ in places.values()])
    named = set(map(bytes, catalogue.ids))
    rows = [row for row, (page, at) in places.items() if pages.unpack(stored[page])[at].id in named]
    changed, parts = _retire(index, archive, np.array(rows, np.int64))
    # Their lengths are unknown here, so the mean stays as it is.
    return replace(changed, words=archive.words * changed.size // max(archive.size, 1)), parts


def _retire(index: IndexStore, archive: Archive, rows: Integers) -> Change:
    if not len(rows):
        return archive, []
    if archive.retired:
        [packed] = index.read_blocks(archive.retired, [CATALOGUE])
        rows = np.concatenate([rows, digests.unpack_column(packed)])
    built = _built([], np.unique(rows))
    return replace(archive, retired=built.segment), [built]


def _built(blocks: Sequence[bytes], column: Integers) -> Built:
    return Built.of(
        {CATALOGUE: digests.pack_column(column), **dict(enumerate(blocks))}, len(column)
    )
