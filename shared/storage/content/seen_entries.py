"""The entries that each feed has shown before: a snapshot, and a short log of the changes since.

DynamoDB bills a write by the size of the whole item. The snapshot is rewritten only once the log
has cost as much as that would, so a change costs about two units however long the feed is.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shared.core.records import Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository

_WRITE_UNIT_BYTES = 1024


class Fingerprint(Record, frozen=True, array_like=True):
    """An article's id, and short hashes of how its entry last looked."""

    id: str
    guid: bytes
    link: bytes
    title: bytes
    date: bytes
    text: bytes
    is_rated: bool = False  # its outside popularity is final


class SeenState(NamedTuple):
    revision: int
    fingerprints: Sequence[Fingerprint]  # the latest first
    next_slot: int  # where the next change goes; slot 0 holds the snapshot
    slots: Mapping[int, int]  # the revision stored in each slot


class _Change(Record, frozen=True):
    seen: Sequence[Fingerprint] = ()
    forgotten: Sequence[str] = ()


_CHANGE = Codec(_Change, version=1)


class SeenEntries(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("memory", Origin.DERIVED, Backup.COPY)]

    def recall(self, feed_id: str) -> SeenState:
        revision, credit, next_slot = 0, 0, 0
        fingerprints: Sequence[Fingerprint] = []
        slots = {}
        for key, item in self._table.query(_partition(feed_id)):
            slot, stored, written = int(key.sort), item["data"], item["revision"]
            assert isinstance(stored, bytes)
            assert isinstance(written, int)
            slots[slot] = written
            if written > revision:  # skip stale changes that predate the snapshot
                units = len(stored) // _WRITE_UNIT_BYTES + 1
                credit += -units if slot else units
                change = _CHANGE.decode(stored)
                stale = {*change.forgotten, *(entry.id for entry in change.seen)}
                unchanged = [entry for entry in fingerprints if entry.id not in stale]
                fingerprints = [*change.seen, *unchanged]
                revision, next_slot = written, slot + 1
        return SeenState(revision, fingerprints, next_slot if credit > 1 else 0, slots)

    def remember(self, feed_id: str, before: SeenState, fingerprints: Sequence[Fingerprint]) -> int:
        """Saves fingerprints, returning the revision. Raises ConflictError on a stale `before`."""
        known = {entry.id: entry for entry in before.fingerprints}
        seen = [entry for entry in fingerprints if known.pop(entry.id, None) != entry]
        if not seen and not known:
            return before.revision
        revision, slot = before.revision + 1, before.next_slot
        change = _Change(seen, list(known)) if slot else _Change(fingerprints)
        self._table.write(
            Put(
                Key(_partition(feed_id), f"{slot:03d}"),
                {**_CHANGE.to_item(change), "revision": revision},
                expect={"revision": before.slots.get(slot)},
            )
        )
        return revision

    def forget(self, feed_id: str) -> None:
        self._table.write_many([Delete(key) for key, _ in self._table.query(_partition(feed_id))])


def _partition(feed_id: str) -> str:
    return f"memory#{feed_id}"
