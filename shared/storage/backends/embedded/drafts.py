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


def delete_abandoned(folder: Path, drafts: str = f".*{_SUFFIX}") -> None:
    for draft in folder.glob(drafts):
        with suppress(OSError):  # it has just been renamed, or it is someone else's
            if abs(time.time() - draft.stat().st_mtime) > _ABANDONED_AFTER:
                draft.unlink()


def delete_drafts_of(path: Path) -> None:
    """Whatever their age, so another process that is writing the path will fail."""
    for draft in path.parent.glob(f"{escape(_prefix(path))}*{_SUFFIX}"):
        with suppress(OSError):
            draft.unlink()


def _prefix(path: Path) -> str:
    return f".{path.name}~"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a hidden draft that only its owner can read. On success, it takes the path's place."""
    folder, prefix = path.parent, _prefix(path)
    draft = NamedTemporaryFile(dir=folder, prefix=prefix, suffix=_SUFFIX, delete=False)  # noqa: SIM115
    try:
        with draft:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    finally:
        Path(draft.name).unlink(missing_ok=True)
