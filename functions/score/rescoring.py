"""Applies the votes that adapt has not yet learned, and brings predictions up to date."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest

from msgspec.structs import replace

from shared.core.records import Listing, Tally, category_key
from shared.models.lists.board import recency
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.services.predictions import serving_ranker
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.snapshots.profiles import ModelVersion
from shared.storage.store import Store

# New votes rescore this many of the newest articles. New profiles rescore the whole board.
_NEWEST = 500
# Unlearned outcomes applied of each kind, voted and unvoted, and the queued ids read to find them.
_EXAMPLES_EACH = 300
_QUEUED = 3000


def rescore(
    store: Store,
    listings: Mapping[str, Listing],
    profiles: ModelVersion,
    before: Sequence[TrainingExample],
    now: int,
    whole_board: bool,
) -> tuple[list[Listing], tuple[TrainingExample, ...]]:
    """The listings that have new predictions, and the unlearned outcomes that those rest on."""
    queued = store.pending.latest(Work.LEARN, ids=_QUEUED)
    # A vote queues its article in an entry of its own, which is due at once if the vote is late.
    late = {entry.ids[0] for entry in queued if len(entry.ids) == 1 and entry.due <= now}
    ids = list(dict.fromkeys(article_id for entry in queued for article_id in entry.ids[::-1]))
    tallies = _tallies(store, ids, late, listings)

    newest = nlargest(len(listings) if whole_board else _NEWEST, listings.values(), key=recency)
    # An article's own votes must not raise its prediction, so its first vote fixes it. A vote that
    # was taken back counts too, as the profiles may hold it until adapt's next run.
    unvoted = {
        listing.article.id: listing
        for listing in newest
        if listing.tally == Tally()
        and not (listing.article.history or listing.article.id in tallies)
    }
    voted = list(tallies)[:_EXAMPLES_EACH]
    features = {example.article: example.features for example in before}
    features |= _features(store, {*unvoted, *voted} - features.keys(), listings, whole_board)

    passed_over = [article_id for article_id in ids if article_id in unvoted] if voted else []
    outcomes = _outcomes(store, {id_: tallies[id_] for id_ in voted}, passed_over, listings)
    unlearned = tuple(
        TrainingExample(features[article_id], outcome, article=article_id)
        for article_id, outcome in reversed(outcomes.items())
        if article_id in features
    )
    chosen = [article_id for article_id in unvoted if article_id in features]
    scores = serving_ranker(profiles, unlearned).predict([features[id_] for id_ in chosen])
    rescored = zip(chosen, scores, strict=True)
    return [replace(unvoted[id_], predicted=predicted) for id_, predicted in rescored], unlearned


def _features(
    store: Store, ids: Collection[str], listings: Mapping[str, Listing], whole_board: bool
) -> dict[str, bytes]:
    """The newest articles are rescored again and again, so their features are cached."""
    # Imported here: a tick with nothing to do needs no numpy.
    from shared.services.personal.analyses import analyses_of

    cached = [] if whole_board else [id_ for id_ in ids if id_ in listings]
    features = {
        # It may have moved since it was cached.
        id_: replace(found, category=category_key(listings[id_].article.category)).to_bytes()
        for id_, found in analyses_of(store)(cached).items()
    }
    return features | store.articles.features(id_ for id_ in ids if id_ not in features)


def _tallies(
    store: Store, ids: Sequence[str], late: Collection[str], listings: Mapping[str, Listing]
) -> dict[str, Tally]:
    """The tallies of those articles that have been voted on, in the order of `ids`."""
    tallies = {
        id_: listings[id_].tally
        for id_ in ids
        if id_ in listings and listings[id_].tally != Tally()
    }
    # The board shows neither a vote that was taken back, nor one on an article that has left it.
    tallies |= store.votes.tallies(id_ for id_ in late if id_ not in tallies)
    return {id_: tallies[id_] for id_ in ids if id_ in tallies}


def _outcomes(
    store: Store,
    tallies: Mapping[str, Tally],
    unvoted: Iterable[str],
    listings: Mapping[str, Listing],
) -> dict[str, Outcome]:
    """The outcomes of the voted articles, then of unvoted ones not known to be unseen."""
    if not tallies:
        return {}
    audience = store.interactions.audience(store.heads.read(COUNTING))

    def views(article_id: str) -> int | None:
        listing = listings.get(article_id)
        return audience.of(article_id, listing.article.arrived_at) if listing else None

    seen = [article_id for article_id in unvoted if views(article_id) != 0][:_EXAMPLES_EACH]
    return {
        id_: Outcome(tallies.get(id_, Tally()), seen=views(id_), skipped=audience.skips_of(id_))
        for id_ in (*tallies, *seen)
    }
