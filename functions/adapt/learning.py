"""Trains the profiles on the votes of day-old articles, and on votes that have changed since."""

from collections.abc import Sequence
from itertools import groupby

from functions.adapt.examples import due_articles
from functions.adapt.rebuild import continue_rebuild, needs_rebuild, start_rebuild
from functions.adapt.subjects import with_latest_subjects
from functions.adapt.versions import damaged_versions, kept_version_parts
from shared.core.records import Article, category_key
from shared.core.times import last_midnight, next_midnight
from shared.models.popularity.profile_set import DamagedProfileError, profile_name
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Delete, Put
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import Entry, Work, distinct_ids
from shared.storage.snapshots.boards import JOB as SCORE_JOB
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.snapshots.profiles import JOB, Learned, ModelVersion
from shared.storage.store import Store

# A batch ends with the first whole day that takes it past this many articles.
_BATCH = 10_000
# A day with more articles than this is learned in parts, to bound memory.
_LARGEST_DAY = 50_000

_Day = tuple[int, list[Entry]]  # a midnight, and the entries that are due by it


def learn_batch(run: Run, until: int) -> Counts | None:
    """Commits one batch of the learning due by `until`, or of a rebuild. None if idle."""
    store, ranker = run.store, run.settings.ranker
    head = store.heads.resume(JOB)
    serving, learning = store.profiles.serving(ranker, head), store.profiles.learning(ranker, head)
    if needs_rebuild(run, head):
        start_rebuild(run, head)
        return Counts(rebuilds=1)
    if (queued := continue_rebuild(run, head)) is not None:
        return queued
    if renamed := _renamed_parts(store, learning):
        store.heads.commit(head, run.clock(), parts=renamed)
        return Counts()

    # Imported articles must be learned in time order, so stop before the first unscored day.
    if (unscored := unscored_history_from(store)) is not None:
        until = min(until, last_midnight(unscored))
    if days := _days_due(store, until):
        # Finish the score job's last commit: it may have queued articles but not their features.
        store.heads.resume(SCORE_JOB)
        try:
            return _learn_days(run, head, days, learning, serving)
        except DamagedProfileError as error:
            learning.mark_damaged(error)
            start_rebuild(run, store.heads.resume(JOB))
            return Counts(rebuilds=1)
    if serving.name != learning.name:
        retired = dict.fromkeys(map(serving.part, serving)) | kept_version_parts(run, head, serving)
        store.heads.commit(head, run.clock(), parts=retired, notes={"serving": learning.name})
        return Counts({"profiles rebuilt": len(learning)})
    if head.damaged:
        # What is left is history, which cannot be made again: kept versions and the track record.
        # The glossary fills again as articles arrive.
        store.heads.commit(
            head, run.clock(), parts=head.damaged_parts | damaged_versions(run, head)
        )
        return Counts()
    return None


def _renamed_parts(store: Store, profiles: ModelVersion) -> dict[str, str | None]:
    """Head changes that give a renamed category its profile. In a merger, the target's is kept."""
    for old_key, name in store.moves.renamed().items():
        old, new = profile_name(old_key), profile_name(category_key(name))
        if old in profiles and new not in profiles:
            return {profiles.part(old): None, profiles.part(new): profiles.blobs[old]}
    return {}


def unscored_history_from(store: Store) -> int | None:
    """The arrival time of the next article to score if it is from imported history, else None."""
    for entry in store.pending.batch(Work.SCORE, ids=1):
        if any(article.history for article in store.articles.get_many(entry.ids[:1]).values()):
            return entry.due
    return None


def _days_due(store: Store, until: int) -> list[_Day]:
    entries = store.pending.batch(Work.LEARN, until=until, ids=_BATCH)
    if entries:
        last_day = min(until, next_midnight(entries[-1].due))
        entries = store.pending.batch(Work.LEARN, until=last_day, ids=_BATCH + _LARGEST_DAY)
    by_day = groupby(entries, key=lambda entry: next_midnight(entry.due))
    return [(midnight, list(day)) for midnight, day in by_day]


def _learn_days(
    run: Run, head: Head, days: Sequence[_Day], learning: ModelVersion, serving: ModelVersion
) -> Counts:
    # Imported here: a day with nothing to learn needs no numpy.
    from shared.models.popularity.rankers import open_ranker

    store, ranker = run.store, open_ranker(learning.ranker, learning, run.settings.feedback)
    audience = store.interactions.audience(store.heads.read(COUNTING))
    track_record = store.profiles.track_record(head)
    writes: list[Put | Delete] = []
    done: set[str] = set()
    articles: list[Article] = []
    counts = Counts()
    for midnight, entries in days:
        ids = [article_id for article_id in distinct_ids(entries) if article_id not in done]
        done.update(ids)
        if due := due_articles(store, ids, learning, audience):
            ranker.learn([article.example for article in due], midnight)
        if predictions := [article.prediction for article in due if article.before is None]:
            track_record = track_record.extended(midnight, predictions)
        track_record = track_record.with_origins(
            (item.prediction.category, origin)
            for item in due
            for origin in item.example.outcome.origins
        )
        for article, example, _, before in due:
            articles.append(article)
            learned = Learned(example.outcome, learning.name, head.generation + 1)
            writes.append(store.profiles.learned_write(article.id, learned, before))
            counts["articles corrected" if example.learned else "articles learned"] += 1
        writes += [entry.delete() for entry in entries]
        run.progress(len(ids), None)

    changed = {learning.part(name): saved for name, saved in ranker.changed_profiles().items()}
    versions = kept_version_parts(run, head, serving) if changed and learning == serving else {}
    if articles:
        glossary = with_latest_subjects(store.profiles.glossary(head), store, articles)
        changed |= store.profiles.glossary_parts(glossary)
    store.heads.commit(
        head,
        run.clock(),
        parts={**changed, **versions, **store.profiles.track_parts(track_record)},
        writes=writes,
        notes={"serving": serving.name, "learning": learning.name},
    )
    return counts
