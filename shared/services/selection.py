"""Which articles of the whole archive a reader is shown, as bitmaps of arrival numbers."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from shared.core.batches import batched
from shared.core.records import Listing
from shared.models.lists.filters import EVERYTHING, Filter
from shared.models.lists.streams import Entry
from shared.models.reader.marks import Change, ReaderView, WordMatches
from shared.models.reader.mutes import Mutes
from shared.storage.jobs.heads import Head
from shared.storage.snapshots.boards import JOB
from shared.storage.store import Store

# Articles searched for muted words in one request, the newest first: about a second's work.
_MOST_SEARCHED = 5000
_FEWEST_SEARCHED = 100  # one round trip's worth
# The result of searching fewer is not stored, as a write costs more than reading them again.
_WORTH_STORING = 10


class UnreadCounts(NamedTuple):
    total: int
    feeds: dict[str, int]  # by id, without those that have none
    categories: dict[str, int]  # by name, likewise
    new: int  # of the total, those that arrived since the previous visit
    since: int | None  # when that visit ended


class Selection:
    """One request's view of the archive. It does not see marks that are made after it."""

    def __init__(self, store: Store, view: ReaderView, head: Head | None = None) -> None:
        self._store, self._view = store, view
        self._head = head or store.heads.read(JOB)
        self.streams = store.streams.current(self._head)

    @cached_property
    def unread(self) -> FrozenBitMap:
        """Every unread article, even if the reader has muted or hidden it."""
        return self._view.unread(self.streams)

    @property
    def saved(self) -> FrozenBitMap:
        """The bookmarks. Mutes do not apply to them."""
        return self.streams.listed & self._view.marks.saved

    def numbers(self, wanted: Filter, on_board: Iterable[Listing] = ()) -> FrozenBitMap:
        """The articles that match, less those that the reader has muted or hidden."""
        found = self.candidates(wanted, on_board) - self._view.marks.hidden
        return found - self._with_muted_words(found)

    def candidates(self, wanted: Filter, on_board: Iterable[Listing] = ()) -> FrozenBitMap:
        """Like numbers(), for a caller that reads the articles, and tests them for muted words."""
        streams, mutes, known = self.streams, self._view.mutes, self._known_matches
        found = streams.select(wanted, on_board) - known.found
        if wanted.unread is not None:
            found = found & self.unread if wanted.unread else found - self.unread
            found = found - self._view.marks.hidden
        for category in mutes.topics:
            found = found - streams.categories.get(category, BitMap())
        for feed in mutes.feeds:
            found = found - streams.feeds.get(feed, BitMap())
        return found - streams.of_sites(mutes.sources)

    def shown(
        self, numbers: AbstractBitMap, expected: int, *, start: str | None, newest_first: bool
    ) -> Iterator[Entry]:
        """These in order, less the muted and hidden. About `expected` are searched at a time."""
        numbers = numbers & (self.candidates(EVERYTHING) - self._view.marks.hidden)
        entries = self.streams.ordered(numbers, start=start, newest_first=newest_first)
        for batch in batched(entries, min(max(expected, _FEWEST_SEARCHED), _MOST_SEARCHED)):
            muted = self._with_muted_words(FrozenBitMap([entry.number for entry in batch]))
            yield from (entry for entry in batch if entry.number not in muted)

    def counts(self, now: int) -> UnreadCounts:
        """Each count is the length of the newest-first list with the same filter."""
        streams, unread = self.streams, self.numbers(Filter(unread=True))
        count = unread.intersection_cardinality
        feeds = {feed: n for feed, stream in streams.feeds.items() if (n := count(stream))}
        categories = {
            name: n
            for key, name in streams.spellings.items()
            if (n := count(streams.categories[key]))
        }
        since = self._view.visits.previous_visit_end(now) or None
        return UnreadCounts(len(unread), feeds, categories, count(self.new_since_visit(now)), since)

    def new_since_visit(self, now: int) -> FrozenBitMap:
        """All that has arrived since the previous visit ended. On a first visit, nothing."""
        since = self._view.visits.previous_visit_end(now)
        if not since:
            return FrozenBitMap()
        return self.streams.listed - self.streams.arrived_before(since + 1)

    def mark(self, numbers: AbstractBitMap, *, read: bool) -> FrozenBitMap:
        """Marks the listed ones of these. Returns those that it changed, with which to undo it."""
        assert self._view.reader is not None
        changed = self.unread & numbers if read else (self.streams.listed - self.unread) & numbers
        change = Change.READ if read else Change.UNREAD
        self._store.marks.change(self._view.reader.id, [(change, changed)])
        return changed

    def mark_all_read(self, wanted: Filter, *, through: int | None = None) -> FrozenBitMap:
        """Marks muted articles too, so that lifting a mute does not bring back a backlog.

        `through` is the highest number that the reader was shown: later arrivals stay unread.
        """
        found = self.streams.select(wanted)
        return self.mark(found if through is None else found[: found.rank(through)], read=True)

    @cached_property
    def _known_matches(self) -> WordMatches:
        known, revision = self._view.word_matches, self._head.generation
        words = tuple(self._view.mutes.words)
        if not words or known.words != words or known.revision > revision:
            return WordMatches(words, revision)
        reworded = self.streams.reworded_since(known.revision)
        return WordMatches(words, revision, known.searched - reworded, known.found - reworded)

    def _with_muted_words(self, numbers: FrozenBitMap) -> AbstractBitMap:
        known = self._known_matches
        if not (known.words and self._view.reader):
            return known.found
        entries = islice(self.streams.ordered(numbers - known.searched), _MOST_SEARCHED)
        searched = {entry.id: entry.number for entry in entries}
        mutes, articles = Mutes(words=known.words), self._store.articles.get_many(searched)
        found = BitMap(searched[id_] for id_, article in articles.items() if mutes.matches(article))
        self._known_matches = known = known._replace(
            searched=known.searched | BitMap(searched.values()), found=known.found | found
        )
        if len(searched) >= _WORTH_STORING:
            self._store.marks.save_word_matches(self._view.reader.id, known)
        return known.found
