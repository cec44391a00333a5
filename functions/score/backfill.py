"""Brings the features of stored articles up to the current analysis, the newest first.

It runs when score has nothing else to do, and resumes from a position in the head's notes. What
depended on the moment of arrival stays: the terms' weights, the story and the first score.
"""

import logging

from msgspec.structs import replace

from shared.core.records import Article, Body
from shared.models.features.schema import SCHEMA
from shared.runtime.jobs import Counts, Run
from shared.storage.jobs.heads import Head

logger = logging.getLogger(__name__)

# Articles per commit: about 5 MB of full text.
_BATCH = 500

# Keys in the head's notes: the schema that all articles have, and the next timeline position.
_SCHEMA, _POSITION = "analysis", "analysis from"


def analysis_note(head: Head) -> dict[str, int]:
    """The note for a site's first commit, which has no earlier articles to bring up to date."""
    return {} if head.generation else {_SCHEMA: SCHEMA}


def backfill(run: Run, head: Head) -> Counts | None:
    """Commits one batch. None once every article is up to date."""
    if not head.generation or int(head.notes.get(_SCHEMA, 1)) >= SCHEMA:
        return None
    store, start = run.store, str(head.notes.get(_POSITION, "")) or None
    found = list(store.articles.newest(None, start=start, limit=_BATCH + 1))
    articles = store.articles.get_many(article_id for _, article_id in found[:_BATCH])
    bodies = store.articles.bodies(articles)
    writes = store.articles.features_writes(
        articles, lambda id_, stored: _updated(stored, articles[id_], bodies.get(id_, Body()))
    )

    notes: dict[str, str | int]
    if len(found) > _BATCH:
        notes = {_POSITION: found[_BATCH][0]}
    else:
        notes = {_POSITION: "", _SCHEMA: SCHEMA}
    store.heads.commit(head, run.clock(), parts={}, writes=writes, notes=notes)
    if _SCHEMA in notes and (writes or start):
        store.profiles.ask_for_rebuild()  # they were learned from the earlier features
    run.progress(len(articles), None)
    return Counts({"articles analysed again": len(writes)})


def _updated(stored: bytes, article: Article, body: Body) -> bytes:
    # Imported here: a site that is up to date needs no numpy.
    from shared.models.features.analysis import Analysis
    from shared.models.features.features import read_features

    try:
        if (features := read_features(stored)).schema >= SCHEMA:
            return stored
        [embedding] = Analysis([(article.title, body.text)]).embeddings()
    except Exception:
        # One bad article must not stop the rest.
        logger.exception("Article %s could not be analysed again.", article.id)
        return stored
    return replace(features, embedding=embedding, schema=SCHEMA).to_bytes()
