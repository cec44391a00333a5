"""A segment's articles, one row each, with the lengths, times and languages that ranking needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from functions.search.documents import Document
from shared.core.ragged import Integers, Mask
from shared.storage.backends.codec import Codec

# Little-endian, in the order of Catalogue's fields. S12 fits every language's name.
_TYPES = ("V10", "?", "<u4", "<u2", "<u2", "<i8", "S12")
_ID_PARTS = np.dtype([("prefix", "<u8"), ("rest", "<u2")])
_COLUMNS = Codec(list[bytes], version=1)


class Catalogue(NamedTuple):
    ids: NDArray[np.void]
    present: Mask  # false marks a removal
    generations: Integers  # the manifest generation in which each row was added
    # The rest are Document's fields of the same names, in the same order.
    title_words: Integers
    words: Integers
    listed_at: Integers
    languages: NDArray[np.bytes_]

    @classmethod
    def of(cls, documents: Sequence[Document], generation: int) -> "Catalogue":
        rows = [
            (bytes.fromhex(id_), bool(terms), generation, *rest)
            for id_, terms, *rest, _ in documents
        ]
        columns = zip(*rows, strict=True) if rows else [()] * len(_TYPES)
        return cls._make(map(np.array, columns, _TYPES))

    @classmethod
    def joined(cls, parts: Sequence["Catalogue"]) -> "Catalogue":
        return cls._make(map(np.concatenate, zip(*parts, strict=True))) if parts else cls.of([], 0)

    @classmethod
    def unpack(cls, packed: bytes) -> "Catalogue":
        return cls._make(map(np.frombuffer, _COLUMNS.decode(packed), _TYPES))

    def pack(self) -> bytes:
        return _COLUMNS.encode([column.tobytes() for column in self])

    def only(self, kept: Mask | slice) -> "Catalogue":
        return Catalogue._make(column[kept] for column in self)

    def id_of(self, row: int) -> str:
        return bytes(self.ids[row]).hex()

    def id_prefixes(self) -> Integers:
        return self.ids.view(_ID_PARTS)["prefix"]

    def latest(self, generation: int | None = None) -> Mask:
        """Marks each article's last row, ignoring rows that were added after the generation."""
        latest = np.ones(len(self.ids), bool)
        if generation is not None:
            latest &= self.generations <= generation
        # Ids are hashes, so 64 bits tell them apart. Only ids that repeat need deduplicating.
        prefixes = self.id_prefixes()
        in_order = np.sort(prefixes[latest])
        repeated = in_order[1:][in_order[1:] == in_order[:-1]]
        rows = np.flatnonzero(latest & np.isin(prefixes, repeated))[::-1]
        latest[rows] = False
        latest[rows[np.unique(prefixes[rows], return_index=True)[1]]] = True
        return latest
