"""Finishes what readers did to a submitted link before it was scored."""

from collections.abc import Sequence

from pyroaring import BitMap

from shared.core.times import DAY
from shared.models.reader.events import Mark
from shared.models.reader.marks import Change
from shared.services.personal.events import latest_state
from shared.storage.backends.protocols import Put
from shared.storage.jobs.pending import Work, entries_of
from shared.storage.store import Store

_LASTING = {Mark.BOOKMARKED: Change.SAVE, Mark.HIDDEN: Change.HIDE}


def relist_voted(store: Store, new_ids: Sequence[str], due: int) -> list[Put]:
    """An article reaches the board without votes, so one that has some is listed again."""
    voted = list(store.votes.tallies(new_ids))
    return [entry.put() for entry in entries_of(Work.RELIST, voted, due)]


def mark_for_submitters(store: Store, now: int) -> None:
    """A reader's marks go by arrival number, which a link lacks when it is submitted."""
    for entry in list(store.pending.entries(Work.MARK)):
        reader, article = entry.ids
        number = store.articles.numbers([article]).get(article)
        if number and store.readers.get(reader):
            reading = latest_state(store, store.event_logs.get(reader)).state.readings.get(article)
            lasting = [_LASTING[mark] for mark in _LASTING if reading and mark in reading.marks]
            store.marks.change(
                reader, [(kind, BitMap([number])) for kind in (Change.READ, *lasting)]
            )
        if number or entry.due < now - DAY:  # by then, the submission has failed
            store.table.write(entry.delete())
