"""Indexes the articles that are new, edited or hidden, merges segments, and sweeps old ones.

numpy is imported only where there is work, so that an idle tick stays cheap.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from functions.search.manifest import SCHEMA, IndexStore, Manifest
from functions.search.tiers import digests_to_merge, needs_digest, next_merge
from shared.core.errors import DamagedError
from shared.runtime.jobs import ARTICLES_INDEXED, Counts, Run
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.snapshots.boards import JOB as SCORE_JOB

# Articles per step: about 2 million words of full text, and under a second's work.
_BATCH = 2000


def index(run: Run) -> Counts:
    started, stored = run.clock(), IndexStore(run.store.table)
    stored.sweep(started)
    return run.in_batches(lambda: _step(run, stored, until=started))


def is_due(run: Run) -> bool:
    """Whether a tick needs a run. Merging and sweeping can wait for the next one that does."""
    if not (run.is_caught_up("search") and run.store.pending.seems_empty(Work.INDEX)):
        return True
    manifest = IndexStore(run.store.table).glance()
    return manifest.suspect or bool(manifest.rebuild_from)


def reindex(run: Run) -> Counts:
    """Indexes every article afresh. The old segments answer queries until that is done.

    If this run stops early, later runs of the index job continue the rebuild.
    """
    stored = IndexStore(run.store.table)

    def begin() -> None:
        manifest = stored.manifest()
        stored.commit(manifest, manifest.rebuilding(), run.clock())

    Run(run.store, run.settings).in_batches(begin)  # retries conflicts, with no deadline
    return index(run)


def _step(run: Run, stored: IndexStore, until: int) -> Counts | None:
    # Read the manifest before the articles, so that a run with stale text fails to commit.
    manifest = stored.manifest()
    if manifest.suspect:
        return _check(run, stored)
    try:
        return _advance(run, stored, manifest, until)
    except DamagedError:
        # A block may also be missing because another run has replaced it since.
        if stored.manifest() != manifest:
            return Counts()
        if (dropped := _check(run, stored)) is None:
            raise  # the damage is not in the index
        return dropped


def _check(run: Run, stored: IndexStore) -> Counts | None:
    from functions.search.damage import drop_damaged

    return drop_damaged(stored, run.clock())


def _advance(run: Run, stored: IndexStore, manifest: Manifest, until: int) -> Counts | None:
    if manifest.segments and manifest.schema < SCHEMA:
        stored.commit(manifest, manifest.rebuilding(), run.clock())
        return Counts()
    if chosen := next_merge(manifest.segments, max(manifest.outdated, manifest.archive.segments)):
        return _merge(run, stored, manifest, chosen)
    if entries := run.store.pending.batch(Work.INDEX, until=until, ids=_BATCH):
        # Finish any half-applied score commit: these articles may still lack their arrival records.
        run.store.heads.resume(SCORE_JOB)
        counts = _add(run, stored, manifest, distinct_ids(entries))
        # If the run dies here, the articles are indexed again and the newer rows win.
        run.store.table.write_many([entry.delete() for entry in entries])
        return counts
    if manifest.rebuild_from:
        return _rebuild(run, stored, manifest)
    if digests_to_merge(manifest.archive.digests) or needs_digest(manifest):
        return _digest(run, stored, manifest)
    return None


def _add(run: Run, stored: IndexStore, manifest: Manifest, ids: Sequence[str]) -> Counts:
    from functions.search import archive
    from functions.search.segments import build

    built = list(build(run.store.articles, ids, manifest.generation + 1))
    remaining, parts = archive.without(stored, manifest, built)
    changed = replace(
        manifest,
        segments=(*manifest.segments, *(new.segment for new in built)),
        languages=manifest.languages.union(*(new.languages for new in built)),
        schema=SCHEMA,
        archive=remaining,
    )
    stored.commit(manifest, changed, run.clock(), [*built, *parts])
    run.progress(len(ids), None)
    return Counts({ARTICLES_INDEXED: len(ids)})


def _merge(run: Run, stored: IndexStore, manifest: Manifest, chosen: slice) -> Counts:
    from functions.search.segments import merge

    segments = list(manifest.segments)
    built = merge(stored, segments[chosen], oldest=chosen.start == 0)
    segments[chosen] = [built.segment]
    stored.commit(manifest, replace(manifest, segments=tuple(segments)), run.clock(), [built])
    return Counts({"segments merged": chosen.stop - chosen.start})


def _digest(run: Run, stored: IndexStore, manifest: Manifest) -> Counts:
    from functions.search import archive

    if count := digests_to_merge(manifest.archive.digests):
        changed, built = archive.with_last_merged(stored, manifest.archive, count)
    else:
        changed, built = archive.with_next_segment(stored, manifest)
    stored.commit(manifest, replace(manifest, archive=changed), run.clock(), built)
    return Counts({"digests made": 1})


def _rebuild(run: Run, stored: IndexStore, manifest: Manifest) -> Counts:
    found = list(run.store.articles.newest(None, start=manifest.rebuild_from, limit=_BATCH))
    if found:
        # Resume just past the last article, by dropping the final hash digit of its position.
        following = replace(manifest, rebuild_from=found[-1][0][:-1])
        return _add(run, stored, following, [article for _, article in found])
    finished = replace(
        manifest,
        segments=manifest.segments[manifest.outdated :],
        rebuild_from=None,
        outdated=0,
        rebuilt=manifest.generation + 1,
    )
    stored.commit(manifest, finished, run.clock())
    return Counts()
