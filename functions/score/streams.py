"""Keeps the streams equal to the table: each listed article in its present feeds and category."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import NamedTuple

from functions.score.numbering import is_numbered
from shared.core.batches import batched, grouped
from shared.core.records import Listing
from shared.models.lists.streams import CHUNK_SIZE, Chunk, Columns
from shared.runtime.jobs import Counts, Run
from shared.storage.jobs.heads import Head
from shared.storage.store import Store

# A key in the head's notes: the highest number given, which says how many chunks there should be.
_LAST = "last number"
# Articles read at once for a rebuild: a few MB, with their features.
_STEP = 2000


class StreamChanges(NamedTuple):
    parts: Mapping[str, bytes] = {}
    notes: Mapping[str, int] = {}


def update_streams(
    store: Store, head: Head, listings: Iterable[Listing], unlisted: Iterable[str]
) -> StreamChanges:
    """What to commit for these listings, with their first scores, and these unlisted ids."""
    if not is_numbered(head):
        return StreamChanges()
    changes: dict[int, Listing | None] = dict.fromkeys(store.articles.numbers(unlisted).values())
    changes |= {item.number: None if item.article.hidden else item for item in listings}
    changes.pop(0, None)

    parts, last = {}, _last_number(store, head)
    for index, numbers in grouped((number // CHUNK_SIZE, number) for number in changes).items():
        rebuilt = cache(partial(_rebuilt, store, index, last))
        chunk = store.streams.load(head, index, otherwise=rebuilt)
        has_changed = chunk.update({n: changes[n] for n in numbers}, head.generation + 1)
        if has_changed or rebuilt.cache_info().currsize:
            parts[store.streams.part(index)] = store.streams.encode(chunk)
    return StreamChanges(parts, {_LAST: max([last, *changes])})


def rebuild_streams(run: Run, head: Head) -> Counts | None:
    """Commits the newest chunk that the head lacks. None once it has them all."""
    store = run.store
    last = _last_number(store, head) if head.generation else 0
    for index in range(last // CHUNK_SIZE, -1, -1) if last else ():
        if (part := store.streams.part(index)) not in head.blobs:
            content = store.streams.encode(_rebuilt(store, index, last))
            store.heads.commit(head, run.clock(), parts={part: content}, notes={_LAST: last})
            return Counts({"stream chunks built": 1})
    return None


def _last_number(store: Store, head: Head) -> int:
    return int(head.notes[_LAST]) if _LAST in head.notes else store.numbers.last()


def _rebuilt(store: Store, index: int, last: int) -> Chunk:
    chunk = Chunk(index, Columns(), {})
    entries = store.numbers.between(chunk.first, min(chunk.first + CHUNK_SIZE - 1, last))
    for batch in batched(entries, _STEP):
        listings = store.articles.listings([entry.id for entry in batch])
        chunk.update({entry.number: listings.get(entry.id) for entry in batch}, revision=0)
    return chunk
