"""Starts a new model version, and queues the whole archive for it, a batch at a time."""

from shared.core.records import Article
from shared.core.times import DAY
from shared.runtime.jobs import Counts, Run
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import to_learn

_BATCH = 20_000
# Key in the head's notes: the archive position to resume queueing from; empty when done.
_QUEUE_FROM = "queue from"
_NEWEST = "~"  # sorts after every position in the archive
_ANSWERED = "answered"  # key in the head's notes: the last rebuild request that was acted on


def needs_rebuild(run: Run, head: Head) -> bool:
    ranker, profiles = run.settings.ranker, run.store.profiles
    is_asked_for = profiles.rebuild_request() != head.notes.get(_ANSWERED, "")
    learning = profiles.learning(ranker, head)
    return is_asked_for or learning.is_damaged or learning.ranker != ranker


def start_rebuild(run: Run, head: Head) -> None:
    ranker, profiles = run.settings.ranker, run.store.profiles
    serving, unfinished = profiles.serving(ranker, head), profiles.learning(ranker, head)
    dropped = [] if unfinished.name == serving.name else map(unfinished.part, unfinished)
    run.store.heads.commit(
        head,
        run.clock(),
        parts=dict.fromkeys(dropped),
        notes={
            "serving": serving.name,
            # With the time, as generations start again if the head is lost.
            "learning": f"{ranker}.{head.generation + 1}-{run.clock()}",
            _QUEUE_FROM: _NEWEST,
            _ANSWERED: profiles.rebuild_request(),
        },
    )


def continue_rebuild(run: Run, head: Head) -> Counts | None:
    """Queues the next batch. None if no rebuild has articles left to queue."""
    if not (start := str(head.notes.get(_QUEUE_FROM, ""))):
        return None
    found = list(run.store.articles.newest(None, start=start, limit=_BATCH + 1))
    stored = run.store.articles.get_many(article_id for _, article_id in found[:_BATCH])
    articles = [article for article in stored.values() if _is_fair_sample(run, article)]
    run.store.heads.commit(
        head,
        run.clock(),
        parts={},
        writes=[entry.put() for entry in to_learn(articles)],
        notes={_QUEUE_FROM: found[_BATCH][0] if len(found) > _BATCH else ""},
    )
    return Counts({"articles queued": len(articles)})


def _is_fair_sample(run: Run, article: Article) -> bool:
    """False past the retention period: mostly voted articles remain, which would bias training."""
    days = run.settings.retention_days
    return days is None or bool(article.history) or article.first_seen > run.clock() - days * DAY
