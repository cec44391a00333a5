"""The commit protocol, which lets a job run twice, overlap itself or die at any line.

A job's state is a set of immutable parts, named by one item that carries a generation number.
A commit lists its new parts as garbage and writes them. One transaction then swaps the item, if
its generation is unchanged, and takes the parts off the garbage list. Whatever stays on that list
is deleted by a later sweep. Heads keep their parts in blobs, and the search index in the table.
"""

from collections.abc import Callable, Mapping, Sequence

from shared.core.errors import ConflictError
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Write


def swap_write(key: Key, item: Item, generation: int, *, expected: int) -> Put:
    """Replaces the item only at the expected generation, which is zero if it does not exist."""
    return Put(key, {**item, "generation": generation}, expect={"generation": expected or None})


def commit(
    table: Table,
    swap: Sequence[Write],
    garbage: Put,
    write_parts: Callable[[], object],
    garbage_after_conflict: Callable[[], Put],
) -> None:
    """Writes the parts listed in `garbage`, then swaps. Raises ConflictError if it loses a race."""
    table.write(garbage)
    write_parts()
    try:
        table.transact([*swap, Delete(garbage.key, expect={**garbage.item, "claimed": None})])
    except ConflictError:
        # List the parts again: a sweep may have removed `garbage` before they were written.
        table.write(garbage_after_conflict())
        raise


def sweep(table: Table, due: Mapping[Key, Item], delete_parts: Callable[[set[Key]], None]) -> None:
    """Claims the due garbage entries, then deletes each claimed entry's parts and the entry."""
    if not due:
        return
    # A run may have stalled between writing its parts and its swap. The claim makes that swap fail.
    claims = [Put(key, {**item, "claimed": 1}, expect=item) for key, item in due.items()]
    claimed = due.keys() - table.write_many(claims)
    delete_parts(claimed)
    table.write_many([Delete(key) for key in sorted(claimed)])
