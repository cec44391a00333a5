"""A job's head: the item that names the blobs of its state. It changes as commits.py describes.

A commit also stores a journal of the table writes that go with the new state. The journal is
applied after the swap, by this run or the next, so its writes must be harmless if late or repeated.

The blobs are derived, so none is irreplaceable. Whoever cannot use one carries on without it, and
marks it on the head. The mark is work for the job, and stays until a commit replaces the blob.
"""

import logging
import re
import secrets
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from shared.core.errors import ConflictError, DamagedError, StorageError
from shared.core.records import Record, stable_id
from shared.core.times import HOUR
from shared.storage.backends.codec import Codec, is_whole
from shared.storage.backends.protocols import Blobs, Delete, Item, Key, Put, Table, Update, Write
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.commits import commit, swap_write, sweep
from shared.storage.jobs.pending import Entry, Pending, Work, distinct_ids

logger = logging.getLogger(__name__)

T = TypeVar("T")

# How long a replaced blob is kept, for cursors and warm processes that still read it.
KEEP_REPLACED = HOUR

_SWEEP_BATCH = 500  # blobs
# A journal up to this size is stored in the head: a blob costs as much as eight write units.
_SHORT_JOURNAL_BYTES = 2000
# A mark is an attribute of the head's item, named by this and the blob, so it costs no extra read.
_DAMAGED = "damaged "
# A blob is named JOB/GENERATION-NONCE-CHECKSUM-PART. Those of 0.1.0 have no checksum.
_NAME = re.compile(
    r"(?P<job>\w+)/[0-9]{1,12}-[0-9a-f]{8}-(?:(?P<checksum>[0-9a-f]{8})-)?(?P<part>\w+)"
)


class Head(Record, frozen=True):
    job: str
    generation: int = 0
    committed_at: int = 0
    blobs: Mapping[str, str] = {}  # from the job's own name for a part to the blob that holds it
    notes: Mapping[str, str | int] = {}  # small job-specific metadata
    # The journal, until its writes have been applied: in a blob or, if it is short, here.
    journal: str | None = None
    short_journal: bytes = b""
    damaged: frozenset[str] = frozenset()  # the blobs that someone has found unusable

    @property
    def damaged_parts(self) -> dict[str, None]:
        """The parts whose blobs are marked, in the form in which a commit drops them."""
        return {part: None for part, blob in self.blobs.items() if blob in self.damaged}

    @property
    def needs_mending(self) -> bool:
        return bool(self.journal or self.short_journal or self.damaged)

    @property
    def journal_is_lost(self) -> bool:
        return self.journal in self.damaged


class _Journal(Record, frozen=True):
    # Loosely typed, because MessagePack's decoder cannot tell text from bytes in one union.
    puts: list[tuple[Key, Mapping[str, Any], Mapping[str, Any]]]
    deletes: list[tuple[Key, Mapping[str, Any]]]
    updates: Sequence[tuple[Key, Mapping[str, Any], Mapping[str, Any]]] = ()  # they only set


_HEAD = Codec(Head, version=1)
_JOURNAL = Codec(_Journal, version=1)


