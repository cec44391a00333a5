"""Chooses categories for the articles of general feeds, and keeps the classifier up to date.

A general feed is one in AUTO_CATEGORY. Nothing is stored until such a feed has an article.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from functions.score.examples import gather_examples, terms_of, waiting_articles
from shared.core.records import AUTO_CATEGORY, Article, Body, Record, category_key
from shared.core.times import DAY
from shared.models.categories.models import DEFAULT_MODEL, MAX_CATEGORIES, MODELS, choose_categories
from shared.storage.backends.codec import Codec
from shared.storage.jobs.heads import Head
from shared.storage.store import Store

_MODEL_PART = "topic model"
_COUNTS_PART = "topic census"
CLASSIFIER_PARTS = {_MODEL_PART, _COUNTS_PART}

# Retrain when a category has grown by this factor, or after a day if any has grown at all.
RETRAIN_GROWTH = 1.5
RETRAIN_AFTER = DAY


class _CategoryCounts(Record, frozen=True):
    """The number of articles in each category, now and when the classifier was last trained."""

    arrived: Mapping[str, int]
    at_training: Mapping[str, int] = {}
    trained_at: int | None = None

    def needs_training(self, now: int) -> bool:
        if self.trained_at is None:
            return True
        growth = 1 if now - self.trained_at >= RETRAIN_AFTER else RETRAIN_GROWTH
        return any(
            count > growth * self.at_training.get(name, 0) for name, count in self.arrived.items()
        )


_CODEC = Codec(_CategoryCounts, version=1)


class Categorised(NamedTuple):
    categories: dict[str, str]  # by article id
    parts: dict[str, bytes]  # blobs to commit with the head


def sort_into_categories(
    store: Store, head: Head, articles: Sequence[Article], bodies: Mapping[str, Body]
) -> Categorised:
    unsorted = [new for new in articles if new.category == AUTO_CATEGORY]
    if not unsorted and _COUNTS_PART not in head.blobs:
        return Categorised({}, {})

    before = _load_counts(store, head)
    counts = replace(before, arrived=_add_counts(before.arrived, articles))
    if not unsorted:
        return Categorised({}, {_COUNTS_PART: _CODEC.encode(counts)})

    parts = {}
    now = max(article.first_seen for article in articles)
    saved = None if counts.needs_training(now) else head.blobs.get(_MODEL_PART)
    model = store.heads.load(saved, MODELS[DEFAULT_MODEL].from_bytes, otherwise=lambda: None)
    if model is None:
        # Train on queued articles too: on a first run, they may be the only ones with a category.
        waiting = waiting_articles(store)
        counts = replace(counts, at_training=_add_counts(before.arrived, waiting), trained_at=now)
        model = MODELS[DEFAULT_MODEL].train(gather_examples(store, counts.at_training, waiting))
        parts[_MODEL_PART] = model.to_bytes()
    parts[_COUNTS_PART] = _CODEC.encode(counts)

    texts = [terms_of(article, bodies.get(article.id, Body())) for article in unsorted]
    chosen = zip(unsorted, choose_categories(model, texts), strict=True)
    return Categorised({article.id: category for article, category in chosen}, parts)


def _load_counts(store: Store, head: Head) -> _CategoryCounts:
    def from_board() -> _CategoryCounts:
        board = store.boards.load(store.boards.name(head))
        return _CategoryCounts(_add_counts({}, (listing.article for listing in board.listings)))

    return store.heads.load(head.blobs.get(_COUNTS_PART), _CODEC.decode, otherwise=from_board)


def _add_counts(earlier: Mapping[str, int], articles: Iterable[Article]) -> dict[str, int]:
    """Adds the articles to the counts. Keeps the largest categories, each as first spelled."""
    counts = Counter(earlier)
    spellings = {category_key(name): name for name in earlier}
    for article in articles:
        if article.category != AUTO_CATEGORY:
            counts[spellings.setdefault(category_key(article.category), article.category)] += 1
    return dict(counts.most_common(MAX_CATEGORIES))
