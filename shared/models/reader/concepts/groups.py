"""Close concepts, and the groups that they form (the paper's section 3.3)."""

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
    """The paper's close_to: one above the other, or a shared direct parent or child.

    Synonyms are one sense already. A concept's subject counts as above it.
    """
    senses = {key for key in keys if isinstance(key, int)}
    under, over = defaultdict(list), defaultdict(list)
    for lower in sorted(senses):
        above = wordnet.ancestors(lower)
        for upper in sorted(senses & above.union(wordnet.sense(lower).subjects)):
            between = frozenset(each for each in above if upper in wordnet.ancestors(each))
            yield Link(upper, lower, False, between)
        for parent in wordnet.broader(lower):
            under[parent].append(lower)
        for child in _children_of_several(lower):
            over[child].append(lower)
    # One shared concept relates a pair. "Player" and "athlete" would bring in six kinds of player.
    pairs = {
        pair: shared
        for shared, peers in (*over.items(), *under.items())
        for pair in combinations(peers, 2)
    }
    for (first, second), shared in pairs.items():
        yield Link(first, second, True, frozenset({shared}))


def partition(keys: Iterable[K], joined: Iterable[Iterable[K]]) -> dict[K, int]:
    """A group number for each key, the same for keys that are joined, however indirectly."""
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
def _children_of_several(number: int) -> list[int]:
    """But for instances: that one person both sang and acted does not relate the two."""
    children = {child: wordnet.sense(child) for child in wordnet.narrower(number)}
    return [child for child, it in children.items() if len(it.broader) > 1 and not it.is_instance]
