"""Chooses categories for the articles of general feeds, and keeps the topic model up to date.

Nothing is counted, learned or stored until the first such article arrives.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from functions.score.examples import gather_examples, terms_of, waiting_articles
from shared.core.records import AUTO_CATEGORY, Article, Body, Record, category_key
from shared.core.times import DAY
from shared.models.categories.models import DEFAULT_MODEL, MAX_CATEGORIES, MODELS, choose_categories
from shared.storage.backends.codec import Codec
from shared.storage.jobs.heads import Head
from shared.storage.store import Store

_MODEL = "topic model"
_CENSUS = "topic census"

# The model is trained again once a category has grown so much, or a day after any has grown.
RETRAIN_GROWTH = 1.5
RETRAIN_AFTER = DAY


class _Census(Record, frozen=True):
    """How many categorised articles there have been, by category."""

    arrived: Mapping[str, int]
    at_training: Mapping[str, int] = {}
    trained_at: int | None = None

    def outgrows_model(self, now: int) -> bool:
        if self.trained_at is None:
            return True
        growth = 1 if now - self.trained_at >= RETRAIN_AFTER else RETRAIN_GROWTH
        return any(
            count > growth * self.at_training.get(name, 0) for name, count in self.arrived.items()
        )


_CENSUS_CODEC = Codec(_Census, version=1)


class Sorted(NamedTuple):
    categories: dict[str, str]  # by article id
    parts: dict[str, bytes]


def sort_into_categories(
    store: Store, head: Head, articles: Sequence[Article], bodies: Mapping[str, Body]
) -> Sorted:
    unsorted = [one for one in articles if category_key(one.category) == AUTO_CATEGORY]
    if not unsorted and _CENSUS not in head.blobs:
        return Sorted({}, {})

    before = _load_census(store, head)
    census = _Census(_counted(before.arrived, articles), before.at_training, before.trained_at)
    if not unsorted:
        return Sorted({}, {_CENSUS: _CENSUS_CODEC.encode(census)})

    parts = {}
    now = max(article.first_seen for article in articles)
    if census.outgrows_model(now):
        # On a first run, the categorised articles may still be waiting, behind this batch.
        waiting = waiting_articles(store)
        census = _Census(census.arrived, _counted(before.arrived, waiting), trained_at=now)
        model = MODELS[DEFAULT_MODEL].train(gather_examples(store, census.at_training, waiting))
        parts[_MODEL] = model.to_bytes()
    else:
        model = MODELS[DEFAULT_MODEL].from_bytes(store.blobs.get(head.blobs[_MODEL]))
    parts[_CENSUS] = _CENSUS_CODEC.encode(census)

    texts = [terms_of(one, bodies.get(one.id, Body())) for one in unsorted]
    chosen = zip(unsorted, choose_categories(model, texts), strict=True)
    return Sorted({article.id: category for article, category in chosen}, parts)


def _load_census(store: Store, head: Head) -> _Census:
    if saved := head.blobs.get(_CENSUS):
        return _CENSUS_CODEC.decode(store.blobs.get(saved))
    board = store.boards.load(store.boards.name(head))
    return _Census(_counted({}, (listing.article for listing in board.listings)))


def _counted(earlier: Mapping[str, int], articles: Iterable[Article]) -> dict[str, int]:
    """The largest categories, each in the spelling that it first had."""
    counts = Counter(earlier)
    spellings = {category_key(name): name for name in earlier}
    for article in articles:
        if (key := category_key(article.category)) != AUTO_CATEGORY:
            counts[spellings.setdefault(key, article.category)] += 1
    return dict(counts.most_common(MAX_CATEGORIES))
