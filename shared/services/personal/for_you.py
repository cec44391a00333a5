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
from shared.models.reader.events import Mark
from shared.models.reader.mutes import Mutes
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.ranking import Ranking, unread
from shared.models.recommend.reasons import Reason, reasons
from shared.models.recommend.trends import InteractionArrays, Trends
from shared.services.lists import Lists, Snapshot
from shared.services.personal.events import current
from shared.storage.snapshots.interactions import ACTIVITY, BLEND, COUNTING, REVIEWING
from shared.storage.store import Store

# The current one, and the one before it for readers who are paging.
_CACHED = 2

_beside = ThreadPoolExecutor(thread_name_prefix="for-you")


class Pick(NamedTuple):
    listing: Listing  # with its votes as of now
    my_vote: int
    reasons: list[Reason]


class PersonalPage(NamedTuple):
    picks: list[Pick]
    next_cursor: str | None
    personal: bool  # False while a new reader is given `hot`


class _Place(NamedTuple):
    """Later pages are ranked as of the first, so that reading it moves nothing across pages."""

    edition: str  # of the things that cannot be had as they were
    board: Annotated[str, Meta(max_length=80)]
    now: Unsigned
    counted_at: Unsigned
    through: Unsigned  # the reader's log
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
    cursors = Cursors(_Place, short_id(reader, method, category or ""))
    place = cursors.decode(cursor)

    # On AWS each read is a round trip, so the community's go beside the reader's own.
    board = _beside.submit(lists.paged, place.board) if place else _beside.submit(lists.current)
    counting, reviewing = (_beside.submit(store.heads.read, job) for job in (COUNTING, REVIEWING))
    keys = store.event_logs.key(reader), store.choices.key(reader), store.mutes.key(reader)
    item, chosen, muted = map(store.table.get_many(keys).get, keys)
    stored = store.event_logs.from_item(reader, item)
    choices, mutes = store.choices.from_item(chosen), store.mutes.from_item(muted)
    latest = current(store, stored, through=place.through if place else None)
    snapshot, blend = board.result(), reviewing.result().blobs.get(BLEND)
    interactions = _interactions(store, counting.result().blobs.get(ACTIVITY))

    edition = short_id(repr((blend, stored.through, stored.state.concepts, choices, mutes)))
    place = place or _Place(
        edition, snapshot.name or "", now, interactions.counted_at, latest.through
    )
    if place.edition != edition:
        raise ExpiredCursorError(
            "The cursor has expired, as your interests have changed. Start from the first page."
        )

    trends = _trends(
        _candidates(snapshot), interactions, min(place.counted_at, interactions.counted_at)
    )
    reader_profile = ReaderProfile(reader, latest.state, choices)
    eligible = unread(trends.candidates, latest.state, window=None, now=place.now)
    if category:
        eligible &= trends.candidates.categories.look_up({category: 1}) > 0
    ranking = Ranking(trends, _blend(store, blend), reader_profile, eligible, place.now)

    end = place.offset + limit
    found = list(islice(_order(ranking, method, snapshot, category, mutes), place.offset, end + 1))
    shown = [mutes.cleaned(listing) for listing in found[:limit]]
    # A vote of the reader's that the board lacks is in their trail, and so off a first page.
    maybe_voted = [one.article.id for one in shown if cursor or one.tally != Tally()]
    shown, votes = store.votes.counted(shown, reader, maybe_voted)
    places = trends.candidates.place_of
    picks = [
        Pick(one, votes.get(one.article.id, 0), reasons(ranking, places[one.article.id], method))
        for one in shown
    ]
    following = cursors.encode(place._replace(offset=end)) if len(found) > limit else None
    return PersonalPage(picks, following, not ranking.is_hot(method))


def _order(
    ranking: Ranking, method: Method, snapshot: Snapshot, category: str | None, mutes: Mutes
) -> Iterator[Listing]:
    """Each story once, less those that the reader has hidden or muted."""
    if ranking.is_hot(method):
        hot = snapshot.order(category, Sort.HOT)
        yield from filter(None, (mutes.stand_in(listing, snapshot.by_id) for listing in hot))
        return
    stories = {
        snapshot.by_id[article].story
        for article, reading in ranking.reader_profile.state.readings.items()
        if Mark.HIDDEN in reading.marks and article in snapshot.by_id
    }
    for place in ranking.order(method).tolist():
        listing = ranking.trends.candidates.listings[place]
        if listing.story not in stories and not mutes.cover(listing.article):
            stories.add(listing.story)
            yield listing


@lru_cache(_CACHED)
def _candidates(snapshot: Snapshot) -> Candidates:
    return Candidates(snapshot.board.listings)


@lru_cache(1)
def _interactions(store: Store, name: str | None) -> InteractionArrays:
    return InteractionArrays(store.interactions.load(name))


@lru_cache(1)
def _blend(store: Store, name: str | None) -> Blend:
    return Blend.from_bytes(store.blobs.get(name)) if name else Blend()


_trends = lru_cache(_CACHED)(Trends)
