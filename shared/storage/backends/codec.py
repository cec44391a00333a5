"""How a record becomes bytes: a version byte, a compression byte, then MessagePack."""

import sys
from io import BytesIO
from typing import Generic, TypeVar

from msgspec import DecodeError, Raw, msgpack

from shared.core.errors import DamagedError, StorageError, check_version
from shared.storage.backends.protocols import Item

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

T = TypeVar("T")

# A shorter record costs one write unit whether or not it is compressed.
_COMPRESS_FROM_BYTES = 900
# Reused, as creating a compressor takes a quarter as long as compressing an article. Thread-safe.
_COMPRESSOR = zstd.ZstdCompressor(1)
_ZIP_MAGIC, _ZSTD_MAGIC = b"PK", b"\x28\xb5\x2f\xfd"


class Codec(Generic[T]):
    """Serialises one type. Increase `version` for any change but a new field with a default.

    Versions before `oldest` raise OutdatedError. Only derived data may give up on them.
    """

    def __init__(self, kind: type[T], *, version: int, oldest: int = 1) -> None:
        self._name = kind.__name__
        self._decoder = msgpack.Decoder(kind)
        self._version, self._oldest = version, oldest

    def encode(self, record: T) -> bytes:
        packed = msgpack.encode(record)
        compress = len(packed) >= _COMPRESS_FROM_BYTES
        if compress:
            packed = _COMPRESSOR.compress(packed, _COMPRESSOR.FLUSH_FRAME)
        return bytes([self._version, compress]) + packed

    def decode(self, stored: bytes) -> T:
        try:
            version, compressed, packed = stored[0], stored[1], memoryview(stored)[2:]
            check_version(version, self._name, self._version, self._oldest)
            return self._decoder.decode(zstd.decompress(packed) if compressed else packed)
        except (IndexError, DecodeError, zstd.ZstdError) as error:
            raise DamagedError(f"A stored {self._name} is damaged: {error}") from error

    def to_item(self, record: T) -> Item:
        return {"data": self.encode(record)}

    def from_item(self, item: Item) -> T:
        return self.decode(data_of(item))


def is_whole(stored: bytes) -> bool:
    """Whether a record, a numpy archive or a compressed block opens, whatever it holds."""
    from zipfile import BadZipFile, ZipFile  # imported here, to keep it out of every cold start

    try:
        if stored.startswith(_ZIP_MAGIC):
            return ZipFile(BytesIO(stored)).testzip() is None
        if stored.startswith(_ZSTD_MAGIC):
            zstd.decompress(stored)
        else:
            Codec(Raw, version=255).decode(stored)
    except (BadZipFile, EOFError, ValueError, zstd.ZstdError, StorageError):
        return False
    return True


def data_of(item: Item, attribute: str = "data") -> bytes:
    stored = item[attribute]
    assert isinstance(stored, bytes)
    return stored
