"""What the topic model learns from: the newest articles that came with a category."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from shared.core.batches import batched
from shared.core.records import DEFAULT_CATEGORY, Article, Body, category_key
from shared.models.categories.examples import Example, TermCounts
from shared.models.categories.models import topic_terms
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import Store

logger = logging.getLogger(__name__)

# Each is shared evenly among the categories. The terms, distinct within an article, are those of
# some 3,000 full texts or 20,000 teasers.
MAX_TERMS_LEARNED = 600_000
MAX_ARTICLES_READ = 30_000

_READ_AT_ONCE = 100


def waiting_articles(store: Store) -> list[Article]:
    """Those that score has yet to commit, the batch in hand included."""
    ids = distinct_ids(store.pending.batch(Work.SCORE, ids=MAX_ARTICLES_READ))
    return list(store.articles.get_many(ids).values())


def gather_examples(
    store: Store, categories: Collection[str], waiting: Iterable[Article]
) -> Iterator[Example]:
    taught = _worth_telling_apart(categories)
    waiting_in = defaultdict(list)
    for article in sorted(waiting, key=lambda one: one.listed_at, reverse=True):
        waiting_in[category_key(article.category)].append(article)

    for category in taught:
        scored = _scored(store, category, limit=MAX_ARTICLES_READ // len(taught))
        room = MAX_TERMS_LEARNED // len(taught)
        for article, body in _with_bodies(store, chain(waiting_in[category_key(category)], scored)):
            counts = terms_of(article, body)
            yield Example(counts, category)
            if (room := room - len(counts)) <= 0:
                break


def terms_of(article: Article, body: Body) -> TermCounts:
    try:
        return topic_terms(article.title, body.text)
    except Exception:
        # Whatever is wrong with one article, it must not hold up those behind it for ever.
        logger.exception("Article %s could not be analysed, and has no topic.", article.id)
        return {}


def _worth_telling_apart(categories: Collection[str]) -> Collection[str]:
    """The default category is about everything. It serves only as the rest, beside a lone other."""
    specific = [name for name in categories if category_key(name) != DEFAULT_CATEGORY]
    if len(specific) > 1:
        return specific
    return categories if len(categories) > 1 else []


def _scored(store: Store, category: str, limit: int) -> Iterator[Article]:
    ids = (one for _, one in store.articles.newest(category, limit=limit))
    for batch in batched(ids, _READ_AT_ONCE):
        for article in store.articles.get_many(batch).values():
            # The model's own choices are on this timeline too, and would confirm its mistakes.
            if category_key(article.category) == category_key(category) and not article.hidden:
                yield article


def _with_bodies(store: Store, articles: Iterable[Article]) -> Iterator[tuple[Article, Body]]:
    for batch in batched(articles, _READ_AT_ONCE):
        bodies = store.articles.bodies(article.id for article in batch)
        yield from ((article, bodies.get(article.id, Body())) for article in batch)
