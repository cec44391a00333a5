"""Where the streams are kept: one blob for each chunk, named by the score job's head."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pyroaring import BitMap

from shared.core.records import Record
from shared.models.lists.streams import Chunk, Columns, Streams
from shared.storage.backends.codec import Codec
from shared.storage.jobs.heads import Head, Heads

_PART = "streams "
_PARALLEL_READS = 8


class _StoredChunk(Record, frozen=True):
    columns: Columns
    streams: list[tuple[str, str, bytes]]  # kind, name, and a bitmap in Roaring's portable format


_CHUNK = Codec(_StoredChunk, version=1)


class StreamChunks:
    def __init__(self, heads: Heads) -> None:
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

        def load(blob: str) -> Chunk:
            empty = partial(Chunk, indexes[blob], Columns(), {})
            return cached.get(blob) or self.load(head, indexes[blob], otherwise=empty)

        with ThreadPoolExecutor(_PARALLEL_READS) as pool:
            chunks = dict(zip(indexes, pool.map(load, indexes), strict=True))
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
