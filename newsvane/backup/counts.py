"""Counts a backup's frames as they pass."""

from collections.abc import Callable, Iterable, Iterator

from newsvane.backup.archive import Blob, Frame
from shared.runtime.jobs import Counts


def counted(
    frames: Iterable[Frame], counts: Counts, progress: Callable[[int, int | None], None]
) -> Iterator[Frame]:
    counts.update(readers=0, feeds=0, items=0, blobs=0)
    for frame in frames:
        yield frame
        if isinstance(frame, Blob):
            counts["blobs"] += 1
            continue
        counts["items"] += len(frame.rows)
        counts["readers"] += sum(key.partition == "readers" for key, _ in frame.rows)
        counts["feeds"] += sum(key.partition.startswith("feeds#") for key, _ in frame.rows)
        progress(len(frame.rows), None)
