"""Gives the readers of a store of 0.1.0 their marks, once its articles have numbers."""

from shared.runtime.jobs import Counts, Run
from shared.services.personal.marking import recover_marks
from shared.storage.jobs.heads import Head

# Readers per commit. Each one's whole event log is read.
_BATCH = 10
# A key in the head's notes: the id of the next reader, or _DONE.
_NOTE, _DONE = "marks from", "done"


def marks_note(head: Head) -> dict[str, str]:
    """The note for a site's first commit, before which nobody can have read anything."""
    return {} if head.generation else {_NOTE: _DONE}


def mark_earlier_reading(run: Run, head: Head) -> Counts | None:
    """Commits one batch of readers. None once all have their marks."""
    start = str(head.notes.get(_NOTE, ""))
    if start == _DONE or not head.generation:
        return None
    readers = [reader.id for reader in run.store.readers.all(start=start or None, limit=_BATCH + 1)]
    for reader in readers[:_BATCH]:
        recover_marks(run.store, reader)
    following = readers[_BATCH] if len(readers) > _BATCH else _DONE
    run.store.heads.commit(head, run.clock(), parts={}, notes={_NOTE: following})
    return Counts({"readers' marks recovered": len(readers[:_BATCH])})
