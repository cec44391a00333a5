"""Applies the votes that adapt has not yet learned, and brings predictions up to date."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest

from msgspec.structs import replace

from shared.core.records import Listing, Tally
from shared.core.times import MINUTE
from shared.models.lists.board import recency
from shared.models.popularity.interface import Outcome, TrainingExample
from shared.services.predictions import serving_ranker
from shared.storage.jobs.heads import Head
from shared.storage.jobs.pending import Work
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.snapshots.profiles import ModelVersion
from shared.storage.store import Store

# New votes rescore this many of the newest articles. New profiles rescore the whole board.
_NEWEST = 500
# Unlearned outcomes applied of each kind, voted and unvoted, and the queued ids read to find them.
_EXAMPLES_EACH = 300
_QUEUED = 3000
# Votes are applied at the next tick, up to _BURST times running, and then once in each _INTERVAL.
_INTERVAL = 4 * MINUTE
_BURST = 10

# Keys in the head's notes: whether votes wait, and when the whole burst will be available again.
_WAITING, _RESTED_AT = "votes wait", "votes rested at"


def votes_are_due(head: Head, now: int, *, has_new_votes: bool = False) -> bool:
    is_waiting = has_new_votes or bool(head.notes.get(_WAITING))
    return is_waiting and _debt(head, now) <= (_BURST - 1) * _INTERVAL


def vote_notes(head: Head, now: int, *, has_new_votes: bool, applied: bool) -> dict[str, int]:
    if applied:
        return {_WAITING: 0, _RESTED_AT: now + _debt(head, now) + _INTERVAL}
    return {_WAITING: 1} if has_new_votes else {}


def _debt(head: Head, now: int) -> int:
    """The seconds until the whole burst is available. A time from a wrong clock is ignored."""
    debt = int(head.notes.get(_RESTED_AT, 0)) - now
    return debt if 0 < debt <= _BURST * _INTERVAL else 0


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
    arrivals = store.articles.arrivals({*unvoted, *voted} - features.keys())
    features |= {article_id: arrival.features for article_id, arrival in arrivals.items()}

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
    return {id_: Outcome(tallies.get(id_, Tally()), seen=views(id_)) for id_ in (*tallies, *seen)}
