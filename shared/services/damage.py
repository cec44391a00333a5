"""Which of the jobs' blobs are missing or damaged. Nothing here writes to the store."""

from typing import NamedTuple

from shared.core.errors import DamagedError
from shared.storage.holdings import Backup
from shared.storage.jobs.heads import Head
from shared.storage.store import Store


class Damage(NamedTuple):
    job: str  # the name of the head
    part: str
    blob: str

    @property
    def name(self) -> str:
        return f"{self.job}/{self.part}"


def known_damage(store: Store) -> list[Damage]:
    """What requests and jobs have found unusable, and is not rebuilt yet. Reads only the heads."""
    return [
        Damage(head.job, part, head.blobs[part])
        for head in _heads(store)
        for part in head.damaged_parts
    ]


def find_damage(store: Store) -> list[Damage]:
    """The known damage, and whatever more is found by reading every blob that is in use."""
    found = []
    for head in _heads(store):
        damaged = {blob for blob in set(head.blobs.values()) if not _is_whole(store, head, blob)}
        found += [Damage(head.job, *named) for named in head.blobs.items() if named[1] in damaged]
    return found


def _heads(store: Store) -> list[Head]:
    return store.heads.read_many(*store.holdings().parts("blobs", Backup.CHECKPOINT))


def _is_whole(store: Store, head: Head, blob: str) -> bool:
    try:
        store.heads.check(blob)
    except DamagedError:
        return False
    return blob not in head.damaged
