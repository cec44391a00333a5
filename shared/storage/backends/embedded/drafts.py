"""Writes a file whole or not at all, and clears up after writers that were killed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from shared.core.times import HOUR

_SUFFIX = ".newsvane-draft"
_ABANDONED_AFTER = HOUR  # without a write


@contextmanager
def replacing(path: Path, *, drafts: str = f".*{_SUFFIX}") -> Iterator[IO[bytes]]:
    """Yields a hidden draft that only its owner can read. On success, it takes the path's place.

    First deletes the path's earlier drafts, and any abandoned file beside it that matches `drafts`.
    """
    folder, prefix = path.parent, f".{path.name}~"
    for other in folder.glob(drafts):
        with suppress(OSError):  # it has just been renamed, or it is someone else's
            is_abandoned = abs(time.time() - other.stat().st_mtime) > _ABANDONED_AFTER
            if is_abandoned or other.match(f"{escape(prefix)}*{_SUFFIX}"):
                other.unlink()
    draft = NamedTemporaryFile(dir=folder, prefix=prefix, suffix=_SUFFIX, delete=False)  # noqa: SIM115
    try:
        with draft:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    finally:
        Path(draft.name).unlink(missing_ok=True)