class Heads:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self._table = table
        self._blobs = blobs

    def holdings(self) -> Iterator[Holding]:
        yield Holding("job/head", Origin.DERIVED, Backup.WITH_HEADS, live=True)

    def read(self, job: str) -> Head:
        return self.from_item(job, self._table.get(head_key(job)))

    def glance(self, job: str) -> Head:
        """Like read() at half the price, but it may be a second out of date."""
        key = head_key(job)
        return self.from_item(job, self._table.glance(key.partition).get(key))

    def read_many(self, *jobs: str) -> list[Head]:
        items = self._table.get_many(map(head_key, jobs))
        return [self.from_item(job, items.get(head_key(job))) for job in jobs]

    @staticmethod
    def from_item(job: str, item: Item | None) -> Head:
        if not item:
            return Head(job)
        marks = (name.removeprefix(_DAMAGED) for name in item if name.startswith(_DAMAGED))
        return replace(_HEAD.from_item(item), damaged=frozenset(marks))

    def content(self, blob: str) -> bytes:
        """The blob's bytes, checked against its name. Raises DamagedError."""
        content = self._blobs.get(blob)
        check_content(blob, content)
        return content

    def check(self, blob: str) -> None:
        """Raises DamagedError unless the blob is there and whole, whatever its schema."""
        content = self.content(blob)
        # A blob of 0.1.0 has no checksum, so it is whole if its container opens.
        if _checksum(blob) is None and not is_whole(content):
            raise DamagedError(f"The blob {blob} is damaged.")

    def load(
        self, blob: str | None, decode: Callable[[bytes], T], *, otherwise: Callable[[], T]
    ) -> T:
        """The decoded blob, or `otherwise()` if there is none or it cannot be used.

        The job that owns the blob passes a rebuild as `otherwise`. Others pass a stand-in.
        """
        if blob:
            try:
                return decode(self.content(blob))
            except DamagedError as error:
                self.mark_damaged(blob, error)
        return otherwise()

    def mark_damaged(self, blob: str, error: DamagedError) -> None:
        """Asks the blob's job to rebuild it, unless it has been replaced already."""
        # A mark that cannot be written is no reason to fail a request: the next reader tries again.
        with suppress(StorageError):
            head = self.read(blob.partition("/")[0])
            if blob in head.blobs.values() and blob not in head.damaged:
                logger.warning("Blob %s will be rebuilt. %s", blob, error)
                unchanged = {"generation": head.generation}
                mark = Update(head_key(head.job), set={_DAMAGED + blob: 1}, expect=unchanged)
                self._table.write(mark)

    def resume(self, job: str) -> Head:
        """Reads the head, and applies its journal if the last run did not."""
        head = self.read(job)
        if head.short_journal:
            self._apply_journal(head, _decode_journal(head.short_journal))
        elif head.journal:
            try:
                writes = _decode_journal(self._blobs.get(head.journal))
            except DamagedError:
                # Either another run has applied it since the head was read, or it is lost. Then
                # the work that it would have marked as done is still pending, and is done again.
                return replace(head, damaged=head.damaged | {head.journal})
            self._apply_journal(head, writes)
        return head

    def commit(
        self,
        base: Head,
        now: int,
        *,
        parts: Mapping[str, bytes | str | None],
        writes: Sequence[Write] = (),
        with_swap: Sequence[Put] = (),
        notes: Mapping[str, str | int] = {},
    ) -> Head:
        """Replaces the given parts and notes. Raises ConflictError.

        A part is new content, or the name of one of the base's blobs, or None to drop it.
        `writes` go in the journal. `with_swap` go in the transaction that replaces the head.
        """
        stem = f"{base.job}/{base.generation + 1}-{secrets.token_hex(4)}"
        contents = {part: given for part, given in parts.items() if isinstance(given, bytes)}
        named = {part: _name(stem, stable_id(part), content) for part, content in contents.items()}
        all_parts = {**base.blobs, **parts}
        kept = {part: name for part, name in all_parts.items() if isinstance(name, str)}
        new = {named[part]: content for part, content in contents.items()}
        replaced = sorted({*base.blobs.values()} - {*kept.values()})

        head = Head(base.job, base.generation + 1, now, kept | named, {**base.notes, **notes})
        head = replace(head, damaged=base.damaged.intersection(kept.values()))
        to_apply = [*writes, _garbage_write(replaced, now)] if replaced else writes
        if len(short := _encode_journal(to_apply)) <= _SHORT_JOURNAL_BYTES:
            head = replace(head, short_journal=short)
        else:
            journal = f"{stem}-journal"  # it lists itself as garbage, so it can have no checksum
            to_apply = [*writes, _garbage_write([*replaced, journal], now)]
            head, new[journal] = replace(head, journal=journal), _encode_journal(to_apply)

        def write_blobs() -> None:
            for name, content in new.items():
                self._blobs.put(name, content)

        def unused_write() -> Put:
            # A swap that was sent twice conflicts with itself, and then the blobs are in use.
            current = self.read(base.job)
            unused = new.keys() - {*current.blobs.values(), current.journal}
            return _garbage_write(sorted(unused), now)

        swap = [_head_write(head, expected=base.generation), *with_swap]
        commit(self._table, swap, _garbage_write([*new], now), write_blobs, unused_write)
        self._apply_journal(head, to_apply)
        return head

    def sweep(self, now: int) -> None:
        """Deletes the blobs that have been out of use for KEEP_REPLACED."""
        entries = Pending(self._table).batch(Work.SWEEP, until=now, ids=_SWEEP_BATCH)
        # A journal must be applied before it is deleted.
        for job in sorted({name.partition("/")[0] for name in distinct_ids(entries)}):
            self.resume(job)

        def delete_blobs(claimed: set[Key]) -> None:
            self._blobs.delete(distinct_ids([entry for entry in entries if entry.key in claimed]))

        sweep(self._table, {entry.key: entry.put().item for entry in entries}, delete_blobs)

    def _apply_journal(self, head: Head, writes: Sequence[Write]) -> None:
        Pending(self._table).apply(writes)
        settled = replace(head, journal=None, short_journal=b"")
        with suppress(ConflictError):
            self._table.write(_head_write(settled, expected=head.generation))


def could_hold(blob: str, job: str, part: str) -> bool:
    """Whether an untrusted blob name, as from a cursor, has the form commit() gives this part."""
    name = _NAME.fullmatch(blob)
    return name is not None and name.group("job", "part") == (job, stable_id(part))


def check_content(blob: str, content: bytes) -> None:
    """Raises DamagedError if the blob's name has a checksum, and the content does not match it."""
    if _checksum(blob) not in (None, zlib.crc32(content)):
        raise DamagedError(f"The blob {blob} is damaged: it does not match its checksum.")


def _checksum(blob: str) -> int | None:
    name = _NAME.fullmatch(blob)
    return int(name["checksum"], 16) if name and name["checksum"] else None


def _name(stem: str, part: str, content: bytes) -> str:
    return f"{stem}-{zlib.crc32(content):08x}-{part}"


def _head_write(head: Head, *, expected: int) -> Put:
    marks = {_DAMAGED + blob: 1 for blob in head.damaged}
    item = {**_HEAD.to_item(replace(head, damaged=frozenset())), **marks}
    return swap_write(head_key(head.job), item, head.generation, expected=expected)


def _garbage_write(names: list[str], now: int) -> Put:
    return Entry.of(Work.SWEEP, names, now + KEEP_REPLACED).put()


def _encode_journal(writes: Sequence[Write]) -> bytes:
    puts = [(put.key, put.item, put.expect) for put in writes if isinstance(put, Put)]
    deletes = [(write.key, write.expect) for write in writes if isinstance(write, Delete)]
    updates = [
        (write.key, write.set, write.expect) for write in writes if isinstance(write, Update)
    ]
    return _JOURNAL.encode(_Journal(puts, deletes, updates))


def _decode_journal(stored: bytes) -> list[Write]:
    journal = _JOURNAL.decode(stored)
    return [
        *(Put(*fields) for fields in journal.puts),
        *(Update(key, set=values, expect=expect) for key, values, expect in journal.updates),
        *(Delete(*fields) for fields in journal.deletes),
    ]


def head_key(job: str) -> Key:
    return Key(f"job#{job}", "head")
