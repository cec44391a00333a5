"""Articles that are indexed in memory, by the same code as the stored index.

They are those that an alert asks about, the newest while the index is damaged, or private copies.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import asdict

from functions.search.documents import Source
from functions.search.manifest import SCHEMA, Address, Built, IndexStore, Manifest
from functions.search.segments import build, build_from
from shared.core.records import Body
from shared.services.personal.copies import CACHED_READERS, OwnCopies
from shared.storage.store import Store

# Few enough to read and index within a request.
_ARTICLES = 300
# The latest copies, whose text is searched. Of the others, the summary is.
_COPIES_IN_FULL = 1000

NOTE = "The search index is being rebuilt, so only the newest articles were searched."


class Overlaid(Manifest, frozen=True, kw_only=True):
    """A manifest whose last segments are not stored."""

    in_memory: dict[Address, bytes]


def overlaid(manifest: Manifest, built: Iterable[Built]) -> Manifest:
    for segment, blocks, languages in built:
        fields = asdict(manifest)
        fields["segments"] += (segment,)
        fields["languages"] |= languages
        own = {(segment.name, number): block for number, block in blocks.items()}
        fields["in_memory"] = fields.get("in_memory", {}) | own
        manifest = Overlaid(**fields)
    return manifest


class MemoryIndex(IndexStore):
    def __init__(self, store: Store, ids: Sequence[str], generation: int) -> None:
        super().__init__(store.table)
        empty = Manifest(generation, schema=SCHEMA)
        self._manifest = overlaid(empty, build(store.articles, ids, generation))

    def manifest(self) -> Manifest:
        return self._manifest


class NewestArticles(MemoryIndex):
    def __init__(self, store: Store, generation: int) -> None:
        ids = [article_id for _, article_id in store.articles.newest(None, limit=_ARTICLES)]
        super().__init__(store, ids, generation)


@lru_cache(CACHED_READERS)
def segments_of(copies: OwnCopies) -> list[Built]:
    """Of generation 0, so that every page of a search sees them."""
    cards = sorted(map(copies.article, copies.saved), key=lambda card: -card.listed_at)
    bodies = copies.bodies([card.id for card in cards[:_COPIES_IN_FULL]])
    texts = (bodies.get(card.id, Body()).text or card.summary for card in cards)
    return list(build_from((Source(*pair, b"") for pair in zip(cards, texts, strict=True)), 0))
