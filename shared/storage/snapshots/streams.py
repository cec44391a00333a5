"""Where the streams are kept: one blob for each chunk, named by the score job's head."""

from collections.abc import Callable
from functools import partial

from pyroaring import BitMap

from shared.core.records import Record
from shared.models.lists.streams import Chunk, Columns, Streams
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Table
from shared.storage.jobs.heads import Head, Heads

_PART = "streams "


class _StoredChunk(Record, frozen=True):
    columns: Columns
    streams: list[tuple[str, str, bytes]]  # kind, name, and a bitmap in Roaring's portable format


_CHUNK = Codec(_StoredChunk, version=1)


class StreamChunks:
    def __init__(self, table: Table, heads: Heads) -> None:
        self._table = table
        self._heads = heads
        self._latest: tuple[dict[str, Chunk], Streams] = {}, Streams([])

    def current(self, head: Head) -> Streams:
        """The head's streams, cached. A damaged chunk is empty until score has rebuilt it."""
        cached, streams = self._latest
        indexes = {
            blob: int(part.removeprefix(_PART))
            for part, blob in head.blobs.items()
            if part.startswith(_PART)
        }
        if indexes.keys() == cached.keys():
            return streams

        def load(blob: str) -> tuple[str, Chunk]:
            empty = partial(Chunk, indexes[blob], Columns(), {})
            return blob, self.load(head, indexes[blob], otherwise=empty)

        loads = (partial(load, blob) for blob in indexes if blob not in cached)
        known = cached | dict(self._table.at_once(*loads))
        chunks = {blob: known[blob] for blob in indexes}
        streams = Streams([*chunks.values()])
        self._latest = chunks, streams
        return streams

    def load(self, head: Head, index: int, *, otherwise: Callable[[], Chunk]) -> Chunk:
        def decode(content: bytes) -> Chunk:
            stored = _CHUNK.decode(content)
            streams = {
                (kind, name): BitMap.deserialize(bits) for kind, name, bits in stored.streams
            }
            return Chunk(index, stored.columns, streams)

        return self._heads.load(head.blobs.get(self.part(index)), decode, otherwise=otherwise)

    @staticmethod
    def part(index: int) -> str:
        return f"{_PART}{index}"

    @staticmethod
    def encode(chunk: Chunk) -> bytes:
        streams = [(*key, BitMap(chunk.streams[key]).serialize()) for key in sorted(chunk.streams)]
        return _CHUNK.encode(_StoredChunk(chunk.columns, streams))
