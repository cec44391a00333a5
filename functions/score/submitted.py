"""Finishes what readers did to an article before it was scored: a submitted link, or a star."""

from collections.abc import Sequence

from pyroaring import BitMap

from shared.core.times import DAY
from shared.models.reader.events import Mark
from shared.models.reader.marks import Change
from shared.services.personal.events import latest_state
from shared.storage.backends.protocols import Put
from shared.storage.jobs.pending import Entry, Work, entries_of
from shared.storage.store import Store


def relist_voted(store: Store, new_ids: Sequence[str], due: int) -> list[Put]:
    """An article reaches the board without votes, so one that has some is listed again."""
    voted = list(store.votes.tallies(new_ids))
    return [entry.put() for entry in entries_of(Work.RELIST, voted, due)]


def queue_marks_for_owners(store: Store, new_ids: Sequence[str], now: int) -> None:
    """An arriving article takes the place of readers' private copies, and needs their marks."""
    entries = (Entry.of(Work.MARK, pair, now) for pair in store.copies.owners_of(new_ids))
    store.table.write_many([entry.put() for entry in entries])


def apply_waiting_marks(store: Store, now: int) -> None:
    """Marks go by arrival number, so they wait until the article has been given one."""
    for entry in list(store.pending.entries(Work.MARK)):
        reader, article = entry.ids
        number = store.articles.numbers([article]).get(article)
        if number and store.readers.get(reader):
            reading = latest_state(store, store.event_logs.get(reader)).state.readings.get(article)
            changes = [Change.READ]
            if store.bookmarks.has(reader, article):
                changes.append(Change.SAVE)
            if reading and Mark.HIDDEN in reading.marks:
                changes.append(Change.HIDE)
            store.marks.change(reader, [(change, BitMap([number])) for change in changes])
            if store.copies.listings(reader, [article]):
                store.copies.restamp(reader)
        if number or entry.due < now - DAY:  # by then, the submission has failed
            store.table.write(entry.delete())
