"""A few articles, indexed in memory by the same code: for alerts, or if the index is damaged."""

from collections.abc import Sequence

from functions.search.manifest import SCHEMA, Address, IndexStore, Manifest, Segment
from functions.search.segments import build
from shared.storage.store import Store

# Few enough to read and index within a request.
_ARTICLES = 300

NOTE = "The search index is being rebuilt, so only the newest articles were searched."


class MemoryIndex(IndexStore):
    def __init__(self, store: Store, ids: Sequence[str], generation: int) -> None:
        super().__init__(store.table)
        built = list(build(store.articles, ids, generation))
        self._blocks = {new.segment.name: new.blocks for new in built}
        self._manifest = Manifest(
            generation,
            tuple(new.segment for new in built),
            frozenset().union(*(new.languages for new in built)),
            schema=SCHEMA,
        )

    def manifest(self) -> Manifest:
        return self._manifest

    def read(self, segments: Sequence[Segment], wanted: Sequence[Address]) -> dict[Address, bytes]:
        return {(name, block): self._blocks[name][block] for name, block in wanted}


class NewestArticles(MemoryIndex):
    def __init__(self, store: Store, generation: int) -> None:
        ids = [article_id for _, article_id in store.articles.newest(None, limit=_ARTICLES)]
        super().__init__(store, ids, generation)
