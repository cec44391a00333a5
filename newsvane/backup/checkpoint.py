"""The jobs' state at one instant, and which articles changed between two such instants."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from functions.search.manifest import CATALOGUE, MANIFEST_KEY, IndexStore, Manifest, keys_of_block
from shared.core.batches import batched
from shared.core.errors import ConflictError
from shared.storage.backends.protocols import Item, Key
from shared.storage.content.retention import RETENTION
from shared.storage.holdings import Backup, Holdings, Origin, partition_kind
from shared.storage.jobs.heads import Head, head_key
from shared.storage.jobs.pending import Entry, Work, distinct_ids
from shared.storage.snapshots import interactions, profiles
from shared.storage.store import Store

logger = logging.getLogger(__name__)

# Adapt's heads. Committing one overwrites items through its journal, which restarts a backup.
_DAILY_JOBS = (profiles.JOB, interactions.REVIEWING)

# Score's queue is read last, so every article in another queue is either in it or already scored.
_QUEUES = [*(work for work in Work if work not in (Work.SWEEP, Work.SCORE)), Work.SCORE]
_ABOUT_ARTICLES = {Work.SCORE, Work.RELIST, Work.INDEX, Work.LEARN}

# A checkpoint takes a fraction of a second, and a busy job commits every few seconds.
_ATTEMPTS = 20
# Search index blocks per read: about 2 MB.
_BLOCKS_AT_ONCE = 200


class Checkpoint(NamedTuple):
    heads: dict[str, Head]  # with their journals applied
    manifest: Manifest
    items: dict[Key, Item]  # the heads and the manifest, as stored
    entries: list[Entry]  # pending work
    retention: list[tuple[Key, Item]]  # retention's progress items, which change at each step
    numbered: int  # the highest arrival number
    amended: int  # the change log's last amendment

    def blobs(self) -> list[str]:
        return sorted({name for head in self.heads.values() for name in head.blobs.values()})


def all_holdings(store: Store) -> Holdings:
    """Every kind of stored item, including the search index's, which the store cannot import."""
    return store.holdings(*IndexStore(store.table).holdings())


def shows_a_site(holdings: Holdings, keys: Iterable[Key]) -> bool:
    """Whether there are articles, readers or feeds. Jobs on an empty store create none of them."""
    precious = {
        kind.partition("/")[0]
        for kind, holding in holdings.items()
        if holding.origin is Origin.PRECIOUS
    }
    return any(partition_kind(key) in precious for key in keys)


def jobs_with_heads(store: Store) -> list[str]:
    """The names of the jobs that have a head, taken from their blob folders' names."""
    return store.holdings().parts("blobs", Backup.CHECKPOINT)


def take_checkpoint(store: Store) -> Checkpoint:
    """Reads the heads and the queues, and retries if a head changed in the meantime."""
    index, jobs = IndexStore(store.table), jobs_with_heads(store)
    for _ in range(_ATTEMPTS):
        heads, manifest = {job: store.heads.resume(job) for job in jobs}, index.manifest()
        entries = [entry for work in _QUEUES for entry in store.pending.entries(work)]
        expected = {head_key(job): head.generation for job, head in heads.items()}
        expected[MANIFEST_KEY] = manifest.generation
        numbered, amended = store.numbers.last(), store.changes.last_amendment()
        items = store.table.get_many(expected)
        if expected == {key: items.get(key, {}).get("generation", 0) for key in expected}:
            retention = list(store.table.query(RETENTION))
            return Checkpoint(heads, manifest, items, entries, retention, numbered, amended)
    raise ConflictError("The jobs never paused.")


def changed_between(store: Store, first: Checkpoint, last: Checkpoint) -> set[str]:
    """The ids of the articles that changed between two checkpoints, found from the work queued.

    Arrivals and votes are still in adapt's queue, as it has not run. Edits are queued or indexed.
    """
    if any(first.heads[job].generation != last.heads[job].generation for job in _DAILY_JOBS):
        raise ConflictError("Adapt has run.")
    if first.retention != last.retention:
        raise ConflictError("Retention has run.")
    earlier = {entry.key for entry in first.entries}
    added = (entry for entry in last.entries if entry.key not in earlier)
    changed = set(distinct_ids([entry for entry in added if entry.work in _ABOUT_ARTICLES]))
    changed.update(entry.id for entry in store.numbers.between(first.numbered + 1, last.numbered))
    if first.manifest != last.manifest:
        changed.update(_indexed_between(store, first.manifest, last.manifest))
        # Add all hidden articles, as a segment merge may have dropped their deletion markers.
        changed.update(article.id for article in store.articles.hidden())
    return changed


def index_items(store: Store, manifest: Manifest) -> Iterator[tuple[Key, Item]]:
    """The search index's items, newest segment first, as a merge replaces those soonest."""
    keys = (
        key
        for segment in reversed(manifest.parts)
        for block in segment.block_numbers
        for key in keys_of_block(segment, block)
    )
    missing = 0
    for batch in batched(keys, _BLOCKS_AT_ONCE):
        items = store.table.get_many(batch)
        if len(items) < len(batch) and IndexStore(store.table).manifest() != manifest:
            raise ConflictError("A segment has been swept.")
        missing += len(batch) - len(items)
        yield from items.items()
    if missing:  # the index can be rebuilt, so the backup goes on
        logger.warning("Part of the search index is missing. `newsvane reindex` mends it.")


def _indexed_between(store: Store, first: Manifest, last: Manifest) -> Iterator[str]:
    # Imported here: only a backup during which the index changes needs numpy.
    from functions.search.catalogue import Catalogue

    for segment in set(last.segments).difference(first.segments):
        [packed] = IndexStore(store.table).read([segment], [(segment.name, CATALOGUE)]).values()
        catalogue = Catalogue.unpack(packed)
        rows = catalogue.only(catalogue.generations > first.generation)
        yield from map(rows.id_of, range(len(rows.ids)))
