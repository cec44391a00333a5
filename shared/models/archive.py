"""Serialises a model as a versioned numpy archive, without pickles."""

from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from shared.core.errors import DamagedError, check_version

Arrays = Mapping[str, NDArray[Any]]


def pack(arrays: Arrays, *, version: int) -> bytes:
    """Serialises the arrays with a format version. Equal arrays always give equal bytes."""
    archive = BytesIO()
    contents: dict[str, Any] = {"version": np.array(version), **arrays}
    np.savez(archive, **contents)
    return archive.getvalue()


def unpack(stored: bytes, kind: str, *, version: int, oldest: int | None = None) -> Arrays:
    """Raises OutdatedError for a version before `oldest`, which by default is the current one."""
    try:
        with np.load(BytesIO(stored), allow_pickle=False) as archive:
            check_version(int(archive["version"]), kind, version, oldest or version)
            return dict(archive)
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise DamagedError(f"A stored {kind} is damaged: {error}") from error


def to_array(items: Iterable[object]) -> NDArray[np.uint8]:
    """Encodes with msgpack, since numpy would pad every string to the length of the longest."""
    return np.frombuffer(msgpack.encode(list(items)), np.uint8)


def from_array(array: NDArray[np.uint8]) -> list[Any]:
    return msgpack.decode(array.tobytes(), type=list)
