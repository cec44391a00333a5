"""Pages of a reader's personal list. Import it where it is used: it loads numpy."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from typing import Annotated, NamedTuple

from msgspec import Meta

from shared.core.cursors import Cursors, Unsigned, short_id
from shared.core.errors import ExpiredCursorError
from shared.core.records import Listing, Tally, category_key
from shared.models.lists.sorts import Sort
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.mutes import Mutes
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.ranking import Ranking
from shared.models.recommend.reasons import Reason, reasons
from shared.models.recommend.trends import InteractionArrays, Trends
from shared.services.lists import Lists, Snapshot
from shared.services.personal.analyses import analyses_of
from shared.services.personal.events import latest_state
from shared.storage.snapshots.interactions import BLEND, COUNTING, LOG, REVIEWING
from shared.storage.store import Store

# Boards cached: the current one, and the previous one for readers who are still paging.
_CACHED = 2
_LIKED = Reason("terms", "Like what you have read")

_pool = ThreadPoolExecutor(thread_name_prefix="for-you")


class Pick(NamedTuple):
    listing: Listing  # with its votes as of now
    my_vote: int
    reasons: list[Reason]


class PersonalPage(NamedTuple):
    picks: list[Pick]
    next_cursor: str | None
    personal: bool  # False if the reader is new and gets the `hot` list instead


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
    reader: str,
    now: int,
    *,
    method: Method = Method.BLEND,
    category: str | None = None,
    limit: int = 20,
    cursor: str | None = None,
) -> PersonalPage:
    category = category and category_key(category)
    cursors = Cursors(_Position, short_id(reader, method, category or ""))
    position = cursors.decode(cursor)

    # On AWS each read is a round trip, so fetch the shared data in parallel with the reader's.
    board = _pool.submit(lists.paged, position.board) if position else _pool.submit(lists.current)
    counting, reviewing = (_pool.submit(store.heads.read, job) for job in (COUNTING, REVIEWING))
    keys = store.event_logs.key(reader), store.choices.key(reader), store.mutes.key(reader)
    item, chosen, muted = map(store.table.get_many(keys).get, keys)
    stored = store.event_logs.from_item(reader, item)
    choices, mutes = store.choices.from_item(chosen), store.mutes.from_item(muted)
    latest = latest_state(store, stored, through=position.through if position else None)
    snapshot, blend = board.result(), reviewing.result().blobs.get(BLEND)
    interactions = _interactions(store, counting.result().blobs.get(LOG))

    version = short_id(repr((blend, stored.through, stored.state.concepts, choices, mutes)))
    position = position or _Position(
        version, snapshot.name or "", now, interactions.counted_at, latest.through
    )
    if position.version != version:
        raise ExpiredCursorError(
            "The cursor has expired, as your interests have changed. Start from the first page."
        )

    until = min(position.counted_at, interactions.counted_at)
    trends = _trends(candidates_of(snapshot), interactions, until)
    reader_profile = ReaderProfile(reader, latest.state, choices)
    model, analyses = _blend(store, blend), analyses_of(store)
    ranking = Ranking(trends, model, reader_profile, analyses, position.now, category)

    end = position.offset + limit
    ordered = _order(ranking, method, snapshot, mutes)
    found = list(islice(ordered, position.offset, end + 1))
    shown = [mutes.without_muted_coverage(listing) for listing in found[:limit]]
    # Page one omits articles just voted on, so look up the reader's vote only if there is a tally.
    maybe_voted = [item.article.id for item in shown if cursor or item.tally != Tally()]
    shown, votes = store.votes.counted(shown, reader, maybe_voted)
    explained = reasons(ranking, [listing.article.id for listing in shown], method)
    explained = _without_hidden(explained, lists, snapshot)
    picks = [
        Pick(listing, votes.get(listing.article.id, 0), why)
        for listing, why in zip(shown, explained, strict=True)
    ]
    next_cursor = cursors.encode(position._replace(offset=end)) if len(found) > limit else None
    return PersonalPage(picks, next_cursor, not ranking.is_hot(method))


def _order(ranking: Ranking, method: Method, snapshot: Snapshot, mutes: Mutes) -> Iterator[Listing]:
    if not ranking.is_hot(method):
        return ranking.listings(method, mutes)
    hot = snapshot.order(ranking.category, Sort.HOT)
    return filter(None, (mutes.first_unmuted(listing, snapshot.by_id) for listing in hot))


def _without_hidden(
    explained: list[list[Reason]], lists: Lists, snapshot: Snapshot
) -> list[list[Reason]]:
    """A reason must not quote an article that an administrator has since hidden."""
    quoted = {why.article for whys in explained for why in whys if why.article}
    if gone := quoted - snapshot.by_id.keys():
        gone -= {listing.article.id for listing in lists.uncounted(gone, snapshot)}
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
