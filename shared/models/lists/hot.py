"""The front page: it starts from the prediction, and gives way to votes as they come.

An article's heat is its time plus a head start, so it fades by an hour every hour.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from msgspec.structs import replace

from shared.core.records import Listing, stable_id
from shared.core.times import DAY, HOUR
from shared.models.lists.board import Board
from shared.models.lists.coverage import folded

# The head start of the best prediction: someone who comes once a day still finds it on top.
_BEST_PREDICTION = DAY
# What ever more upvotes, or downvotes, bring the head start towards.
_LOVED = 2 * DAY
_REJECTED = -2 * DAY

# A source gets so many of each run of slots, unless the others have only far colder articles.
_RUN = 10
_SLOTS_OF_A_SOURCE = 3
_FAR_COLDER = 4 * DAY

# Counted from zero. They go to fresh articles, drawn each hour from beyond the first page.
_EXPLORING_SLOTS = (4, 11, 18)
_FIRST_PAGE = 20


def hot(board: Board) -> list[Listing]:
    voted = [votes for one in board.listings if (votes := one.weighted_votes) >= 1]
    usual_votes = median(voted) if voted else 1
    heats = {one.article.id: _heat(one, usual_votes) for one in board.listings}
    by_heat = folded(sorted(board.listings, key=lambda one: heats[one.article.id], reverse=True))
    varied = list(_without_floods(by_heat, heats))
    return _with_exploration(varied, board.written_at) if board.learned else varied


def _heat(listing: Listing, usual_votes: float) -> float:
    """At this community's usual number of votes, they and the prediction weigh the same."""
    votes = listing.weighted_votes
    trust = abs(votes) / (abs(votes) + usual_votes)
    predicted = _BEST_PREDICTION * listing.predicted / 100
    voted = _LOVED if votes > 0 else _REJECTED
    return listing.article.listed_at + (1 - trust) * predicted + trust * voted


def _without_floods(by_heat: Sequence[Listing], heats: Mapping[str, float]) -> Iterator[Listing]:
    places: dict[str, deque[int]] = defaultdict(deque)
    for place, listing in enumerate(by_heat):
        places[listing.article.source or listing.article.id].append(place)

    def heat_at(place: int) -> float:
        return heats[by_heat[place].article.id]

    # Heaps of each source's best remaining place.
    ready = [(queue[0], source) for source, queue in places.items()]
    resting: list[tuple[int, str]] = []
    taken: Counter[str] = Counter()
    for slot in range(len(by_heat)):
        if slot % _RUN == 0:
            taken.clear()
            while resting:
                heapq.heappush(ready, resting.pop())
        has_alternative = ready and (
            not resting or heat_at(resting[0][0]) - heat_at(ready[0][0]) < _FAR_COLDER
        )
        _, source = heapq.heappop(ready if has_alternative else resting)
        yield by_heat[places[source].popleft()]
        taken[source] += 1
        if places[source]:
            heap = ready if taken[source] < _SLOTS_OF_A_SOURCE else resting
            heapq.heappush(heap, (places[source][0], source))


def _with_exploration(order: list[Listing], now: int) -> list[Listing]:
    """Shows a few articles that the ranking would bury, so that it cannot merely confirm itself."""
    buried = [
        one
        for one in order[_FIRST_PAGE:]
        if one.article.listed_at > now - DAY and one.weighted_votes == 0
    ]
    hour = str(now // HOUR)
    buried.sort(key=lambda one: stable_id(one.article.id, hour))
    # One for each source, or a flood would come back by this door.
    drawn: dict[str, Listing] = {}
    for listing in buried:
        if len(drawn) < len(_EXPLORING_SLOTS):
            drawn.setdefault(listing.article.source or listing.article.id, listing)
    ids = {listing.article.id for listing in drawn.values()}
    order = [listing for listing in order if listing.article.id not in ids]
    for slot, listing in zip(_EXPLORING_SLOTS, drawn.values(), strict=False):
        order.insert(slot, replace(listing, exploring=True))
    return order
