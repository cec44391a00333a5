"""Tells a table of articles from another feed reader's export, by how the file begins."""

import gzip
import json
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shared.core.errors import InvalidInputError
from shared.feeds.stars.files import BOOKMARKS_FILE, GZIP_MAGIC, ZIP_MAGIC
from shared.feeds.stars.items import is_item

# Enough for the first row of nearly any table.
_START_BYTES = 2**21
_FIRST_OBJECT = re.compile(r"^[ \t]*+(\[[ \t]*+)?(?=\{)", re.MULTILINE)
_OPENS_A_DOCUMENT = re.compile(r'\s*\{[ \t]*\n|.*?[{,]\s*"(?:items|entries)"\s*:\s*\[', re.DOTALL)
_WORKBOOK = re.compile(rb"\[Content_Types\]\.xml|xl/|mimetypeapplication/vnd\.oasis")
_ROW_FIELDS = frozenset({"text", "url", "votes"})


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """The file itself or, for a pipe, a copy of what comes through it."""
    if not (path.is_fifo() or path.is_char_device() or path.is_socket()):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with path.open("rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def is_table(path: Path) -> bool:
    """False for an archive, a bookmarks file, and JSON that is a document and not rows."""
    start = _start_of(path)
    if start.startswith(ZIP_MAGIC):
        return bool(_WORKBOOK.search(start, 0, 4096))
    text = start.decode(json.detect_encoding(start), errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (opening := _FIRST_OBJECT.search(text)):
        return not BOOKMARKS_FILE.match(text)
    lead = text[: opening.start()].strip()
    is_first = lead in ("", "[")
    try:
        first, end = json.JSONDecoder(strict=False).raw_decode(text, opening.end())
    except (ValueError, RecursionError):  # damaged, or longer than what was read
        return not (_OPENS_A_DOCUMENT.match(text) if is_first else BOOKMARKS_FILE.match(text))
    is_export = is_item(first) or _wraps_a_list(first)
    if is_export and not is_first:
        line = text.count("\n", 0, opening.end()) + 1
        raise InvalidInputError(f"The file's JSON begins in line {line}. Delete what is above it.")
    is_laid_out = not (lead or opening[1]) and "\n" in text[opening.end() : end]
    return not (is_export or is_laid_out)


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if file.peek().startswith(GZIP_MAGIC):
                # The reader of tables says what is wrong with a damaged one.
                with suppress(EOFError, zlib.error, gzip.BadGzipFile):
                    return gzip.GzipFile(fileobj=file).read(_START_BYTES)
                return b""
            return file.read(_START_BYTES)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error


def _wraps_a_list(first: dict[str, object]) -> bool:
    """Such an object's own title, as "Starred", must not be taken for an article's."""
    if not _ROW_FIELDS.isdisjoint(first):
        return any(isinstance(item, dict) for item in _listed(first, "items", "entries"))
    nested = (value for value in first.values() if isinstance(value, dict))
    lists = (_listed(holder, *holder) for holder in (first, *nested))
    return [] in (first.get("items"), first.get("entries")) or any(
        is_item(item) or (isinstance(item, dict) and not {"title", "url", "link"}.isdisjoint(item))
        for items in lists
        for item in items
    )


def _listed(fields: dict[str, object], *names: str) -> list[object]:
    return [item for name in names if isinstance(found := fields.get(name), list) for item in found]
