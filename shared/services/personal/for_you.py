"""Pages of a reader's personal list. Import it where it is used: it loads numpy."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from shared.core.cursors import Cursors, Unsigned, short_id
from shared.core.errors import ExpiredCursorError
from shared.core.records import Listing, Reader, Tally, category_key
from shared.models.lists.filters import EVERYTHING, Filter
from shared.models.lists.sorts import Period, Sort
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.marks import ReaderView
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.ranking import Ranking
from shared.models.recommend.reasons import Reason, reasons
from shared.models.recommend.trends import InteractionArrays, Trends
from shared.models.subjects.glossary import Glossary
from shared.services.lists import Lists, Snapshot
from shared.services.personal.analyses import own_analyses_of
from shared.services.personal.events import latest_state
from shared.storage.snapshots.interactions import BLEND, COUNTING, LOG, REVIEWING
from shared.storage.snapshots.profiles import JOB as ADAPT_JOB
from shared.storage.store import Store

# Boards cached: the current one, and the previous one for readers who are still paging.
_CACHED = 2
_LIKED = Reason("terms", "Like what you have read")


class Pick(NamedTuple):
    listing: Listing  # with its votes as of now
    my_vote: int
    reasons: list[Reason]


class PersonalPage(NamedTuple):
    picks: list[Pick]
    next_cursor: str | None
    personal: bool  # False if the reader is new and gets the `hot` list instead
    view: ReaderView


class _Position(NamedTuple):
    """Pins the first page's ranking inputs, so that later pages repeat or skip no article."""

    version: str  # a hash of the inputs that cannot be pinned; a change expires the cursor
    board: Annotated[str, Meta(max_length=80)]
    now: Unsigned
    counted_at: Unsigned  # the position in the interaction log
    through: Unsigned  # the position in the reader's event log
    offset: Unsigned = 0


def for_you(
    store: Store,
    lists: Lists,
    account: Reader,
    now: int,
    *,
    method: Method = Method.BLEND,
    wanted: Filter = EVERYTHING,
    limit: int = 20,
    cursor: str | None = None,
    viewing: Callable[[], ReaderView] | None = None,
    read_ahead: Callable[[Sequence[Listing]], None] = lambda _: None,
) -> PersonalPage:
    """`viewing` gives the reader's view, if the caller has other uses for it.

    `read_ahead` is given the page as soon as it is chosen.
    """
    reader, category = account.id, wanted.category and category_key(wanted.category)
    only = replace(wanted, category=None)
    cursors = Cursors(_Position, short_id(reader, method, category or "", *only.conditions()))
    position = cursors.decode(cursor)

    start, through = store.table.start, position.through if position else None
    board = start(partial(lists.paged, position.board) if position else lists.current)
    viewing = start(viewing or partial(store.marks.view, account))
    models = start(partial(_models, store))
    choosing = start(partial(store.choices.get, reader))
    latest = latest_state(store, store.event_logs.get(reader), through=through)
    snapshot, view, choices, stored = board(), viewing(), choosing(), latest.stored
    mutes, (interactions, blend, glossary) = view.mutes, models()
    # What the reader has done since the first page must not move the later ones.
    since = set[str]().union(*(batch.articles for batch in latest.later))
    ruled_out = _ruled_out(snapshot, view, only, since).union(latest.state.marked())
    hidden = snapshot.ids_of(view.marks.hidden) - since

    inputs = blend, stored.through, stored.state.concepts, choices, mutes
    version = short_id(repr(inputs), *sorted(ruled_out))
    position = position or _Position(
        version, snapshot.name or "", now, interactions.counted_at, latest.through
    )
    if position.version != version:
        raise ExpiredCursorError(
            "The cursor has expired, as your list has changed. Start from the first page."
        )

    until = min(position.counted_at, interactions.counted_at)
    trends = _trends(candidates_of(snapshot), interactions, until)
    reader_profile = ReaderProfile(reader, latest.state, choices)
    model, analyses = _blend(store, blend), own_analyses_of(store, account)
    ranking = Ranking(
        trends,
        model,
        reader_profile,
        analyses,
        position.now,
        category,
        ruled_out=ruled_out,
        hidden=hidden,
    )

    end = position.offset + limit
    ordered = _order(ranking, method, snapshot, view, only)
    found = list(islice(ordered, position.offset, end + 1))
    shown = [
        mutes.without_muted_coverage(listing)
        for listing in found[:limit]
        if view.passes(listing, only.unread)
    ]
    read_ahead(shown)
    # Page one omits articles just voted on, so look up the reader's vote only if there is a tally.
    maybe_voted = [item.article.id for item in shown if cursor or item.tally != Tally()]
    counted = start(partial(store.votes.counted, shown, reader, maybe_voted))
    explained = reasons(ranking, [listing.article.id for listing in shown], method, glossary)
    explained = _without_hidden(explained, lists, snapshot, reader)
    shown, votes = counted()
    picks = [
        Pick(listing, votes.get(listing.article.id, 0), why)
        for listing, why in zip(shown, explained, strict=True)
    ]
    next_cursor = cursors.encode(position._replace(offset=end)) if len(found) > limit else None
    return PersonalPage(picks, next_cursor, not ranking.is_hot(method), view)


