"""How a job commits, so that it may run twice, overlap itself or die at any line.

A job's state is a set of immutable blobs, named by one head item. To commit, the job writes new
blobs and a journal of the table writes that go with them, then swaps the head if nobody else has.
The swap is the only moment that matters. The journal is applied after it, by this run or the next,
and perhaps late or twice: it may hold only writes for which that does no harm.
"""

import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from shared.core.errors import ConflictError, MissingBlobError
from shared.core.records import Record, stable_id
from shared.core.times import HOUR
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Blobs, Delete, Key, Put, Table
from shared.storage.jobs.pending import Entry, Pending, Work, distinct_ids

# Cursors and warm processes may go on reading a replaced blob for so long.
KEEP_REPLACED = HOUR

_SWEEP_BATCH = 500
# A journal up to this size rides in the head, as a blob costs as much as eight write units.
_SHORT_JOURNAL_BYTES = 2000


class Head(Record, frozen=True):
    job: str
    generation: int = 0
    committed_at: int = 0
    blobs: Mapping[str, str] = {}  # from the job's own name for a part to the blob that holds it
    notes: Mapping[str, str | int] = {}  # the job's own small facts
    # The journal, until its writes have been applied: in a blob or, if it is short, here.
    journal: str | None = None
    short_journal: bytes = b""


class _Journal(Record, frozen=True):
    # Loosely typed, because MessagePack's decoder cannot tell text from bytes in one union.
    puts: list[tuple[Key, Mapping[str, Any], Mapping[str, Any]]]
    deletes: list[tuple[Key, Mapping[str, Any]]]


_HEAD = Codec(Head, version=1)
_JOURNAL = Codec(_Journal, version=1)


class Heads:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self._table = table
        self._blobs = blobs

    def read(self, job: str) -> Head:
        item = self._table.get(_key(job))
        return _HEAD.from_item(item) if item else Head(job)

    def resume(self, job: str) -> Head:
        """The head to build on, with whatever the last run left unfinished done."""
        head = self.read(job)
        if head.journal or head.short_journal:
            # If the journal is gone, another run has applied it since the head was read.
            with suppress(MissingBlobError):
                stored = self._blobs.get(head.journal) if head.journal else head.short_journal
                journal = _JOURNAL.decode(stored)
                puts = [Put(*fields) for fields in journal.puts]
                self._settle(head, [*puts, *(Delete(*fields) for fields in journal.deletes)])
        return head

    def commit(
        self,
        base: Head,
        now: int,
        *,
        parts: Mapping[str, bytes | str | None],
        writes: Sequence[Put | Delete] = (),
        notes: Mapping[str, str | int] = {},
    ) -> Head:
        """Replaces the given parts and notes. Raises ConflictError.

        A part is new content, or the name of one of the base's blobs, or None to drop it.
        """
        stem = f"{base.job}/{base.generation + 1}-{secrets.token_hex(4)}"
        journal = f"{stem}-journal"
        contents = {part: given for part, given in parts.items() if isinstance(given, bytes)}
        named = {part: f"{stem}-{stable_id(part)}" for part in contents}
        kept = {
            part: name for part, name in {**base.blobs, **parts}.items() if isinstance(name, str)
        }
        new = {named[part]: content for part, content in contents.items()}
        replaced = sorted({*base.blobs.values()} - {*kept.values()})

        def journal_that_sweeps(names: list[str]) -> list[Put | Delete]:
            sweep = Entry.of(Work.SWEEP, names, now + KEEP_REPLACED)
            return [*writes, sweep.added()] if names else [*writes]

        head = Head(base.job, base.generation + 1, now, kept | named, {**base.notes, **notes})
        to_apply = journal_that_sweeps(replaced)
        if len(short := _encode_journal(to_apply)) <= _SHORT_JOURNAL_BYTES:
            head = replace(head, short_journal=short)
        else:
            to_apply = journal_that_sweeps([*replaced, journal])
            head, new[journal] = replace(head, journal=journal), _encode_journal(to_apply)

        # Should this run die or lose the race, its blobs are swept. The swap calls that off.
        abandoned = Entry.of(Work.SWEEP, [*new], now + KEEP_REPLACED).added()
        self._table.write(abandoned)
        for name, content in new.items():
            self._blobs.put(name, content)
        unclaimed = Delete(abandoned.key, expect={**abandoned.item, "claimed": None})
        try:
            self._table.transact([_swap(head, expected=base.generation or None), unclaimed])
        except ConflictError:
            self._abandon(base.job, {*new}, now)
            raise
        self._settle(head, to_apply)
        return head

    def sweep(self, now: int) -> None:
        """Deletes the blobs that have been out of use long enough."""
        entries = Pending(self._table).batch(Work.SWEEP, until=now, ids=_SWEEP_BATCH)
        if not entries:
            return
        # A journal must be applied before it goes.
        for job in sorted({name.partition("/")[0] for name in distinct_ids(entries)}):
            self.resume(job)
        # A run may have slept between its blobs and its swap. The claim makes that swap fail.
        listed = [entry.added() for entry in entries]
        claims = [Put(put.key, {**put.item, "claimed": 1}, expect=put.item) for put in listed]
        in_use = self._table.write_many(claims)
        claimed = [entry for entry in entries if entry.key not in in_use]
        self._blobs.delete(distinct_ids(claimed))
        self._table.write_many([entry.removed() for entry in claimed])

    def _abandon(self, job: str, names: set[str], now: int) -> None:
        """Lists a lost commit's blobs again, in case the sweep came before they were written."""
        # A swap that was sent twice conflicts with itself, and then the blobs are in use.
        current = self.read(job)
        unused = names - {*current.blobs.values(), current.journal}
        self._table.write(Entry.of(Work.SWEEP, sorted(unused), now + KEEP_REPLACED).added())

    def _settle(self, head: Head, writes: Sequence[Put | Delete]) -> None:
        Pending(self._table).apply(writes)
        settled = replace(head, journal=None, short_journal=b"")
        with suppress(ConflictError):
            self._table.write(_swap(settled, expected=head.generation))


def could_hold(blob: str, job: str, part: str) -> bool:
    """Whether a name from outside, as in a cursor, is one that commit() gives to this part."""
    return bool(re.fullmatch(rf"{job}/[0-9]{{1,12}}-[0-9a-f]{{8}}-{stable_id(part)}", blob))


def _swap(head: Head, *, expected: int | None) -> Put:
    item = {**_HEAD.to_item(head), "generation": head.generation}
    return Put(_key(head.job), item, expect={"generation": expected})


def _encode_journal(writes: Sequence[Put | Delete]) -> bytes:
    puts = [(put.key, put.item, put.expect) for put in writes if isinstance(put, Put)]
    deletes = [(gone.key, gone.expect) for gone in writes if isinstance(gone, Delete)]
    return _JOURNAL.encode(_Journal(puts, deletes))


def _key(job: str) -> Key:
    return Key(f"job#{job}", "head")
