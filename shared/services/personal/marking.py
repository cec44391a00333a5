"""Turns a reader's events into lasting marks, as they happen or afterwards from the log."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from pyroaring import BitMap

from shared.models.reader.events import Action, Event, Kind, Mark
from shared.models.reader.marks import CHANGES, Change
from shared.storage.jobs.pending import Entry, Work
from shared.storage.store import Store


def mark(
    store: Store,
    reader: str,
    events: Sequence[Event],
    actions: Sequence[Action],
    numbers: Mapping[str, int],
    now: int,
) -> None:
    """Applies one request's new events in order. `actions` are what the log has of them."""
    if not events:
        return
    logged = {action.event: _change_of(action) for action in actions}
    changes = [(logged.get(event) or CHANGES.get(event.kind), event.article) for event in events]
    # A link that was just submitted has the number 0. Score marks it once it has its own.
    waiting = {id_ for change, id_ in changes if change is Change.READ and numbers.get(id_) == 0}
    for article in waiting:
        store.table.write(Entry.of(Work.MARK, [reader, article], now).put())
    seen = BitMap(
        numbers.get(event.article, 0) for event in events if event.kind is Kind.SEEN
    ) - BitMap([0])
    store.marks.change(reader, _runs(changes, numbers), lambda visits: visits.continued(now, seen))


def mark_voted_again(store: Store, reader: str, numbers: Iterable[int]) -> None:
    """For retried votes, whose first try may have logged them and died before it marked them."""
    unmarked = BitMap(filter(None, numbers)) - store.marks.get(reader).unread
    store.marks.change(reader, [(Change.READ, unmarked)])


def recover_marks(store: Store, reader: str) -> int:
    """Makes the marks agree with the log, votes and bookmarks. Returns the pages altered."""
    marks = store.marks.get(reader)
    read, hiding = set(store.votes.all_of(reader)), dict[str, Change]()
    for _, batch in store.event_logs.log(reader):
        for action in batch.actions:
            if (change := _change_of(action)) is Change.READ:
                read.add(action.event.article)
            elif change in (Change.HIDE, Change.UNHIDE):
                hiding[action.event.article] = change
    saved = {article for _, article in store.bookmarks.of(reader)}
    numbers = store.articles.numbers({*read, *hiding, *saved})
    # What the reader has marked unread since is not in the log, and stays so.
    read = {id_ for id_ in read if numbers.get(id_, 0) not in marks.unread}
    found = [
        *((Change.READ, id_) for id_ in read),
        *((change, id_) for id_, change in hiding.items()),
        *((Change.SAVE, id_) for id_ in saved),
    ]
    return store.marks.change(reader, [(Change.UNSAVE, marks.saved), *_runs(found, numbers)])


def _change_of(action: Action) -> Change | None:
    is_first_report = action.event.kind is Kind.READ and Mark.OPENED in action.changes
    return Change.READ if is_first_report else CHANGES.get(action.event.kind)


def _runs(
    changes: Iterable[tuple[Change | None, str]], numbers: Mapping[str, int]
) -> list[tuple[Change, BitMap]]:
    """Consecutive changes of one kind, joined. Articles that have no number are left out."""
    return [
        (change, BitMap(number for _, id_ in run if (number := numbers.get(id_))))
        for change, run in groupby(changes, key=lambda pair: pair[0])
        if change
    ]
