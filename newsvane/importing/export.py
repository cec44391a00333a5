"""Every article as a JSON object, which import reads back as the same article."""

from collections.abc import Iterable, Iterator

from functions.api.models import ArticleOut
from shared.core.batches import batched
from shared.core.records import Body, Listing, Tally
from shared.services.lists import Lists
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import Store

# As many as DynamoDB gets in one request.
_BATCH = 100


def export_articles(store: Store, now: int) -> Iterator[dict[str, object]]:
    """Those that wait for score, then the others from the latest back."""
    # Read first, so that one which is scored meanwhile cannot fall between the two sets.
    waiting = dict.fromkeys(distinct_ids(list(store.pending.entries(Work.SCORE))))
    for ids in batched(waiting, _BATCH):
        tallies = store.votes.tallies(ids)
        unscored = [
            Listing(article, story="", predicted=0, tally=tallies.get(one, Tally()))
            for one, article in store.articles.get_many(ids).items()
        ]
        for row in _rows(store, unscored, now):
            yield row | {"story": None, "predicted": None}

    lists = Lists(store)
    scored = (one for _, one in store.articles.newest(None) if one not in waiting)
    for ids in batched(scored, _BATCH):
        yield from _rows(store, lists.listings(ids), now)


def public_fields(listing: Listing) -> dict[str, object]:
    """As the API gives them, less what depends on who asks."""
    return ArticleOut.of(listing).model_dump(exclude={"my_vote"})


def _rows(store: Store, listings: list[Listing], now: int) -> Iterable[dict[str, object]]:
    bodies = store.articles.bodies(listing.article.id for listing in listings)
    for listing in listings:
        article, history = listing.article, listing.article.history
        # An imported row that nobody has voted on may never have been on show: its 0 is no verdict.
        has_verdict = bool(article.feed or history or listing.tally != Tally())
        yield public_fields(listing) | {
            "initial_votes": history.initial_votes if history else None,
            "hour_votes": history.hour_votes if history else None,
            "judged": has_verdict and article.judged_at <= now,
            "text": bodies.get(article.id, Body()).text,
        }
