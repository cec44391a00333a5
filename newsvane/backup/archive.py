"""The backup file: a signature, a version, frames of MessagePack, and a SHA-256 of all that."""

import hashlib
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from msgspec import DecodeError, Struct, msgpack

from shared.core.errors import InvalidInputError, NewerFormatError, StorageLimitError
from shared.storage.backends import limits
from shared.storage.backends.embedded.drafts import delete_abandoned, delete_drafts_of, replacing
from shared.storage.backends.protocols import Delete, Item, Key, Put
from shared.storage.jobs.restores import RESTORE_KEY

# 2 is laid out as 1 is, but holds kinds of record that a reader of 1 would not know.
VERSION = 2
_SIGNATURE = b"Newsvane backup\n"
_NUMBER = struct.Struct(">I")
_HEADER_BYTES = len(_SIGNATURE) + _NUMBER.size
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_CHUNK_BYTES = 1024 * 1024

# Far above the largest blobs, a board or a context, which have some tens of megabytes.
_MAX_BLOB_BYTES = 256 * 1024 * 1024
# A frame of items is closed at this size. With one more item it still fits in a transaction.
_FULL_FRAME_BYTES = 3 * 1024 * 1024
_MAX_ITEMS_BYTES = limits.MAX_TRANSACTION_BYTES
_FRAME_ITEMS = 2000
# Leaves room for the write that records a restore's progress.
_LIVE_FRAME_ITEMS = limits.MAX_TRANSACTION_WRITES - 1
_INTEGER_LIMIT = 2**63  # SQLite's; MessagePack allows larger integers

# A key and its item. None deletes the item that an earlier frame wrote under that key.
Row = tuple[Key, Item | None]


class Blob(Struct, frozen=True, array_like=True, tag=0):
    name: str
    content: bytes


class Items(Struct, frozen=True, array_like=True, tag=1):
    # Loosely typed, because MessagePack's decoder cannot tell text from bytes in one union.
    rows: list[tuple[Key, dict[str, Any] | None]]
    # Whether jobs and readers act on these items as soon as they are restored.
    live: bool = False

    def writes(self) -> list[Put | Delete]:
        return [Delete(key) if item is None else Put(key, item) for key, item in self.rows]


Frame = Blob | Items

_BLOB_START = msgpack.encode(Blob("", b""))[:2]
_FRAME = msgpack.Decoder(Frame)


def framed(rows: Iterable[Row], *, live: bool = False) -> Iterator[Items]:
    limit = _LIVE_FRAME_ITEMS if live else _FRAME_ITEMS
    batch: dict[Key, dict[str, Any] | None] = {}
    size = 0
    for key, item in rows:
        batch[key] = None if item is None else dict(item)
        size += limits.item_size(key, item or {})
        if len(batch) >= limit or size >= _FULL_FRAME_BYTES:
            yield Items(list(batch.items()), live)
            batch, size = {}, 0
    if batch:
        yield Items(list(batch.items()), live)


def write_archive(
    path: Path, frames: Iterable[Frame], approve: Callable[["Archive"], object] = lambda draft: None
) -> None:
    """Writes a file that only its owner can read.

    It replaces an earlier one only once it has been read back as a restore would, and approved.
    """
    checksum = hashlib.sha256()
    with _explaining_errors("write", path):
        if path.exists() and not _may_be_replaced(path):
            raise InvalidInputError(f"{path} exists and is not a backup. Give another file's name.")
        # A killed backup's draft is as large as the site, and may have filled the disk.
        delete_drafts_of(target := path.resolve())
        delete_abandoned(target.parent)
        with replacing(target) as draft:
            for piece in _pieces(frames):
                checksum.update(piece)
                draft.write(piece)
            draft.write(checksum.digest())
            draft.seek(0)
            approve(Archive(draft, path))


