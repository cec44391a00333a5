"""The daily pass over all readers: applies new events to their states, and trains the blend."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from shared.core.errors import StorageError
from shared.core.times import last_midnight
from shared.models.reader.choices import Choices, ReaderProfile
from shared.models.recommend.review import review
from shared.runtime.jobs import Counts, Run
from shared.services.personal.saved_searches import collect
from shared.storage.backends.protocols import Put
from shared.storage.jobs.heads import Head
from shared.storage.readers.event_log import StoredState
from shared.storage.snapshots.interactions import BLEND, BUFFER, COUNTING, LOG, REVIEWING
from shared.storage.store import Store

if TYPE_CHECKING:
    from shared.models.recommend.visits import BlendTrainer

logger = logging.getLogger(__name__)

# Readers per commit. Their states are held in memory until then: 30 MB at most.
_BATCH = 500
# After this many saved searches fail in one batch, the search engine is assumed to be down.
_MAX_FAILURES = 3

# Keys in the head's notes: when the latest pass began, and the reader to resume it from, if any.
_BEGAN = "began"
_NEXT = "next"


def review_readers(run: Run) -> Counts:
    """Updates every reader once a day, or when forced. If time runs out, the next run resumes."""
    before = run.store.heads.read(REVIEWING).generation

    def batch() -> Counts | None:
        head = run.store.heads.resume(REVIEWING)
        is_forced = run.force and head.generation == before
        return _review_batch(run, head) if is_forced or round_is_due(head, run.clock()) else None

    return run.in_batches(batch)


def round_is_due(head: Head, now: int) -> bool:
    began = int(head.notes.get(_BEGAN, -1))  # a wrong clock may have put it in the future
    return bool(head.notes.get(_NEXT) or head.damaged) or last_midnight(began) != last_midnight(now)


def _review_batch(run: Run, head: Head) -> Counts:
    store, now, start = run.store, run.clock(), str(head.notes.get(_NEXT, ""))
    readers = [reader.id for reader in store.readers.all(start=start or None, limit=_BATCH + 1)]
    choices = store.choices.get_many(readers[:_BATCH])
    trainer = cache(partial(_load_trainer, store, head))
    writes: list[Put] = []
    done = 0
    for stored in store.event_logs.get_many(readers[:_BATCH]):
        if done and run.out_of_time:
            break
        done += 1
        try:
            writes += _state_writes(run, stored, choices[stored.reader], trainer)
        except StorageError:
            raise
        except Exception:
            # A fault in one reader's data must not block the readers after them.
            logger.exception("Reader %s could not be updated, and waits a day.", stored.reader)

    counts = Counts({"readers updated": len(writes)})
    # A damaged blend starts again from its prior, and is trained on the visits that follow.
    parts: dict[str, bytes | None] = {**head.damaged_parts}
    next_reader = readers[done] if len(readers) > done else ""
    has_examples = writes or (start and not next_reader and BUFFER in head.blobs)
    if has_examples and (unlearned := trainer().buffer.unlearned):
        if not next_reader:
            trainer().train(now)
            parts[BLEND], counts["visits learned"] = trainer().blend.to_bytes(), unlearned
        parts[BUFFER] = trainer().buffer.to_bytes()
    notes = {_NEXT: next_reader} | ({} if start else {_BEGAN: now})
    store.heads.commit(head, now, parts=parts, writes=writes, notes=notes)
    run.progress(done, None)
    return counts + _collect_queries(run, {reader: choices[reader] for reader in readers[:done]})


def _state_writes(
    run: Run, stored: StoredState, choices: Choices, trainer: Callable[[], "BlendTrainer"]
) -> list[Put]:
    """Builds the write that brings one reader's stored state up to date, if it needs one."""
    store, now, state = run.store, run.clock(), stored.state
    tail = store.event_logs.tail(stored) if stored.stamp else []
    reader_profile = ReaderProfile(stored.reader, state, choices)
    if not review(reader_profile, tail, trainer, partial(_texts, store), now, force=run.force):
        return []
    return [store.event_logs.state_write(stored, state, stored.through + len(tail))]


def _load_trainer(store: Store, head: Head) -> "BlendTrainer":
    # Imported late: these load numpy, which idle ticks and days without reading do not need.
    from shared.models.recommend.blend import Blend, ReplayBuffer
    from shared.models.recommend.candidates import Candidates
    from shared.models.recommend.trends import InteractionArrays
    from shared.models.recommend.visits import BlendTrainer
    from shared.services.personal.analyses import StoredAnalyses

    blend, buffer = head.blobs.get(BLEND), head.blobs.get(BUFFER)
    return BlendTrainer(
        Candidates(store.boards.load(store.boards.name()).listings),
        InteractionArrays(store.interactions.load(store.heads.read(COUNTING).blobs.get(LOG))),
        store.heads.load(blend, Blend.from_bytes, otherwise=Blend),
        store.heads.load(buffer, ReplayBuffer.from_bytes, otherwise=ReplayBuffer),
        StoredAnalyses(store),
    )


def _texts(store: Store, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    bodies = store.articles.bodies(ids)
    return {
        key: (article.title, bodies[key].text if key in bodies else article.summary)
        for key, article in store.articles.get_many(ids).items()
    }


def _collect_queries(run: Run, choices: dict[str, Choices]) -> Counts:
    counts, failures, search_url = Counts(), 0, run.settings.search_url
    queries = ((reader, query) for reader, chosen in choices.items() for query in chosen.queries)
    for reader, query in queries if search_url else ():
        if run.out_of_time or failures >= _MAX_FAILURES:
            break
        failure = collect(run.store, search_url, reader, query, run.clock()).failure
        failures += bool(failure)
        counts["queries failed" if failure else "queries collected"] += 1
    return counts
