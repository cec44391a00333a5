"""Lays out the term network. Terms sit on a honeycomb, which keeps their labels apart."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from shared.core.batches import grouped
from shared.services.insight import Insight, Link

# The most labels that stay legible on a phone.
_MOST_TERMS = 30
_COLUMNS, _CELL_WIDTH, _ROW_HEIGHT = 5, 124, 66
_MARGIN = 16
_PLAIN_DOT, _SMALLEST_DOT, _LARGEST_DOT = 3.5, 5, 11
_THINNEST_LINE, _THICKEST_LINE = 1, 4
# An edge's curve, as a share of its length. A straight edge would seem to join terms it crosses.
_BEND = 0.14
# Room for a layout per category. A layout takes 4 ms, and changes once a day.
_CACHED_LAYOUTS = 64

_Point = tuple[float, float]
_Neighbours = Mapping[str, Collection[str]]


class Node(NamedTuple):
    label: str
    x: float
    y: float
    radius: float
    is_liked: bool


class Edge(NamedTuple):
    start: Node
    end: Node
    width: float

    @property
    def bend(self) -> _Point:
        """The control point of its curve."""
        x, y = self.start.x, self.start.y
        across, down = self.end.x - x, self.end.y - y
        return round(x + across / 2 + _BEND * down), round(y + down / 2 - _BEND * across)


class Network(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    width: int
    height: int


def term_network(insight: Insight) -> Network:
    """Lays out the insight's linked terms as nodes and edges. Needs at least one link."""
    links = _shown(insight.links)
    places = _laid_out(tuple(link.labels for link in links))
    weights = {term.label: term.weight for term in insight.liked if term.label in places}
    heaviest, strongest = max(weights.values(), default=1), max(link.weight for link in links)

    def radius(label: str) -> float:
        share = weights.get(label, 0) / heaviest
        return _between(_SMALLEST_DOT, _LARGEST_DOT, share) if label in weights else _PLAIN_DOT

    nodes = {
        term: Node(term, x, y, radius(term), term in weights) for term, (x, y) in places.items()
    }
    edges = [
        Edge(
            nodes[link.labels[0]],
            nodes[link.labels[1]],
            _between(_THINNEST_LINE, _THICKEST_LINE, link.weight / strongest),
        )
        for link in links
    ]
    height = round(max(y for _, y in places.values())) + _ROW_HEIGHT - _MARGIN
    return Network(list(nodes.values()), edges, _COLUMNS * _CELL_WIDTH, height)


def _shown(links: Sequence[Link]) -> list[Link]:
    """The links, in order, whose terms fit within the limit."""
    shown, terms = [], set[str]()
    for link in links:
        if len(with_link := terms.union(link.labels)) <= _MOST_TERMS:
            shown.append(link)
            terms = with_link
    return shown


@lru_cache(_CACHED_LAYOUTS)
def _laid_out(pairs: tuple[tuple[str, str], ...]) -> Mapping[str, _Point]:
    neighbours = grouped(link for term, other in pairs for link in ((term, other), (other, term)))
    return _tightened(dict(zip(_by_cluster(neighbours), _honeycomb(), strict=False)), neighbours)


def _honeycomb() -> list[_Point]:
    """Cell centres, in rows of alternating direction, so that consecutive cells are adjacent."""
    cells: list[_Point] = []
    for row in range(2 * _MOST_TERMS // _COLUMNS):
        is_inset = row % 2
        across = [(at + (1 + is_inset) / 2) * _CELL_WIDTH for at in range(_COLUMNS - is_inset)]
        cells += [(x, _MARGIN + row * _ROW_HEIGHT) for x in sorted(across, reverse=bool(is_inset))]
    return cells


def _by_cluster(neighbours: _Neighbours) -> list[str]:
    """The terms in depth-first order, so that linked terms follow one another."""
    order: dict[str, None] = {}
    waiting = list(neighbours)[::-1]
    while waiting:
        if (term := waiting.pop()) not in order:
            order[term] = None
            waiting += neighbours[term]
    return list(order)


def _tightened(places: dict[str, _Point], neighbours: _Neighbours) -> dict[str, _Point]:
    """Swaps pairs of terms until no swap shortens their edges."""

    def squared_length(*terms: str) -> float:
        return sum(
            math.dist(places[term], places[other]) ** 2
            for term in terms
            for other in neighbours[term]
        )

    has_moved = True
    while has_moved:
        has_moved = False
        for term, other in combinations(places, 2):
            before = squared_length(term, other)
            places[term], places[other] = places[other], places[term]
            if squared_length(term, other) < before - 1:  # by more than rounding
                has_moved = True
            else:
                places[term], places[other] = places[other], places[term]
    return places


def _between(least: float, most: float, share: float) -> float:
    return round(least + (most - least) * share, 1)
