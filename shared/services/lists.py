"""Pages of articles: ranked ones from the board, the newest from the whole archive."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Annotated, NamedTuple, Protocol

from msgspec import Meta
from msgspec.structs import replace
from pyroaring import AbstractBitMap, BitMap

from shared.core.cursors import NOT_THIS_LIST, Cursors, short_id
from shared.core.errors import ExpiredCursorError, InvalidInputError, MissingBlobError
from shared.core.records import Listing, Reader, Tally, category_key
from shared.models.lists.board import Board, is_within
from shared.models.lists.coverage import with_coverage
from shared.models.lists.filters import EVERYTHING, Filter
from shared.models.lists.orders import ordered
from shared.models.lists.sorts import Period, Sort
from shared.models.reader.marks import VISITOR, ReaderView
from shared.models.reader.mutes import Mutes
from shared.services.loading_cache import LoadingCache
from shared.services.selection import Selection
from shared.storage.backends.protocols import Value
from shared.storage.content.directory import FeedDirectory
from shared.storage.content.feeds import DIRECTORY_STAMP
from shared.storage.jobs.heads import Head, Heads, head_key
from shared.storage.snapshots.boards import JOB
from shared.storage.store import Store

# The current board, and the few before it that readers may still be paging through.
_CACHED_BOARDS = 3
_CACHED_ORDERS = 256
# To fill a page with unmuted articles, the archive is read in at most 20 batches of 50 articles.
_MUTED_STEP, _MUTED_STEPS = 50, 20
_NO_VOTES = Tally()


class Page(NamedTuple):
    listings: list[Listing]
    next_cursor: str | None
    learned: bool


class _Position(NamedTuple):
    """Where a page starts: a board's name and an offset into it, or a position in the archive."""

    anchor: Annotated[str, Meta(pattern=r"\A[\w/#-]{1,80}\Z")]
    offset: Annotated[int, Meta(ge=0)] = 0


class _Archive(Protocol):
    """Gives the positions and ids of a list's articles, the latest first."""

    def __call__(self, *, start: str | None, limit: int) -> Iterator[tuple[str, str]]: ...


class Snapshot:
    """One board, with a cache of its sorted lists by filter and sort."""

    def __init__(self, name: str | None, board: Board) -> None:
        self.name = name
        self.board = replace(board, listings=with_coverage(board.listings))
        self.by_id = {listing.article.id: listing for listing in self.board.listings}
        self.order = lru_cache(_CACHED_ORDERS)(self._order)

    @cached_property
    def categories(self) -> dict[str, str]:
        """From each category's key to its spelling, in alphabetical order."""
        spellings = {listing.article.category for listing in self.board.listings}
        return dict(sorted((category_key(spelling), spelling) for spelling in spellings))

    def ranked(
        self, wanted: Filter, sort: Sort, period: Period, view: ReaderView, now: int, start: int = 0
    ) -> Iterator[tuple[int, Listing]]:
        """Yields (offset, listing) for what the reader is shown of a list, from `start` on."""
        # Offsets ignore the reader's marks, so that marking one page read does not move the next.
        order = self.order(replace(wanted, unread=None), sort, period)
        for offset in range(start, len(order)):
            # A board can sit unchanged for days, while its articles go on ageing.
            if sort is Sort.TOP and not is_within(period, order[offset], now):
                continue
            if listing := self._shown_of_story(order[offset], wanted, view):
                yield offset, listing

    def ids_of(self, numbers: AbstractBitMap) -> set[str]:
        """The ids of those numbers that are on the board."""
        ids, on_board = self._numbered
        return {ids[number] for number in on_board & numbers}

    @cached_property
    def _numbered(self) -> tuple[dict[int, str], BitMap]:
        ids = {listing.number: id_ for id_, listing in self.by_id.items()}
        return ids, BitMap(ids)

    def _shown_of_story(self, first: Listing, wanted: Filter, view: ReaderView) -> Listing | None:
        """The listing or, if it is muted or read, another of the same story and category."""
        if view.shows(first, wanted.unread):
            return first
        alike = replace(wanted, category=first.article.category)
        others = (self.by_id[coverage.id] for coverage in first.also)
        return next((o for o in others if alike.matches(o) and view.shows(o, wanted.unread)), None)

    def _order(
        self, wanted: Filter, sort: Sort, period: Period = Period.FORTNIGHT
    ) -> list[Listing]:
        members = [*filter(wanted.matches, self.board.listings)] if wanted else self.board.listings
        return ordered(replace(self.board, listings=members), sort, period)


