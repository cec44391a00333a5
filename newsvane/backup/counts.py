"""Counts a backup's frames as they pass."""

from collections.abc import Callable, Iterable, Iterator

from newsvane.backup.archive import Blob, Frame
from shared.runtime.jobs import Counts
from shared.storage.content.feeds import FEEDS
from shared.storage.holdings import partition_kind
from shared.storage.readers.keys import ACCOUNTS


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
        counts["readers"] += sum(partition_kind(key) == ACCOUNTS for key, _ in frame.rows)
        counts["feeds"] += sum(partition_kind(key) == FEEDS for key, _ in frame.rows)
        progress(len(frame.rows), None)
