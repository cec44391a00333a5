"""The daily round of the readers: their events go into their trails, and then teach the blend."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from shared.core.errors import StorageError
from shared.core.times import last_midnight
from shared.models.reader.choices import Choices, ReaderProfile
from shared.models.reader.weeks import WEEK, learn_weeks
from shared.runtime.jobs import Counts, Run
from shared.services.personal.saved_searches import collect
from shared.storage.backends.protocols import Put
from shared.storage.jobs.heads import Head
from shared.storage.readers.event_log import StoredState
from shared.storage.snapshots.interactions import BLEND, CASEBOOK, REVIEWING
from shared.storage.store import Store

if TYPE_CHECKING:
    from shared.models.recommend.visits import Review

logger = logging.getLogger(__name__)

# Their trails are held until the commit: 30 MB at the very most.
_BATCH = 500
# A search engine that fails so often in one batch is down, and is left alone.
_MOST_FAILURES = 3

# The head's notes: when the latest round began, and the reader it has got to, if it is not over.
_BEGAN = "began"
_NEXT = "next"


def review_readers(run: Run) -> Counts:
    """A round is due once a day, or when forced. One that runs out of time goes on next time."""
    before = run.store.heads.read(REVIEWING).generation

    def batch() -> Counts | None:
        head = run.store.heads.resume(REVIEWING)
        is_forced = run.force and head.generation == before
        return _review_batch(run, head) if is_forced or round_is_due(head, run.clock()) else None

    return run.in_batches(batch)


def round_is_due(head: Head, now: int) -> bool:
    return bool(head.notes.get(_NEXT)) or int(head.notes.get(_BEGAN, -1)) < last_midnight(now)


def _review_batch(run: Run, head: Head) -> Counts:
    store, now, start = run.store, run.clock(), str(head.notes.get(_NEXT, ""))
    readers = [reader.id for reader in store.readers.all(start=start or None, limit=_BATCH + 1)]
    choices = store.choices.get_many(readers[:_BATCH])
    review = cache(partial(_open_review, store, head))
    writes: list[Put] = []
    done = 0
    for stored in store.event_logs.get_many(readers[:_BATCH]):
        if done and run.out_of_time:
            break
        done += 1
        try:
            writes += _updated(run, stored, choices[stored.reader], review)
        except StorageError:
            raise
        except Exception:
            # Whatever is wrong with one reader, it must not hold up those behind them for ever.
            logger.exception("Reader %s could not be updated, and waits a day.", stored.reader)

    counts, parts = Counts({"readers updated": len(writes)}), {}
    following = readers[done] if len(readers) > done else ""
    has_cases = writes or (start and not following and CASEBOOK in head.blobs)
    if has_cases and (unlearned := review().casebook.unlearned):
        if not following:
            review().train(now)
            parts[BLEND], counts["visits learned"] = review().blend.to_bytes(), unlearned
        parts[CASEBOOK] = review().casebook.to_bytes()
    notes: dict[str, str | int] = {_NEXT: following} if start else {_NEXT: following, _BEGAN: now}
    store.heads.commit(head, now, parts=parts, writes=writes, notes=notes)
    run.progress(done, None)
    return counts + _collect_queries(run, {one: choices[one] for one in readers[:done]})


def _updated(
    run: Run, stored: StoredState, choices: Choices, review: Callable[[], "Review"]
) -> list[Put]:
    """The write that brings one reader's trail up to date, if it needs one."""
    store, now, state = run.store, run.clock(), stored.state
    if tail := store.event_logs.tail(stored) if stored.stamp else []:
        reader_profile = ReaderProfile(stored.reader, state, choices)
        review().replay(reader_profile, tail, learns=review().draws(stored.reader, now))
    weeks = learn_weeks(state, partial(_texts, store), now + WEEK if run.force else now)
    if not (tail or weeks):
        return []
    state.settle(now)
    return [store.event_logs.replacing(stored, state, stored.through + len(tail))]


def _open_review(store: Store, head: Head) -> "Review":
    # Imported here: a day on which nobody read needs no numpy.
    from functions.adapt.readers_review import open_review

    return open_review(store, head)


def _texts(store: Store, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    bodies = store.articles.bodies(ids)
    return {
        one: (article.title, bodies[one].text if one in bodies else article.summary)
        for one, article in store.articles.get_many(ids).items()
    }


def _collect_queries(run: Run, choices: dict[str, Choices]) -> Counts:
    counts, search_url = Counts(), run.settings.search_url
    queries = ((reader, query) for reader, chosen in choices.items() for query in chosen.queries)
    for reader, query in queries if search_url else ():
        if run.out_of_time or counts["queries failed"] >= _MOST_FAILURES:
            break
        failure = collect(run.store, search_url, reader, query, run.clock()).failure
        counts["queries failed" if failure else "queries collected"] += 1
    return counts
