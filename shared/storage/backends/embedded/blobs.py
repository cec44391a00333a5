"""Blobs as files in a folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from shared.core.errors import MissingBlobError, StorageError
from shared.storage.backends.embedded.drafts import delete_abandoned, replacing
from shared.storage.backends.limits import check_blob_name
from shared.storage.backends.usage import Usage


class FolderBlobs:
    def __init__(self, folder: Path, usage: Usage) -> None:
        self._folder = folder
        self.usage = usage

    def get(self, name: str) -> bytes:
        self.usage.count("GetObject")
        with self._file(name) as path:
            try:
                return path.read_bytes()
            except FileNotFoundError:
                raise MissingBlobError(f"There is no blob named {name}.") from None

    def get_ranges(self, ranges: Mapping[str, range]) -> dict[str, bytes]:
        parts = {}
        for name, wanted in ranges.items():
            self.usage.count("GetObject")
            with self._file(name) as path, suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(wanted.start)
                parts[name] = file.read(len(wanted))
        return parts

    def put(self, name: str, content: bytes) -> None:
        self.usage.count("PutObject")
        with self._file(name) as path:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            # No blob's name starts with a dot, so every hidden file here is a draft.
            delete_abandoned(path.parent, ".*")
            with replacing(path) as draft:
                draft.write(content)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            self.usage.count("DeleteObject")
            with self._file(name) as path:
                path.unlink(missing_ok=True)

    def names(self) -> Iterator[str]:
        self.usage.count("ListObjectsV2")
        for path in self._folder.rglob("[!.]*"):
            if path.is_file():
                yield path.relative_to(self._folder).as_posix()

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        check_blob_name(name)
        try:
            yield self._folder / name
        except OSError as error:
            raise StorageError(str(error)) from error
