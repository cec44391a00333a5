"""What one reader has read, hidden and saved, by arrival number: exact, and kept for ever.

No model learns from it. The recommender has its own, bounded memory, in state.py.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from shared.core.records import Listing, Reader
from shared.core.times import DAY, MINUTE
from shared.models.lists.filters import Filter
from shared.models.lists.streams import Streams
from shared.models.reader.events import Kind
from shared.models.reader.mutes import Mutes
from shared.models.reader.state import VISIT_GAP

# What arrived in this long before a reader joined is unread for them. Anything earlier is read.
UNREAD_ON_JOINING = 14 * DAY
# A visit's end is stored no more often than this, to spare writes.
_VISIT_PRECISION = 2 * MINUTE
# Articles remembered as scrolled past. Their bitmap takes at most four write units.
_MOST_SEEN = 2000


class Change(Enum):
    READ = auto()
    UNREAD = auto()
    HIDE = auto()
    UNHIDE = auto()
    SAVE = auto()
    UNSAVE = auto()


# A reading time is not here: it is reported on leaving an article, which may be marked unread.
CHANGES: Mapping[Kind, Change] = {
    Kind.OPEN: Change.READ,
    Kind.LIKE: Change.READ,
    Kind.DISLIKE: Change.READ,
    Kind.MARK_READ: Change.READ,
    Kind.MARK_UNREAD: Change.UNREAD,
    Kind.HIDE: Change.HIDE,
    Kind.UNHIDE: Change.UNHIDE,
    Kind.BOOKMARK: Change.SAVE,
    Kind.UNBOOKMARK: Change.UNSAVE,
}


class Marks(NamedTuple):
    read: AbstractBitMap = FrozenBitMap()
    unread: AbstractBitMap = FrozenBitMap()  # marked unread, so unread however early it arrived
    hidden: AbstractBitMap = FrozenBitMap()
    saved: AbstractBitMap = FrozenBitMap()

    @classmethod
    def joined(cls, parts: Iterable["Marks"]) -> "Marks":
        return cls(*(BitMap.union(BitMap(), *bitmaps) for bitmaps in zip(*parts, strict=True)))

    def after(self, change: Change, numbers: AbstractBitMap) -> "Marks":
        match change:
            case Change.READ:
                return self._replace(read=self.read | numbers, unread=self.unread - numbers)
            case Change.UNREAD:
                return self._replace(read=self.read - numbers, unread=self.unread | numbers)
            case Change.HIDE:
                return self._replace(hidden=self.hidden | numbers)
            case Change.UNHIDE:
                return self._replace(hidden=self.hidden - numbers)
            case Change.SAVE:
                return self._replace(saved=self.saved | numbers)
            case Change.UNSAVE:
                return self._replace(saved=self.saved - numbers)


class Visits(NamedTuple):
    last_active: int = 0
    previous_end: int = 0  # of the visit before the latest
    seen: AbstractBitMap = FrozenBitMap()  # the latest arrivals that the reader scrolled past

    def previous_visit_end(self, now: int) -> int:
        """When the previous visit ended, or 0. A visit that is still going on does not count."""
        return self.previous_end if now - self.last_active < VISIT_GAP else self.last_active

    def continued(self, now: int, seen: AbstractBitMap) -> "Visits":
        """These visits, now that the reader is here and has scrolled past those articles."""
        if len(seen := self.seen | seen) > _MOST_SEEN:
            seen = seen[-_MOST_SEEN:]
        if abs(now - self.last_active) < _VISIT_PRECISION and seen == self.seen:
            return self
        return Visits(now, min(self.previous_visit_end(now), now), seen)


class WordMatches(NamedTuple):
    """Which articles have been searched for a reader's muted words, and which have one."""

    words: tuple[str, ...] = ()
    revision: int = 0  # of the streams, when it was brought up to date
    searched: AbstractBitMap = FrozenBitMap()
    found: AbstractBitMap = FrozenBitMap()


class ReaderView(NamedTuple):
    """All that decides which articles a reader is shown, and how. The default is a visitor's."""

    reader: Reader | None = None
    mutes: Mutes = Mutes()
    marks: Marks = Marks()
    visits: Visits = Visits()
    word_matches: WordMatches = WordMatches()
    copies_stamp: str = ""  # changes with their private copies; empty if they never had one

    def is_read(self, listing: Listing) -> bool:
        if self.reader is None or listing.number in self.marks.unread:
            return False
        is_early = listing.article.arrived_at < self.reader.created - UNREAD_ON_JOINING
        return is_early or listing.copy is not None or listing.number in self.marks.read

    def is_saved(self, listing: Listing) -> bool:
        return listing.copy.is_saved if listing.copy else listing.number in self.marks.saved

    def is_seen(self, listing: Listing) -> bool:
        return listing.number in self.visits.seen

    def passes(self, listing: Listing, unread: bool | None) -> bool:
        """Whether it meets a filter's `unread`. What the reader hid is neither read nor unread."""
        return unread is None or (
            self.is_read(listing) != unread and listing.number not in self.marks.hidden
        )

    def matches(self, listing: Listing, wanted: Filter) -> bool:
        return wanted.matches(listing) and self.passes(listing, wanted.unread)

    def shows(self, listing: Listing, unread: bool | None) -> bool:
        return self.passes(listing, unread) and not self.mutes.matches(listing.article)

    def unread(self, streams: Streams) -> FrozenBitMap:
        """Every listed article that `is_read` is false for, muted or hidden or not."""
        if self.reader is None:
            return streams.listed
        early = streams.arrived_before(self.reader.created - UNREAD_ON_JOINING)
        return streams.listed - self.marks.read - (early - self.marks.unread)


VISITOR = ReaderView()
