"""Readers' marks, in pages of consecutive arrival numbers, and the small records beside them.

A change rewrites only the pages that it alters. A page has at most 33 KB, however it is marked.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from pyroaring import AbstractBitMap, BitMap

from shared.core.errors import DamagedError
from shared.core.records import Reader
from shared.core.times import to_iso
from shared.models.reader.marks import Change, Marks, ReaderView, Visits, WordMatches
from shared.models.reader.mutes import Mutes
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key, Put, Table
from shared.storage.content.numbers import ArrivalNumbers
from shared.storage.holdings import Holding, LeftOut, Origin, Sections, reader_holding
from shared.storage.readers.copies import COPIES_STAMP
from shared.storage.readers.keys import reader_items, reader_key
from shared.storage.readers.preferences import Preference

T = TypeVar("T")

# One Roaring container, which takes 8 KB at most.
PAGE_SIZE = 65_536
# These sort next to "mutes", in this order, so that one query reads a reader's whole view.
_PAGES, _VISITS, _WORDS = "marks#", "marks-visits", "marks-words"

_PAGE = Codec(tuple[bytes, bytes, bytes, bytes], version=1)
_VISITS_CODEC = Codec(tuple[int, int, bytes], version=1)
_WORDS_CODEC = Codec(tuple[tuple[str, ...], int, bytes, bytes], version=1)


class ReadMarks:
    def __init__(self, table: Table, mutes: Preference[Mutes]) -> None:
        self._table = table
        self._mutes = mutes

    def holdings(self) -> Iterator[Holding]:
        yield reader_holding("marks", export=self._export)
        yield reader_holding(_VISITS, export=self._export_visits)
        cache = LeftOut("it only saves searching articles again")
        yield Holding(f"reader/{_WORDS}", Origin.DERIVED, cache, export=cache)

    def view(self, reader: Reader | None) -> ReaderView:
        """The reader's mutes, marks and visits, in one round trip."""
        if reader is None:
            return ReaderView()
        items = self.read_ahead(reader.id)
        return ReaderView(
            reader,
            self._mutes.from_item(items.get(self._mutes.key(reader.id).sort)),
            Marks.joined(_marks(item) for sort, item in items.items() if sort.startswith(_PAGES)),
            _visits(items.get(_VISITS)),
            _decoded(items.get(_WORDS), _word_matches, WordMatches()),
            str(items.get(COPIES_STAMP, {}).get("stamp", "")),
        )

    def read_ahead(self, reader: str) -> dict[str, Item]:
        """The items of the reader's view, by sort key. A change then has nothing left to read."""
        partition, mutes = self._mutes.key(reader)
        return {k.sort: item for k, item in self._table.query(partition, first=_PAGES, last=mutes)}

    def get(self, reader: str) -> Marks:
        return Marks.joined(_marks(item) for _, item in reader_items(self._table, reader, _PAGES))

    def change(
        self,
        reader: str,
        changes: Sequence[tuple[Change, AbstractBitMap]],
        visit: Callable[[Visits], Visits] | None = None,
    ) -> int:
        """Applies the changes in order, and `visit` to the visits. Returns the items altered."""
        pages = {page for _, numbers in changes for page in _pages_of(numbers)}
        waiting: dict[Key, Callable[[Item | None], Item | None]] = {
            reader_key(reader, f"{_PAGES}{page:05d}"): partial(_changed_page, page, changes)
            for page in pages
        }
        if visit:
            waiting[reader_key(reader, _VISITS)] = partial(_changed_visits, visit)
        altered = 0
        while waiting:
            stored = self._table.get_many(waiting)
            writes = [
                Put(key, item, expect=stored.get(key, {"data": None}))
                for key, changed in waiting.items()
                if (item := changed(stored.get(key)))
            ]
            # An item conflicts if the same reader has changed it from elsewhere meanwhile.
            waiting = {key: waiting[key] for key in self._table.write_many(writes)}
            altered += len(writes) - len(waiting)
        return altered

    def save_word_matches(self, reader: str, matches: WordMatches) -> None:
        words, revision, searched, found = matches
        item = _WORDS_CODEC.to_item((words, revision, _serialized(searched), _serialized(found)))
        with self._table.aside():
            self._table.write(Put(reader_key(reader, _WORDS), item))

    def _export(self, reader: str) -> Sections:
        marks = self.get(reader)
        entries = ArrivalNumbers(self._table).get_many(marks.read | marks.unread | marks.hidden)

        def ids(numbers: Iterable[int]) -> list[str]:
            return [entries[number].id for number in numbers if number in entries]

        listed = {"read": ids(marks.read), "unread": ids(marks.unread), "hidden": ids(marks.hidden)}
        return {"marks": listed}

    def _export_visits(self, reader: str) -> Sections:
        visits = _visits(self._table.get(reader_key(reader, _VISITS)))
        return {"visits": [to_iso(end) for end in (visits.previous_end, visits.last_active) if end]}


def _changed_page(
    page: int, changes: Sequence[tuple[Change, AbstractBitMap]], item: Item | None
) -> Item | None:
    span = BitMap(range(page * PAGE_SIZE, (page + 1) * PAGE_SIZE))
    before = after = _marks(item)
    for change, numbers in changes:
        after = after.after(change, span & numbers)
    read, unread, hidden, saved = map(_serialized, after)
    return None if after == before else _PAGE.to_item((read, unread, hidden, saved))


def _changed_visits(visit: Callable[[Visits], Visits], item: Item | None) -> Item | None:
    if (after := visit(before := _visits(item))) == before:
        return None
    return _VISITS_CODEC.to_item((after.last_active, after.previous_end, _serialized(after.seen)))


def _pages_of(numbers: AbstractBitMap) -> range:
    return (
        range(numbers.min() // PAGE_SIZE, numbers.max() // PAGE_SIZE + 1) if numbers else range(0)
    )


def _marks(item: Item | None) -> Marks:
    return _decoded(item, lambda page: Marks(*map(_bitmap, _PAGE.from_item(page))), Marks())


def _visits(item: Item | None) -> Visits:
    def decode(stored: Item) -> Visits:
        last_active, previous_end, seen = _VISITS_CODEC.from_item(stored)
        return Visits(last_active, previous_end, _bitmap(seen))

    return _decoded(item, decode, Visits())


def _word_matches(item: Item) -> WordMatches:
    words, revision, searched, found = _WORDS_CODEC.from_item(item)
    return WordMatches(words, revision, _bitmap(searched), _bitmap(found))


def _decoded(item: Item | None, decode: Callable[[Item], T], empty: T) -> T:
    """A damaged item counts as empty, so that it cannot take every list away from its reader."""
    with suppress(DamagedError):
        if item:
            return decode(item)
    return empty


def _serialized(numbers: AbstractBitMap) -> bytes:
    return BitMap(numbers).serialize() if numbers else b""  # the copy is run-length optimised


def _bitmap(stored: bytes) -> BitMap:
    try:
        return BitMap.deserialize(stored) if stored else BitMap()
    except (ValueError, IndexError) as error:
        raise DamagedError("A stored bitmap is damaged.") from error