def _models(store: Store) -> tuple[InteractionArrays, str | None, Glossary]:
    """The interaction log, the name of the blend's blob, and the glossary."""
    counting, reviewing, adapted = store.heads.read_many(COUNTING, REVIEWING, ADAPT_JOB)
    glossary = store.table.start(partial(store.profiles.glossary, adapted))
    return _interactions(store, counting.blobs.get(LOG)), reviewing.blobs.get(BLEND), glossary()


def _ruled_out(snapshot: Snapshot, view: ReaderView, only: Filter, since: set[str]) -> set[str]:
    """The ids that the filter or the reader's marks leave out. Marks on `since` do not count."""
    marked = snapshot.ids_of(view.marks.read | view.marks.hidden | view.marks.saved)
    if not only:
        return marked - since
    listings = snapshot.by_id.items()
    marked |= {id_ for id_, listing in listings if not view.passes(listing, only.unread)}
    return (marked - since) | {id_ for id_, listing in listings if not only.matches(listing)}


def _order(
    ranking: Ranking, method: Method, snapshot: Snapshot, view: ReaderView, only: Filter
) -> Iterator[Listing]:
    if not ranking.is_hot(method):
        return ranking.listings(method, view.mutes)
    wanted = replace(only, category=ranking.category, unread=None)
    hot = snapshot.ranked(wanted, Sort.HOT, Period.FORTNIGHT, view, ranking.now)
    return (listing for _, listing in hot if listing.article.id not in ranking.ruled_out)


def _without_hidden(
    explained: list[list[Reason]], lists: Lists, snapshot: Snapshot, reader: str
) -> list[list[Reason]]:
    """A reason must not quote an article that an administrator has since hidden."""
    quoted = {why.article for whys in explained for why in whys if why.article}
    if gone := quoted - snapshot.by_id.keys():
        gone -= {listing.article.id for listing in lists.uncounted(gone, snapshot, owner=reader)}
    return [[_LIKED if why.article in gone else why for why in whys] for whys in explained]


@lru_cache(_CACHED)
def candidates_of(snapshot: Snapshot) -> Candidates:
    return Candidates(snapshot.board.listings)


@lru_cache(1)
def _interactions(store: Store, name: str | None) -> InteractionArrays:
    return InteractionArrays(store.interactions.load(name))


@lru_cache(1)
def _blend(store: Store, name: str | None) -> Blend:
    return store.heads.load(name, Blend.from_bytes, otherwise=Blend)


_trends = lru_cache(_CACHED)(Trends)
