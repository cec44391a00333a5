"""Every article as a JSON object, which import reads back as the same article."""

from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from shared.core.batches import batched
from shared.core.records import Body, Listing, Tally
from shared.services.lists import Lists
from shared.services.schemas import PERSONAL_FIELDS, ArticleOut
from shared.storage.content.directory import FeedDirectory
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import Store

# Articles per read: the most that DynamoDB's BatchGetItem takes.
_BATCH = 100


def export_articles(store: Store, now: int) -> Iterator[dict[str, object]]:
    """First the articles that are waiting to be scored, then the rest, newest first."""
    lists = Lists(store)
    feeds = lists.feeds()
    # Read these first, so that an article that is scored meanwhile is not missed by both passes.
    waiting = dict.fromkeys(distinct_ids(list(store.pending.entries(Work.SCORE))))
    for ids in batched(waiting, _BATCH):
        tallies = store.votes.tallies(ids)
        unscored = [
            Listing(article, story="", predicted=0, tally=tallies.get(article_id, Tally()))
            for article_id, article in store.articles.get_many(ids).items()
        ]
        for row in _rows(store, feeds, unscored, now):
            yield row | {"story": None, "predicted": None}

    scored = (
        article_id for _, article_id in store.articles.newest(None) if article_id not in waiting
    )
    for ids in batched(scored, _BATCH):
        yield from _rows(store, feeds, lists.listings(ids), now)


def public_fields(listing: Listing, feeds: FeedDirectory) -> dict[str, object]:
    """The article as the API gives it, without what is the caller's own."""
    return ArticleOut.of(listing, feeds).model_dump(exclude=PERSONAL_FIELDS)


def _rows(
    store: Store, feeds: FeedDirectory, listings: list[Listing], now: int
) -> Iterable[dict[str, object]]:
    bodies = store.articles.bodies(listing.article.id for listing in listings)
    for listing in listings:
        article, history = listing.article, listing.article.history
        body = bodies.get(article.id, Body())
        # An imported article without votes may never have been shown, so its 0 is no label.
        has_label = bool(article.feed or history or listing.tally != Tally())
        yield public_fields(listing, feeds) | {
            "initial_votes": history.initial_votes if history else None,
            "hour_votes": history.hour_votes if history else None,
            "enclosures": list(map(asdict, article.enclosures + body.enclosures)),
            "judged": has_label and article.judged_at <= now,
            "text": body.text,
        }
