"""What an article is given when it arrives: its category, features, story and predicted score."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from functions.score.categories import sort_into_categories
from functions.score.numbering import number_arrivals
from functions.score.rebuild import recent_listings
from shared.core.batches import batched
from shared.core.records import Arrival, Article, Body, Listing
from shared.models.features.analysis import opening
from shared.models.features.context import Context
from shared.models.features.features import read_features
from shared.models.popularity.interface import Draft
from shared.models.stories.stories import Stories
from shared.services.predictions import ServingRanker, draft_of
from shared.storage.backends.protocols import Put
from shared.storage.content.articles import first_listing
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import to_learn
from shared.storage.snapshots.boards import CONTEXT
from shared.storage.store import Store

logger = logging.getLogger(__name__)

_STORIES = "stories"
_BODIES_AT_ONCE = 200


class Received(NamedTuple):
    listings: list[Listing]
    parts: dict[str, bytes]
    writes: list[Put]
    with_swap: list[Put]


def receive(store: Store, head: Head, ids: Sequence[str], ranker: ServingRanker) -> Received:
    cards, bodies = _with_openings(store, ids)
    articles = sorted(cards, key=lambda item: item.arrival_order)

    chosen, parts = sort_into_categories(store, head, articles, bodies)
    articles = [replace(item, category=chosen.get(item.id, item.category)) for item in articles]
    replayed = cache(partial(_replay, store))
    saved_context = partial(
        store.heads.load,
        head.blobs.get(CONTEXT),
        Context.from_bytes,
        otherwise=lambda: Context.from_bytes(replayed()[0]),
    )
    context, features = _observe(saved_context, articles, bodies)
    stories = store.heads.load(
        head.blobs.get(_STORIES), Stories.from_bytes, otherwise=lambda: replayed()[1]
    )
    story_ids = stories.group(articles, [read_features(encoded) for encoded in features])

    with store.table.request():  # both read the same items
        numbering = number_arrivals(store, head, articles)
        # An article is queued again if its journal was lost partway. It keeps its first score.
        earlier = store.articles.arrivals(ids)
    listings, writes = [], [*numbering.writes, *(entry.put() for entry in to_learn(articles))]
    for article, encoded, story, predicted in zip(
        articles, features, story_ids, ranker.predict(features), strict=True
    ):
        first = earlier.get(article.id) or Arrival(
            story, predicted, encoded, chosen.get(article.id)
        )
        arrival = replace(first, number=numbering.numbers.get(article.id, 0))
        listings.append(first_listing(article, arrival))
        writes += store.articles.arrival_writes(article, arrival)
    parts |= {CONTEXT: context.to_bytes(), _STORIES: stories.to_bytes()}
    return Received(listings, parts, writes, numbering.pages)


def _with_openings(store: Store, ids: Iterable[str]) -> tuple[list[Article], dict[str, Body]]:
    """The articles, and their bodies cut to what is analysed, which takes little memory."""
    articles, bodies = list[Article](), dict[str, Body]()
    for batch in batched(ids, _BODIES_AT_ONCE):
        with store.table.request():  # both read the cards
            articles += store.articles.get_many(batch).values()
            texts = store.articles.texts(batch)
        bodies |= {article_id: Body(opening(text)) for article_id, text in texts.items()}
    return articles, bodies


def _replay(store: Store) -> tuple[bytes, Stories]:
    """The context, encoded, and the stories, as they are after the recent articles alone."""
    listings = recent_listings(store)
    articles = [listing.article for listing in listings]
    _, bodies = _with_openings(store, (article.id for article in articles))
    context, features = _observe(Context, articles, bodies)
    stories, story_ids = Stories(), [listing.story for listing in listings]
    stories.remember(articles, [read_features(encoded) for encoded in features], story_ids)
    return context.to_bytes(), stories


def _observe(
    saved_context: Callable[[], Context], articles: Sequence[Article], bodies: Mapping[str, Body]
) -> tuple[Context, list[bytes]]:
    """Adds the articles to the saved context. Returns it, and each article's features."""
    drafts = {article.id: draft_of(article, bodies.get(article.id, Body())) for article in articles}
    context = saved_context()
    try:
        return context, context.observe(list(drafts.values()))
    except Exception:
        # Retry the articles singly, so that one bad article cannot block the queue.
        logger.exception("A batch could not be analysed, so its articles are taken one by one.")
        context = saved_context()
        return context, [_observe_alone(context, *entry) for entry in drafts.items()]


def _observe_alone(context: Context, article_id: str, draft: Draft) -> bytes:
    try:
        return context.observe([draft])[0]
    except Exception:
        logger.exception("Article %s could not be analysed, and is scored as a blank.", article_id)
        return context.peek(Draft("", draft.category, draft.time))
