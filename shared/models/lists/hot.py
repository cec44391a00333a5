"""The front page: ordered by prediction at first, and more by votes as they come.

An article's heat is its listing time plus a head start, in seconds, so newer articles overtake it.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median

from msgspec.structs import replace

from shared.core.records import Listing, stable_id
from shared.core.times import DAY, HOUR
from shared.models.lists.board import Board
from shared.models.lists.coverage import folded

# The head start for an outstanding prediction, if predictions have done no better than chance, and
# once their skill reaches _PROVEN_SKILL. The longer lets a daily visitor find it on top.
_UNPROVEN_LEAD, _PROVEN_LEAD = 8 * HOUR, 44 * HOUR
_PROVEN_SKILL = 0.4
# A prediction is outstanding this many standard deviations above those of the newest articles.
_OUTSTANDING = 2.5
_COMPARED_WITH = 500
# In percentile points. Smaller differences are not magnified.
_MIN_DEVIATION = 3
# The limits that the head start approaches as upvotes, or downvotes, pile up.
_LOVED = 2 * DAY
_REJECTED = -2 * DAY

# A source gets at most 3 of every 10 slots, unless all others trail it by _FAR_COLDER in heat.
_RUN = 10
_SLOTS_PER_SOURCE = 3
_FAR_COLDER = 4 * DAY

# Zero-based slots that go to fresh articles, drawn each hour from beyond the first page.
_EXPLORING_SLOTS = (4, 11, 18)
_FIRST_PAGE = 20


def hot(board: Board) -> list[Listing]:
    voted = [votes for item in board.listings if (votes := item.weighted_votes) >= 1]
    usual_votes = median(voted) if voted else 1
    heats = {
        item.article.id: _heat(item, lead, usual_votes)
        for item, lead in zip(board.listings, _predicted_leads(board), strict=True)
    }
    by_heat = folded(sorted(board.listings, key=lambda item: heats[item.article.id], reverse=True))
    varied = list(_without_floods(by_heat, heats))
    return _with_exploration(varied, board.written_at) if board.learned else varied


def _predicted_leads(board: Board) -> list[float]:
    """The head start that each listing's prediction earns, which is negative below the average."""
    newest = [listing.predicted for listing in board.listings[:_COMPARED_WITH]] or [0]
    mean = fmean(newest)
    deviation = max(fmean((predicted - mean) ** 2 for predicted in newest) ** 0.5, _MIN_DEVIATION)
    proven = min(max(board.skill / _PROVEN_SKILL, 0), 1)
    longest = _UNPROVEN_LEAD + proven * (_PROVEN_LEAD - _UNPROVEN_LEAD)
    standings = ((item.predicted - mean) / deviation / _OUTSTANDING for item in board.listings)
    return [longest * min(max(standing, -1), 1) for standing in standings]


def _heat(listing: Listing, predicted_lead: float, usual_votes: float) -> float:
    """Listing time plus a head start, in which `usual_votes` weigh as much as the prediction."""
    votes = listing.weighted_votes
    vote_share = abs(votes) / (abs(votes) + usual_votes)
    voted = _LOVED if votes > 0 else _REJECTED
    return listing.article.listed_at + (1 - vote_share) * predicted_lead + vote_share * voted


def _without_floods(by_heat: Sequence[Listing], heats: Mapping[str, float]) -> Iterator[Listing]:
    ranks: dict[str, deque[int]] = defaultdict(deque)
    for rank, listing in enumerate(by_heat):
        ranks[listing.article.source or listing.article.id].append(rank)

    def heat_at(rank: int) -> float:
        return heats[by_heat[rank].article.id]

    # Two heaps of each source's best remaining rank: sources within their quota, and over it.
    ready = [(queue[0], source) for source, queue in ranks.items()]
    over_quota: list[tuple[int, str]] = []
    taken: Counter[str] = Counter()
    for slot in range(len(by_heat)):
        if slot % _RUN == 0:
            taken.clear()
            while over_quota:
                heapq.heappush(ready, over_quota.pop())
        has_alternative = ready and (
            not over_quota or heat_at(over_quota[0][0]) - heat_at(ready[0][0]) < _FAR_COLDER
        )
        _, source = heapq.heappop(ready if has_alternative else over_quota)
        yield by_heat[ranks[source].popleft()]
        taken[source] += 1
        if ranks[source]:
            heap = ready if taken[source] < _SLOTS_PER_SOURCE else over_quota
            heapq.heappush(heap, (ranks[source][0], source))


def _with_exploration(order: list[Listing], now: int) -> list[Listing]:
    """Promotes a few low-ranked articles, so that the ranker gets votes on what it would bury."""
    buried = [
        listing
        for listing in order[_FIRST_PAGE:]
        if listing.article.listed_at > now - DAY and listing.weighted_votes == 0
    ]
    hour = str(now // HOUR)
    buried.sort(key=lambda listing: stable_id(listing.article.id, hour))
    # Draw at most one article per source, so that a prolific source cannot take every slot.
    drawn: dict[str, Listing] = {}
    for listing in buried:
        if len(drawn) < len(_EXPLORING_SLOTS):
            drawn.setdefault(listing.article.source or listing.article.id, listing)
    ids = {listing.article.id for listing in drawn.values()}
    order = [listing for listing in order if listing.article.id not in ids]
    for slot, listing in zip(_EXPLORING_SLOTS, drawn.values(), strict=False):
        order.insert(slot, replace(listing, exploring=True))
    return order
