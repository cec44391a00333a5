"""Close concepts, and the groups that they form (Su et al., section 3.3)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple, TypeVar

from shared.models.reader.concepts import wordnet

K = TypeVar("K")


class Link(NamedTuple):
    """Two close concepts. The first is the broader, unless they are peers."""

    first: int
    second: int
    are_peers: bool
    derived: frozenset[int]  # the concepts that the relation passes through


def links(keys: Collection[int | str]) -> Iterator[Link]:
    """Su et al.'s close_to: one is an ancestor of the other, or they share a parent or child.

    Synonyms already have the same sense. A concept's WordNet topic domain counts as an ancestor.
    """
    senses = {key for key in keys if isinstance(key, int)}
    under, over = defaultdict(list), defaultdict(list)
    for lower in sorted(senses):
        above = wordnet.ancestors(lower)
        for upper in sorted(senses & above.union(wordnet.sense(lower).subjects)):
            between = frozenset(middle for middle in above if upper in wordnet.ancestors(middle))
            yield Link(upper, lower, False, between)
        for parent in wordnet.broader(lower):
            under[parent].append(lower)
        for child in _shared_children(lower):
            over[child].append(lower)
    # Keep one shared concept per pair, or "player" and "athlete" would add six kinds of player.
    pairs = {
        pair: shared
        for shared, peers in (*over.items(), *under.items())
        for pair in combinations(peers, 2)
    }
    for (first, second), shared in pairs.items():
        yield Link(first, second, True, frozenset({shared}))


def partition(keys: Iterable[K], joined: Iterable[Iterable[K]]) -> dict[K, int]:
    """Connected components: keys that are joined, however indirectly, get the same number."""
    groups = {key: [key] for key in keys}
    for together in joined:
        present = [key for key in together if key in groups]
        for key in present[1:]:
            if (moving := groups[key]) is not (staying := groups[present[0]]):
                staying += moving
                groups.update(dict.fromkeys(moving, staying))
    numbers: dict[K, int] = {}
    return {key: numbers.setdefault(group[0], len(numbers)) for key, group in groups.items()}


@cache
def _shared_children(number: int) -> list[int]:
    """Hyponyms with several parents. Not instances: one person's two jobs need not be related."""
    senses = {child: wordnet.sense(child) for child in wordnet.narrower(number)}
    return [n for n, child in senses.items() if len(child.broader) > 1 and not child.is_instance]
