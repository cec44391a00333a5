"""Scores the articles that have arrived, and brings the board and the counts up to date."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from functions.score.backfill import analysis_note, backfill
from functions.score.changes import log_changes
from functions.score.earlier_marks import mark_earlier_reading, marks_note
from functions.score.interactions import count_events
from functions.score.moves import move_articles
from functions.score.numbering import number_stored, numbering_note, restore_last_numbers
from functions.score.pacing import is_worth_a_commit, pacing_note
from functions.score.rebuild import rebuilt_board
from functions.score.rescoring import rescore
from functions.score.streams import rebuild_streams, update_streams
from functions.score.submitted import apply_waiting_marks, queue_marks_for_owners, relist_voted
from shared.core.errors import StorageError
from shared.core.records import Listing, Tally
from shared.core.times import MINUTE
from shared.models.lists.board import Board, worth_keeping
from shared.models.lists.coverage import with_breaking
from shared.runtime.jobs import Counts, Run
from shared.services.predictions import serving_ranker
from shared.storage.backends.protocols import Delete, Put
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import Work, distinct_ids, entries_of
from shared.storage.snapshots.boards import JOB, UNLEARNED
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.snapshots.profiles import JOB as ADAPT_JOB
from shared.storage.snapshots.profiles import ModelVersion

# Articles per commit: about 20 MB of full text, and a few seconds of work.
_BATCH = 2000
# Upper bound on how long DynamoDB may return a queue entry but not the articles written with it.
_SHOWN_WITHIN = 10 * MINUTE
_WORK = Work.SCORE, Work.RELIST, Work.EVENTS


def score(run: Run) -> Counts:
    started = run.clock()
    run.store.heads.sweep(started)
    run.store.table.expire(started)
    # Read first, so that what a feed brought before it moved has been scored when it follows.
    moves = {key for key, _ in run.store.moves.waiting()}
    counts = count_events(run) + run.in_batches(lambda: _score_batch(run, until=started))
    if moves and not run.out_of_time:
        counts += run.in_batches(partial(move_articles, run, moves))
        counts += run.in_batches(partial(_score_batch, run, run.clock()))
    return counts


def is_due(run: Run) -> bool:
    """Whether a tick needs a run. Sweeping can wait for the next one that does."""
    store = run.store
    if not (run.is_caught_up(JOB) and all(map(store.pending.seems_empty, _WORK))):
        return True
    head, counting, adapting = map(store.heads.glance, (JOB, COUNTING, ADAPT_JOB))
    return (
        head.needs_mending
        or counting.needs_mending
        or _has_expired(head, run.clock())
        or _is_outdated(head, store.profiles.serving(run.settings.ranker, adapting))
        or not store.moves.seems_empty()
    )


def _is_outdated(head: Head, profiles: ModelVersion) -> bool:
    return head.notes.get("profiles", profiles.version) != profiles.version


def _has_expired(head: Head, now: int) -> bool:
    """A story's breaking mark can expire without any new work."""
    return 0 < int(head.notes.get("expires", 0)) <= now


