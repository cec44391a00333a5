"""Records a reader's events, each exactly once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.batches import batched
from shared.core.errors import ConflictError
from shared.core.records import FULL_WEIGHT, Article, Tally, is_stable_id
from shared.models.reader.events import Batch, Event, Kind, Mark
from shared.models.reader.state import ReaderState
from shared.services.accounts.probation import weigh_activity
from shared.services.lists import Lists
from shared.services.personal.marking import mark, mark_voted_again
from shared.storage.backends.protocols import Write
from shared.storage.content.votes import MAX_VOTES_AT_ONCE, VoteValue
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
    ids, start = dict.fromkeys(event.article for event in events), store.table.start
    events = [event for event in events if is_stable_id(event.article)]
    with store.table.request():
        recorder = Recorder(store, reader, now, {e.article for e in events if e.kind in _VOTES})
        marks = start(partial(store.marks.read_ahead, reader))
        timed = {event.article for event in events if event.seconds}
        lengths = start(partial(store.articles.text_lengths, timed))
        listings = lists.uncounted(filter(is_stable_id, ids), owner=reader)
        articles = {listing.article.id: listing.article for listing in listings}
        numbers = {listing.article.id: listing.number for listing in listings if not listing.copy}
        # A private copy takes no votes, as those are the whole site's.
        known = [e for e in events if e.article in (numbers if e.kind in _VOTES else articles)]
        marks()
        recorder.add(known, articles, numbers, lengths())
    return [article for article in ids if article not in articles]


def vote(store: Store, reader: str, article: Article, value: VoteValue, now: int) -> None:
    Recorder(store, reader, now, [article.id]).vote(article, value)


class Recorder:
    """Records one request's events. It reads the reader's state while the articles are found."""

    def __init__(self, store: Store, reader: str, now: int, voted_on: Collection[str]) -> None:
        self._store, self._reader, self._now = store, reader, now
        self._latest = store.table.start(self._read_latest)
        self._weight = store.table.start(partial(weigh_activity, store.readers, reader, now))
        self._votes = store.table.start(partial(store.votes.read_ahead, reader, voted_on))

    def vote(self, article: Article, value: VoteValue, number: int = 0) -> Tally:
        """Returns the new tally. Giving the article's arrival `number` saves a read."""
        number = number or self._store.articles.numbers([article.id]).get(article.id, 0)
        kind = next(kind for kind, cast in _VOTES.items() if cast == value)
        events = [Event(article.id, kind, self._now)]
        return self._log(events, {article.id: article}, {article.id: number}, {})[article.id]

    def add(
        self,
        events: Sequence[Event],
        articles: Mapping[str, Article],
        numbers: Mapping[str, int],
        text_lengths: Mapping[str, int],
    ) -> None:
        lengths = {
            id_: text_lengths.get(id_, len(articles[id_].summary))
            for id_ in {event.article for event in events if event.seconds}
        }
        fits = sum(event.kind in _VOTES for event in events) <= MAX_VOTES_AT_ONCE
        in_order = sorted(events, key=lambda event: event.time)
        for part in batched(in_order, max(len(events), 1) if fits else MAX_VOTES_AT_ONCE):
            self._log(part, articles, numbers, lengths)

    def _log(
        self,
        events: Sequence[Event],
        articles: Mapping[str, Article],
        numbers: Mapping[str, int],
        lengths: Mapping[str, int],
    ) -> dict[str, Tally]:
        """Logs one batch in a transaction with its votes. Returns the tallies of those."""
        store, reader, now = self._store, self._reader, self._now
        weight, acted = self._weight(), list[Event]()
        self._votes()
        while True:
            latest, self._latest = self._latest(), self._read_latest
            state = latest.state
            # If a retry of this request logged its events first, our last attempt may have
            # overwritten a newer bookmark or hiding. Restore what the log says.
            switches = (e for e in acted if e.kind in _SWITCHES and state.has_applied(e))
            if overtaken := [_as_logged(event, state) for event in switches]:
                self._write_bookmarks(overtaken)
                mark(store, reader, overtaken, (), numbers, now)
            new = [event for event in events if not state.has_applied(event)]
            batch = state.apply_events(events, articles, lengths, now)
            acted = [action.event for action in batch.actions]
            votes = [(articles[e.article], _VOTES[e.kind]) for e in acted if e.kind in _VOTES]
            writes, tallies = store.votes.casting(reader, votes, now, weight)
            # A reader on probation affects only their own list.
            shared = bool(batch.actions or batch.seen) and weight == FULL_WEIGHT
            if batch.actions or batch.seen or batch.markings:
                number = latest.through + 1
                writes += store.event_logs.append_writes(latest.stored, number, batch, shared)
            marking = partial(mark, store, reader, new, batch.actions, numbers, now)
            if again := [e for e in events if _VOTES.get(e.kind) and e not in new]:
                mark_voted_again(store, reader, [numbers.get(e.article, 0) for e in again])
            try:
                self._write(new, marking, writes)
            except ConflictError:
                continue  # another request by this reader came first
            if latest.replayed + len(batch.actions) > _LONGEST_TAIL and writes:
                self._store_state(latest)
            return tallies

    def _write(
        self, events: Sequence[Event], marking: Callable[[], None], logging: Sequence[Write]
    ) -> None:
        table = self._store.table
        if logging and all(event.kind in _VOTES for event in events):
            table.at_once(marking, partial(table.transact, logging))  # a retry marks them again
            return
        # Marks and bookmarks go first: they are idempotent, and a retry skips logged events.
        table.at_once(marking, partial(self._write_bookmarks, events))
        if logging:
            table.transact(logging)

    def _write_bookmarks(self, events: Sequence[Event]) -> None:
        """For each article, the last bookmark event wins."""
        bookmarks = {
            event.article: event.time if event.kind is Kind.BOOKMARK else None
            for event in events
            if event.kind in (Kind.BOOKMARK, Kind.UNBOOKMARK)
        }
        if bookmarks:
            self._store.copies.follow_bookmarks(self._reader, bookmarks, self._now)
            self._store.bookmarks.change(self._reader, bookmarks)

    def _read_latest(self) -> LatestState:
        return latest_state(self._store, self._store.event_logs.glance(self._reader))

    def _store_state(self, latest: LatestState) -> None:
        """`latest.state` includes the batch that was just logged."""
        latest.state.decay_and_trim(self._now)
        write = self._store.event_logs.state_write(latest.stored, latest.state, latest.through + 1)
        with suppress(ConflictError):
            self._store.table.write(write)


def _as_logged(event: Event, state: ReaderState) -> Event:
    """A bookmark or hiding event, changed to agree with the reader's state."""
    marks = reading.marks if (reading := state.readings.get(event.article)) else frozenset()
    switched, on, off = _SWITCHES[event.kind]
    return replace(event, kind=on if switched in marks else off)