class Lists:
    """Serves pages of article lists. Keep one instance per process, as it caches the board."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._snapshot = LoadingCache(store.table, self._load, _CACHED_BOARDS)
        self._directory = LoadingCache(store.table, self._load_directory, 1)
        self._stamp: Value | None = None

    def current(self) -> Snapshot:
        return self._board_of(self._refresh())

    def view(self, reader: Reader | None) -> ReaderView:
        """The reader's mutes and marks. Lists go with them, so their head is read alongside."""
        if reader is None:
            return VISITOR
        view = self._store.table.start(partial(self._store.marks.view, reader))
        self._refresh()
        return view()

    def selection(self, view: ReaderView) -> Selection:
        """The whole archive as the reader sees it. It refreshes known_feeds() too."""
        head = self._refresh()
        feeds = self._store.table.start(self.known_feeds)
        selection = Selection(self._store, view, head)
        feeds()
        return selection

    def feeds(self) -> FeedDirectory:
        """The feeds as they are now. It costs one read, while none has changed."""
        self._refresh()
        return self.known_feeds()

    def known_feeds(self) -> FeedDirectory:
        """The feeds as they were when a list or an article was last fetched. It costs no read."""
        return self._directory(self._stamp)

    def paged(self, name: str) -> Snapshot:
        """The board that a cursor names."""
        if not self._store.boards.is_name(name):
            raise InvalidInputError(NOT_THIS_LIST)
        try:
            return self._snapshot(name)
        except MissingBlobError:
            raise ExpiredCursorError(
                "The cursor has expired, as the list has changed. Start again from the first page."
            ) from None

    def page(
        self,
        category: str | None,
        sort: Sort,
        limit: int,
        cursor: str | None,
        now: int,
        view: ReaderView = VISITOR,
        *,
        only: Filter = EVERYTHING,
        period: Period = Period.FORTNIGHT,
    ) -> Page:
        """A page of a list, narrowed by `only`, and without what the reader has muted."""
        wanted, mutes = replace(only, category=category and category_key(category)), view.mutes
        narrowing = *only.conditions(), *([] if period is Period.FORTNIGHT else [period])
        cursors = Cursors(_Position, short_id(sort, wanted.category or "", *narrowing))
        position = cursors.decode(cursor)

        if sort is Sort.NEW:
            head = self._refresh()
            board = self._store.table.start(partial(self._board_of, head))
            archive, snapshot = self._archive(head, board, wanted, view), board()
            start = position.anchor if position else None
            listings, anchor = self._newest(snapshot, archive, start, limit, mutes)
            following = _Position(anchor) if anchor else None
        else:
            snapshot = self.paged(position.anchor) if position else self.current()
            offset = position.offset if position else 0
            ranked = snapshot.ranked(wanted, sort, period, view, now, offset)
            listings = [listing for _, listing in islice(ranked, limit)]
            following = next((_Position(snapshot.name or "", at) for at, _ in ranked), None)
            if position:
                listings = self.still_listed(listings)
        listings = self._with_votes([mutes.without_muted_coverage(listing) for listing in listings])
        return Page(listings, following and cursors.encode(following), snapshot.board.learned)

    def listings(
        self, ids: Iterable[str], snapshot: Snapshot | None = None, *, owner: str | None = None
    ) -> list[Listing]:
        """Listings with current votes. One that waits to be scored has an empty story.

        With an `owner`, that reader's private copies stand in for articles that the site lacks.
        """
        ids = list(ids)
        tallies = self._store.table.start(partial(self._store.votes.tallies, ids))
        return _counted(self.uncounted(ids, snapshot, owner=owner), tallies())

    def uncounted(
        self, ids: Iterable[str], snapshot: Snapshot | None = None, *, owner: str | None = None
    ) -> list[Listing]:
        """Like listings(), but saves the read of current votes."""
        ids = list(ids)
        on_board = (snapshot or self.current()).by_id
        archived = self._store.articles.shown([id_ for id_ in ids if id_ not in on_board])
        if owner and (absent := [i for i in ids if i not in on_board and i not in archived]):
            archived |= self._store.copies.listings(owner, absent)
        return [listing for id_ in ids if (listing := on_board.get(id_) or archived.get(id_))]

    def still_listed(self, listings: Sequence[Listing]) -> list[Listing]:
        """Filters a page from an earlier board, dropping articles that have since been hidden."""
        named = {listing.article.id for listing in listings}
        named |= {other.id for listing in listings for other in listing.also}
        listed = {listing.article.id for listing in self.uncounted(named)}
        return [
            replace(listing, also=tuple(other for other in listing.also if other.id in listed))
            for listing in listings
            if listing.article.id in listed
        ]

    def _archive(
        self, head: Head, board: Callable[[], Snapshot], wanted: Filter, view: ReaderView
    ) -> _Archive:
        """The timelines where they suffice, as they need no blob. Otherwise the streams."""
        if not replace(wanted, category=None):
            return partial(self._store.articles.newest, wanted.category)
        selection = Selection(self._store, view, head)
        numbers = selection.candidates(wanted, board().board.listings)

        def newest(*, start: str | None, limit: int) -> Iterator[tuple[str, str]]:
            entries = islice(selection.streams.ordered(numbers, start=start), limit)
            return ((entry.position, entry.id) for entry in entries)

        return newest

    def _newest(
        self, snapshot: Snapshot, archive: _Archive, start: str | None, limit: int, mutes: Mutes
    ) -> tuple[list[Listing], str | None]:
        """A page of the archive, and the position of the next."""
        listings: list[Listing] = []
        step = max(limit, _MUTED_STEP) if mutes else limit
        for _ in range(_MUTED_STEPS if mutes else 1):
            found = list(archive(start=start, limit=step + 1))
            positions = {article: position for position, article in found[:step]}
            likely = list(positions)[: limit - len(listings)]  # the page, unless some are muted
            tallies = self._store.table.start(partial(self._store.votes.tallies, likely))
            candidates = self.uncounted(positions, snapshot)
            tallies()
            for listing in candidates:
                if not mutes.matches(listing.article):
                    if len(listings) == limit:
                        return listings, positions[listing.article.id]
                    listings.append(listing)
            start = found[step][0] if len(found) > step else None
            if start is None or len(listings) == limit:
                break
        return listings, start

    def _with_votes(self, listings: Sequence[Listing]) -> list[Listing]:
        ids = (listing.article.id for listing in listings)
        return _counted(listings, self._store.votes.tallies(ids))

    def _refresh(self) -> Head:
        """Reads the score job's head and, in the same round trip, the feeds' stamp."""
        items = self._store.table.get_many([head_key(JOB), DIRECTORY_STAMP])
        self._stamp = items.get(DIRECTORY_STAMP, {}).get("stamp")
        return Heads.from_item(JOB, items.get(head_key(JOB)))

    def _board_of(self, head: Head) -> Snapshot:
        return self._snapshot(self._store.boards.name(head))

    def _load(self, name: str | None) -> Snapshot:
        feeds = self._store.table.start(self.known_feeds)  # a new process has neither
        snapshot = Snapshot(name, self._store.boards.load(name))
        feeds()
        return snapshot

    def _load_directory(self, _stamp: Value | None) -> FeedDirectory:
        return FeedDirectory.of(self._store.feeds.all())


def _counted(listings: Iterable[Listing], tallies: Mapping[str, Tally]) -> list[Listing]:
    return [replace(item, tally=tallies.get(item.article.id, _NO_VOTES)) for item in listings]