def _score_batch(run: Run, until: int) -> Counts | None:
    store, now = run.store, run.clock()
    head = store.heads.resume(JOB)
    if head.journal_is_lost:
        restore_last_numbers(store)
    arrived = store.pending.batch(Work.SCORE, until=until, ids=_BATCH)
    changed = store.pending.batch(Work.RELIST, until=until, ids=_BATCH)
    profiles = store.profiles.serving(run.settings.ranker)
    new_ids, changed_ids = distinct_ids(arrived), distinct_ids(changed)
    # Put off rescoring until a backlog is cleared, as its articles replace those on the board.
    outdated = _is_outdated(head, profiles)
    rescore_all = outdated and len(new_ids) < _BATCH
    has_news = arrived or is_worth_a_commit(head, changed, now)
    if not (has_news or rescore_all or _has_expired(head, now) or head.damaged):
        return _catch_up(run, head, until)

    if (board := store.boards.intact(store.boards.name(head))) is None:
        board = rebuilt_board(store, now)
        rescore_all = bool(board.listings)  # they have their first scores
    listings = {listing.article.id: listing for listing in board.listings}
    previous = {key: listings.pop(key) for key in changed_ids if key in listings}
    stored = store.boards.listings(changed_ids)
    relisted = _by_id(_relisted(stored, previous))
    unlisted = set(changed_ids) - relisted.keys()
    listings |= relisted
    counts = Counts({"articles relisted": len(changed_ids), "articles scored": len(new_ids)})
    parts: dict[str, bytes | None] = {**head.damaged_parts}

    has_new_votes = _tallies(relisted) != _tallies(previous) or UNLEARNED in head.damaged_parts
    rescoring = rescore_all or has_new_votes
    unlearned = store.boards.unlearned(head.blobs.get(UNLEARNED)) if new_ids or rescoring else ()
    if rescoring:
        rescored, unlearned = rescore(store, listings, profiles, unlearned, now, rescore_all)
        listings |= _by_id(rescored)
        parts |= store.boards.unlearned_part(unlearned)
        counts["articles rescored"] = len(rescored)
    ranker = serving_ranker(profiles, unlearned)

    with_swap = log_changes(store, changed, now)
    writes: list[Put | Delete] = [entry.delete() for entry in (*arrived, *changed)]
    if new_ids or head.damaged:
        # Imported here: a tick with nothing to score needs no numpy.
        from functions.score.arrivals import receive

        received = receive(store, head, new_ids, ranker)
        recent = distinct_ids([entry for entry in arrived if entry.due > now - _SHOWN_WITHIN])
        if not _by_id(received.listings).keys() >= set(recent):
            raise StorageError("Some new articles cannot be read yet, and wait for the next tick.")
        listings |= _by_id(listing for listing in received.listings if not listing.article.hidden)
        stored += received.listings
        parts |= received.parts
        with_swap += received.with_swap
        writes += received.writes
        writes += [entry.put() for entry in entries_of(Work.INDEX, new_ids, now)]
        writes += relist_voted(store, new_ids, until)
        queue_marks_for_owners(store, new_ids, now)

    kept, expires = with_breaking(worth_keeping(listings.values(), now), now)
    learned = ranker.has_learned() if new_ids or rescoring else board.learned
    skill = store.profiles.track_record().skill() if rescore_all else board.skill
    notes: dict[str, str | int] = {"expires": expires or 0, **numbering_note(head)}
    streams = update_streams(store, head, stored, unlisted)
    parts |= streams.parts
    notes |= {**analysis_note(head), **marks_note(head), **streams.notes}
    notes |= pacing_note(head, changed, now)
    if rescore_all or not outdated:
        notes["profiles"] = profiles.version
    store.heads.commit(
        head,
        now,
        parts=parts | store.boards.parts(Board(kept, now, learned, skill)),
        writes=writes,
        with_swap=with_swap,
        notes=notes,
    )
    apply_waiting_marks(store, now)
    run.progress(len(new_ids), None)
    return counts


def _catch_up(run: Run, head: Head, until: int) -> Counts | None:
    """Commits one step of an upgrade or a rebuild. None if there is nothing left to do."""
    for step in (partial(number_stored, until=until), rebuild_streams, mark_earlier_reading):
        if (counts := step(run, head)) is not None:
            return counts
    return backfill(run, head)


def _relisted(stored: list[Listing], on_board: dict[str, Listing]) -> Iterable[Listing]:
    """The stored listings, each with the board's prediction if it has one."""
    for listing in stored:
        yield replace(listing, predicted=on_board.get(listing.article.id, listing).predicted)


def _tallies(listings: dict[str, Listing]) -> dict[str, Tally]:
    return {key: listing.tally for key, listing in listings.items() if listing.tally != Tally()}


def _by_id(listings: Iterable[Listing]) -> dict[str, Listing]:
    return {listing.article.id: listing for listing in listings}
