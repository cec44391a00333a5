"""Turns packed bodies into items, so that a backup suits any store and has no deleted text."""

from collections.abc import Iterable, Iterator

from newsvane.backup.archive import Row
from newsvane.backup.spill_file import SpillFile
from shared.core.batches import batched
from shared.storage.backends.protocols import Key
from shared.storage.content.packs import PACK, SPAN, Packs, Span

_PACKS_AT_ONCE = 32


class Unpacker:
    def __init__(self, packs: Packs, spill: SpillFile) -> None:
        self.lost: set[Key] = set()  # the bodies whose pack could not be read
        self._packs, self._spill = packs, spill

    def unpacked(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows without their spans, and then the bodies, by pack so that each is read once."""
        names = set()
        for key, item in rows:
            if not (item and key.sort == "card" and PACK in item):
                yield key, item
                continue
            yield key, {name: value for name, value in item.items() if name not in (PACK, SPAN)}
            if span := Span.of(item):
                names.add(span.pack)
                self._spill.add(span.pack, Key(key.partition, "body"), span.attributes)
        for batch in batched(sorted(names), _PACKS_AT_ONCE):
            spilled = (row for name in batch for row in self._spill.take(name))
            spans = {key: span for key, item in spilled if (span := Span.of(item))}
            bodies = self._packs.read(spans)
            self.lost |= spans.keys() - bodies.keys()
            yield from ((key, {"data": data}) for key, data in bodies.items())
