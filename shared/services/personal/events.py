"""Records a reader's events, each exactly once."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import ConflictError
from shared.core.records import FULL_WEIGHT, Article, is_stable_id
from shared.models.reader.events import Batch, Event, Kind, Mark
from shared.models.reader.state import ReaderState
from shared.services.accounts.probation import weigh_activity
from shared.services.lists import Lists
from shared.services.personal.marking import mark
from shared.storage.content.votes import VoteValue
from shared.storage.readers.event_log import StoredState
from shared.storage.store import Store

_VOTES: Mapping[Kind, VoteValue] = {Kind.LIKE: 1, Kind.DISLIKE: -1, Kind.UNVOTE: 0}
# For a kind that can be undone: its mark, and the kinds that set and clear that mark.
_SWITCHES = {
    kind: (switched, on, off)
    for switched, on, off in (
        (Mark.BOOKMARKED, Kind.BOOKMARK, Kind.UNBOOKMARK),
        (Mark.HIDDEN, Kind.HIDE, Kind.UNHIDE),
    )
    for kind in (on, off)
}

# Every request replays the log after the stored state. Past this many batches and actions
# (about 3 ms), the state is stored again without waiting for the daily job.
_LONGEST_TAIL = 300


class LatestState(NamedTuple):
    stored: StoredState
    state: ReaderState  # `stored.state`, brought up to date in place
    through: int  # the number of the last batch applied
    replayed: int  # the number of batches, actions and markings replayed
    later: Sequence[Batch]  # the batches after `through`


def latest_state(store: Store, stored: StoredState, *, through: int | None = None) -> LatestState:
    """The reader's state as of now, or as of batch number `through` of their log."""
    logged = store.event_logs.tail(stored)
    tail = logged[: None if through is None else through - stored.through]
    for batch in tail:
        stored.state.replay(batch)
    replayed = sum(1 + len(batch.actions) + len(batch.markings) for batch in tail)
    return LatestState(
        stored, stored.state, stored.through + len(tail), replayed, logged[len(tail) :]
    )


def record(store: Store, lists: Lists, reader: str, events: Sequence[Event], now: int) -> list[str]:
    """Records the events. Skips those for unknown articles, and returns those articles' ids."""
    ids = dict.fromkeys(event.article for event in events)
    listings = lists.uncounted(filter(is_stable_id, ids), owner=reader)
    articles = {listing.article.id: listing.article for listing in listings}
    numbers = {listing.article.id: listing.number for listing in listings if not listing.copy}
    # A private copy takes no votes, as those are the whole site's.
    known = [e for e in events if e.article in (numbers if e.kind in _VOTES else articles)]
    _record(store, reader, known, articles, numbers, now)
    return [article for article in ids if article not in articles]


def vote(
    store: Store, reader: str, article: Article, value: VoteValue, now: int, number: int = 0
) -> None:
    """Giving the article's arrival `number` saves a read."""
    numbers = {article.id: number or store.articles.numbers([article.id]).get(article.id, 0)}
    kind = next(kind for kind, cast in _VOTES.items() if cast == value)
    _record(store, reader, [Event(article.id, kind, now)], {article.id: article}, numbers, now)


def _record(
    store: Store,
    reader: str,
    events: Sequence[Event],
    articles: Mapping[str, Article],
    numbers: Mapping[str, int],
    now: int,
) -> None:
    timed = {event.article for event in events if event.seconds}
    bodies = store.articles.bodies(timed) if timed else {}
    lengths = {
        key: len(bodies[key].text if key in bodies else articles[key].summary) for key in timed
    }
    events = sorted(events, key=lambda event: event.time)
    weight = weigh_activity(store.readers, reader, now)
    acted: list[Event] = []
    while events:
        latest = latest_state(store, store.event_logs.get(reader))
        state = latest.state
        # If a retry of this request logged its events first, our last attempt may have
        # overwritten a newer vote or bookmark. Restore what the log says.
        if overtaken := [_as_logged(event, state) for event in acted if state.has_applied(event)]:
            _write_votes_and_bookmarks(store, reader, overtaken, articles, weight, now)
            mark(store, reader, [e for e in overtaken if e.kind in _SWITCHES], (), numbers, now)
        new = [event for event in events if not state.has_applied(event)]
        batch = state.apply_events(events, articles, lengths, now)
        acted = [action.event for action in batch.actions]
        # Marks, votes and bookmarks go first: they are idempotent, and a retry skips logged events.
        _at_once(
            store,
            partial(_write_votes_and_bookmarks, store, reader, acted, articles, weight, now),
            partial(mark, store, reader, new, batch.actions, numbers, now),
        )
        teaches = bool(batch.actions or batch.seen)
        if not (teaches or batch.markings):
            return
        try:
            # A reader on probation affects only their own list.
            store.event_logs.append(
                latest.stored, latest.through + 1, batch, shared=teaches and weight == FULL_WEIGHT
            )
        except ConflictError:
            continue  # another request by this reader appended first, so retry
        if latest.replayed + len(batch.actions) > _LONGEST_TAIL:
            _store_state(store, reader, now)
        return


def _at_once(store: Store, first: Callable[[], None], second: Callable[[], None]) -> None:
    """Side by side where each waits on the network. Locally, a thread would only slow them."""
    if not store.table.is_remote:
        first()
        second()
        return
    with ThreadPoolExecutor(1) as pool:
        beside = pool.submit(second)
        first()
        beside.result()


def _write_votes_and_bookmarks(
    store: Store,
    reader: str,
    events: Sequence[Event],
    articles: Mapping[str, Article],
    weight: int,
    now: int,
) -> None:
    """For each article, the last vote and the last bookmark event win."""
    votes = {event.article: _VOTES[event.kind] for event in events if event.kind in _VOTES}
    for article, value in votes.items():
        store.votes.cast(reader, articles[article], value, now, weight)
    bookmarks = {
        event.article: event.time if event.kind is Kind.BOOKMARK else None
        for event in events
        if event.kind in (Kind.BOOKMARK, Kind.UNBOOKMARK)
    }
    if bookmarks:
        store.copies.follow_bookmarks(reader, bookmarks, now)
        store.bookmarks.change(reader, bookmarks)


def _as_logged(event: Event, state: ReaderState) -> Event:
    """A vote, bookmark or hiding event, changed to agree with the reader's state."""
    marks = reading.marks if (reading := state.readings.get(event.article)) else frozenset()
    if event.kind in _VOTES:
        liked, disliked = Mark.LIKED in marks, Mark.DISLIKED in marks
        kind = Kind.LIKE if liked else Kind.DISLIKE if disliked else Kind.UNVOTE
        return replace(event, kind=kind)
    if event.kind in _SWITCHES:
        switched, on, off = _SWITCHES[event.kind]
        return replace(event, kind=on if switched in marks else off)
    return event


def _store_state(store: Store, reader: str, now: int) -> None:
    latest = latest_state(store, store.event_logs.get(reader))
    latest.state.decay_and_trim(now)
    with suppress(ConflictError):
        store.table.write(store.event_logs.state_write(latest.stored, latest.state, latest.through))
