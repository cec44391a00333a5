"""Finds the parts of the index that cannot be read, and starts the rebuild that replaces them."""

from msgspec.structs import replace

from functions.search.manifest import SCHEMA, IndexStore, Segment
from functions.search.segments import catalogue_of
from shared.core.batches import batched
from shared.core.errors import DamagedError, check_version
from shared.runtime.jobs import Counts
from shared.storage.backends.codec import is_whole

_BLOCKS_AT_ONCE = 200  # about 2 MB


def drop_damaged(stored: IndexStore, now: int) -> Counts | None:
    """Reads the whole index, and drops its damaged parts. None if it is sound and not suspected.

    If there are any, the job indexes every article again, the newest first, while the other
    segments answer queries. Raises ConflictError.
    """
    manifest = stored.manifest()
    check_version(manifest.schema, "search index", SCHEMA)
    if damaged := {part for part in manifest.parts if not _is_readable(stored, part)}:
        whole = tuple(segment for segment in manifest.segments if segment not in damaged)
        stored.commit(manifest, replace(manifest, segments=whole).rebuilding(), now)
        return Counts({"damaged parts of the index replaced": len(damaged)})
    if manifest.suspect:
        stored.commit(manifest, manifest, now)  # which clears the mark
        return Counts()
    return None


def indexed_ids(stored: IndexStore) -> set[str]:
    """The articles that a search can find."""
    catalogue = catalogue_of(stored, stored.manifest().segments)
    current = catalogue.only(catalogue.latest() & catalogue.present)
    return {bytes(article_id).hex() for article_id in current.ids}


def _is_readable(stored: IndexStore, part: Segment) -> bool:
    batches = batched(part.block_numbers, _BLOCKS_AT_ONCE)
    try:
        return all(
            is_whole(block) for batch in batches for block in stored.read_blocks(part, batch)
        )
    except DamagedError:
        return False
