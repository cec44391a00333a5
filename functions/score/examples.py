"""What the classifier learns from: the newest articles that came with a category."""

import logging
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from shared.core.batches import batched, grouped
from shared.core.records import AUTO_CATEGORY, DEFAULT_CATEGORY, Article, Body, category_key
from shared.models.categories.classifier import Example, TermCounts
from shared.models.categories.models import count_terms
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import Store

logger = logging.getLogger(__name__)

# Limits on the training set, each split evenly among the categories. A term counts once per
# article, so the term limit allows about 3,000 full texts or 20,000 teasers.
MAX_TERMS_LEARNED = 600_000
MAX_ARTICLES_READ = 30_000

_BATCH_SIZE = 100


def waiting_articles(store: Store) -> list[Article]:
    """The articles that the score job has not committed yet, including the current batch."""
    ids = distinct_ids(store.pending.batch(Work.SCORE, ids=MAX_ARTICLES_READ))
    return list(store.articles.get_many(ids).values())


def gather_examples(
    store: Store, categories: Collection[str], waiting: Iterable[Article]
) -> Iterator[Example]:
    learned = _categories_to_learn(categories)
    newest_first = sorted(waiting, key=lambda article: article.listed_at, reverse=True)
    waiting_in = grouped(
        (category_key(article.category), article)
        for article in newest_first
        if article.category != AUTO_CATEGORY
    )
    for category in learned:
        unscored = waiting_in.get(category_key(category), [])
        scored = _scored(store, category, limit=MAX_ARTICLES_READ // len(learned))
        budget = MAX_TERMS_LEARNED // len(learned)
        for article, body in _with_bodies(store, chain(unscored, scored)):
            counts = terms_of(article, body)
            yield Example(counts, category)
            if (budget := budget - len(counts)) <= 0:
                break


def terms_of(article: Article, body: Body) -> TermCounts:
    try:
        return count_terms(article.title, body.text)
    except Exception:
        # One article that cannot be analysed must not block the queue.
        logger.exception("Article %s could not be analysed, and has no topic.", article.id)
        return {}


def _categories_to_learn(categories: Collection[str]) -> Collection[str]:
    """Omits the catch-all default category if two others exist. Empty with under two in all."""
    specific = [name for name in categories if category_key(name) != DEFAULT_CATEGORY]
    if len(specific) > 1:
        return specific
    return categories if len(categories) > 1 else []


def _scored(store: Store, category: str, limit: int) -> Iterator[Article]:
    ids = (article_id for _, article_id in store.articles.newest(category, limit=limit))
    for batch in batched(ids, _BATCH_SIZE):
        for article in store.articles.get_many(batch).values():
            # Skip articles that the classifier put here, or it would learn from its own mistakes.
            if category_key(article.category) == category_key(category) and not article.hidden:
                yield article


def _with_bodies(store: Store, articles: Iterable[Article]) -> Iterator[tuple[Article, Body]]:
    for batch in batched(articles, _BATCH_SIZE):
        bodies = store.articles.bodies(article.id for article in batch)
        yield from ((article, bodies.get(article.id, Body())) for article in batch)