@contextmanager
def open_archive(path: Path) -> Iterator["Archive"]:
    """Validates the whole file first, so that a damaged one is refused before any write."""
    with _explaining_errors("read", path):
        if path.exists() and not path.is_file():
            raise InvalidInputError(f"{path} is not a file.")
        with path.open("rb") as file:
            yield Archive(file, path)


class Archive:
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file = file
        self._path = path
        self._end = os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES
        self._check_header()
        self.checksum = self._verified_checksum()
        for _ in self.frames():  # each is checked as it is read
            pass

    def frames(self) -> Iterator[Frame]:
        self._file.seek(_HEADER_BYTES)
        while self._file.tell() < self._end:
            try:
                frame = _FRAME.decode(self._next_frame())
                _check(frame)
            except (DecodeError, RecursionError, UnicodeError, StorageLimitError) as error:
                raise InvalidInputError(f"{self._path} cannot be restored. {error}") from error
            yield frame

    def _check_header(self) -> None:
        header = self._file.read(_HEADER_BYTES)
        if len(header) < _HEADER_BYTES or not header.startswith(_SIGNATURE):
            raise InvalidInputError(
                f"{self._path} is not a Newsvane backup. If it is compressed, unpack it first."
            )
        if _NUMBER.unpack_from(header, len(_SIGNATURE))[0] > VERSION:
            raise NewerFormatError(f"{self._path} is from a later Newsvane. Upgrade to restore it.")

    def _verified_checksum(self) -> str:
        checksum = hashlib.sha256()
        self._file.seek(0)
        for start in range(0, self._end, _CHUNK_BYTES):
            checksum.update(self._file.read(min(_CHUNK_BYTES, self._end - start)))
        if self._file.read() != checksum.digest():
            raise InvalidInputError(f"{self._path} is cut short or damaged: its checksum is wrong.")
        return checksum.hexdigest()

    def _next_frame(self) -> bytes:
        [size] = _NUMBER.unpack(self._file.read(_NUMBER.size))
        start = self._file.read(len(_BLOB_START))
        limit = _MAX_BLOB_BYTES if start == _BLOB_START else _MAX_ITEMS_BYTES
        left = size - len(start)
        if size > limit or not 0 <= left <= self._end - self._file.tell():
            raise StorageLimitError(f"It claims to hold a frame of {size:,} bytes.")
        return start + self._file.read(left)


def _pieces(frames: Iterable[Frame]) -> Iterator[bytes]:
    yield _SIGNATURE + _NUMBER.pack(VERSION)
    for packed in map(msgpack.encode, frames):
        if len(packed) > _MAX_BLOB_BYTES:
            raise StorageLimitError(f"A blob of {len(packed):,} bytes is too large to back up.")
        yield _NUMBER.pack(len(packed))
        yield packed


def _check(frame: Frame) -> None:
    """Rejects a frame that a store would reject halfway through a restore."""
    if isinstance(frame, Blob):
        limits.check_blob_name(frame.name)
        # Allow exactly one folder level, so that no blob's name collides with a folder's.
        if frame.name.count("/") != 1:
            raise StorageLimitError(f"{frame.name!r} is not the name of a job's blob.")
        return
    for key, item in frame.rows:
        if key == RESTORE_KEY:
            raise StorageLimitError("It holds part of an unfinished restore.")
        if not all(name and _is_storable(value) for name, value in (item or {}).items()):
            raise StorageLimitError("An item holds something other than text, bytes and integers.")
    size = sum(limits.check_writes(frame.writes()))
    too_large = size > _FULL_FRAME_BYTES + limits.MAX_ITEM_BYTES
    if frame.live and (too_large or len(frame.rows) > _LIVE_FRAME_ITEMS):
        raise StorageLimitError("A frame is too large for one transaction.")


def _is_storable(value: object) -> bool:
    return type(value) in (str, bytes) or (type(value) is int and value < _INTEGER_LIMIT)


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE.startswith(file.read(len(_SIGNATURE)))


@contextmanager
def _explaining_errors(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"Cannot {verb} {path}: {error.strerror}.") from error
