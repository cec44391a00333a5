"""The files that an evaluation writes."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from shared.core.errors import InvalidInputError


def check_outputs(inputs: Collection[Path], *outputs: Path | None) -> None:
    """Refuses unusable output paths before a long run starts, without touching the files."""
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InvalidInputError("--out and --report must be different files.")
    for path in paths:
        if path.is_dir():
            raise InvalidInputError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise InvalidInputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_file() and any(read.exists() and read.samefile(path) for read in inputs):
            raise InvalidInputError(f"Cannot write {path}: it is being read.")


def write_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    write_text(path, "".join(f"{json.dumps(row)}\n" for row in rows))


def write_text(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from error
