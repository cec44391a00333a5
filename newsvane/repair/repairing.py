"""Checks a whole store and mends it. The jobs do the rebuilding; this finds what needs it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from functions.adapt.job import adapt
from functions.score.job import score
from functions.search.damage import drop_damaged
from functions.search.job import index
from functions.search.manifest import MANIFEST_KEY, IndexStore
from newsvane.backup.checkpoint import jobs_with_heads
from newsvane.repair.articles import mend_items, queue_lost_work
from newsvane.repair.census import Census, take_census
from newsvane.repair.packs import list_stray_packs, lost_bodies
from shared.core.errors import DamagedError
from shared.runtime.jobs import Counts, Run
from shared.services.damage import Damage, find_damage
from shared.services.personal.marking import recover_marks
from shared.storage.backends.protocols import Delete, Key
from shared.storage.jobs.heads import head_key
from shared.storage.jobs.pending import Entry, Work
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.snapshots.profiles import JOB as ADAPT_JOB
from shared.storage.store import Store


class Report(NamedTuple):
    rebuilt: list[Damage]
    mended: Counts
    unreadable: list[str]  # the ids of articles whose own records are damaged: only a backup helps


def repair(run: Run) -> Report:
    store = run.store
    mended = _drop_unreadable_heads(store)
    heads = [store.heads.resume(job) for job in jobs_with_heads(store)]
    mended["lost journals made up for"] = sum(head.journal_is_lost for head in heads)
    damage = find_damage(store)

    # The table first, as the blobs and the index are rebuilt from it.
    census = take_census(run)
    mended += mend_items(run, census)
    mended += list_stray_packs(run, census)
    for blob in {found.blob for found in damage}:
        store.heads.mark_damaged(blob, DamagedError("A check of the store found it unusable."))
    mended += _ask_for_absent_state(run, census)
    mended += run.in_batches(partial(drop_damaged, IndexStore(store.table), run.clock()))
    if not census.unreadable:  # or the jobs would fail on them
        _catch_up(run)
        # Only now is it plain what the jobs will never get to by themselves.
        if queued := +queue_lost_work(run, take_census(run)):
            _catch_up(run)
        mended += queued
        recovered = (recover_marks(store, reader.id) for reader in store.readers.all())
        mended["pages of read marks corrected"] = sum(recovered)
        owners = (store.copies.recover_owner(reader.id) for reader in store.readers.all())
        mended["owners of private copies listed again"] = sum(owners)
    return Report(damage, +mended, sorted(census.unreadable | lost_bodies(run, census)))


def _drop_unreadable_heads(store: Store) -> Counts:
    """Deletes the heads that cannot be decoded. Their jobs then start from what the table holds."""
    reads: dict[Key, Callable[[], object]] = {MANIFEST_KEY: IndexStore(store.table).manifest}
    reads |= {head_key(job): partial(store.heads.read, job) for job in jobs_with_heads(store)}
    counts = Counts()
    for key, read in reads.items():
        try:
            read()
        except DamagedError:
            store.table.write(Delete(key))
            counts["unreadable heads dropped"] += 1
    return counts


def _ask_for_absent_state(run: Run, census: Census) -> Counts:
    """Sets the jobs to rebuild what no head names, although the table shows that one did."""
    store, counts = run.store, Counts()
    # An empty entry only wakes the job, which rebuilds any part that its head lacks.
    if store.boards.name() is None and any(found.is_listed for _, found in census.readable()):
        store.table.write(Entry.of(Work.RELIST, [], run.clock()).put())
        counts["boards made again"] = 1
    if not store.heads.read(COUNTING).blobs:  # which is no damage where nobody has read anything
        store.table.write(Entry.of(Work.EVENTS, [], run.clock()).put())
    if "learning" not in store.heads.read(ADAPT_JOB).notes and census.articles:
        # Adapt has never learned, or has lost its head. Either way it starts from the first day.
        store.profiles.ask_for_rebuild()
        counts["profile sets made again"] = int(
            any(found.learned for _, found in census.readable())
        )
    return counts


def _catch_up(run: Run) -> None:
    # Score runs twice: adapt reads its board, and it then rescores with adapt's profiles.
    for job in (score, adapt, score, index):
        job(run)
