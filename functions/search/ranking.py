"""Which articles match a query, and in what order."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from functions.search.postings import Integers, Mask
from functions.search.reading import POSITION_BITS, Occurrences, View
from functions.search.syntax import Option, Phrase, Query, Role

Scores = NDArray[np.float64]
_ByTerm = Mapping[str, Occurrences]  # for each of a query's words and tags

# BM25's usual constants.
K1 = 1.2
B = 0.75
# One use of a word in the title counts as this many uses in the text.
TITLE_WEIGHT = 3
# Metzler and Croft's sequential dependence model: each pair of consecutive query words also scores
# as a term, once where they are adjacent and once where they are within a window of words.
ADJACENT_WEIGHT = 0.2
NEAR_WEIGHT = 0.1
WINDOW = 8
# Proximity is computed for this many top matches. It only raises scores, so they stay on top.
PROXIMITY_DEPTH = 100


class Ranking(StrEnum):
    BM25 = "bm25"
    TF_IDF = "tfidf"
    TF_IDF_PROXIMITY = "tfidf-proximity"


class Order(StrEnum):
    RELEVANCE = "relevance"
    NEW = "new"


class Ranked(NamedTuple):
    rows: list[int]
    scores: list[float]
    total: int
    muted: int  # matches left out of the total


class _Formula(NamedTuple):
    idf: Callable[[int, int], float]  # from a term's document frequency and the index's size
    tf: Callable[[Integers, Scores], Scores]  # from its counts and the articles' relative lengths


_BM25 = _Formula(
    lambda df, size: math.log(1 + (size - df + 0.5) / (df + 0.5)),
    lambda counts, lengths: (K1 + 1) * counts / (counts + (K1 * B * lengths + K1 * (1 - B))),
)
# The square root of an article's length approximates the norm of its vector.
_TF_IDF = _Formula(
    lambda df, size: math.log((size + 1) / max(df, 1)),
    lambda counts, lengths: counts / np.sqrt(lengths),
)


def rank(
    view: View,
    query: Query,
    found: _ByTerm,
    ranking: Ranking,
    order: Order,
    depth: int,
    muted: Sequence[Option] = (),
) -> Ranked:
    """The top `depth` matches. Their order does not depend on the depth."""
    formula = _BM25 if ranking == Ranking.BM25 else _TF_IDF
    matches = {option: _matches(view, option, found) for option in query.options}
    matching, complete = _matching(view, query, matches)
    with_muted = int(np.count_nonzero(matching))
    for option in muted:
        matching[_matches(view, option, found).rows] = False
    scores = np.zeros(len(matching))
    for option, repeats in query.weights.items():
        rows, counts, in_title = matches[option][:3]
        weighted = counts + (TITLE_WEIGHT - 1.0) * in_title
        tf = formula.tf(weighted, view.relative_lengths.take(rows))
        np.add.at(scores, rows, repeats * formula.idf(len(rows), view.size) * tf)

    rows = np.flatnonzero(matching)
    total, scores, leading = len(rows), scores.take(rows), complete.take(rows)
    times = view.catalogue.listed_at
    if order == Order.NEW or not scores.any():
        best = _best(times.take(rows), rows, times, depth)
        return Ranked(rows[best].tolist(), scores[best].tolist(), total, with_muted - total)

    lift = scores.max()  # puts articles with every plain word above all others
    best = _best(scores + lift * leading, rows, times, max(depth, PROXIMITY_DEPTH))
    rows, scores, leading = rows[best], scores[best], leading[best]
    if ranking != Ranking.TF_IDF:
        by_row = rows[:PROXIMITY_DEPTH].argsort()
        scores[by_row] += _proximity(view, query, found, formula, rows[by_row])
    scores += max(lift, scores.max()) * leading
    best = _best(scores, rows, times, depth)
    return Ranked(rows[best].tolist(), scores[best].tolist(), total, with_muted - total)


def _matching(view: View, query: Query, matches: Mapping[Option, Occurrences]) -> tuple[Mask, Mask]:
    """The articles that match, and those that have every plain word."""
    allowed, complete = view.current.copy(), np.ones_like(view.current)
    wanted = np.zeros_like(allowed)
    for role, options in query.clauses:
        has_option = np.zeros_like(allowed)
        for option in options:
            has_option[matches[option].rows] = True
        if role is Role.NOT:
            allowed &= ~has_option
        elif role in (Role.MUST, Role.FILTER):
            allowed &= has_option
        elif role is Role.PLAIN:
            complete &= has_option
        if role not in (Role.NOT, Role.FILTER):
            wanted |= has_option
    if query.after is not None:
        allowed &= view.catalogue.listed_at >= query.after
    if query.before is not None:
        allowed &= view.catalogue.listed_at < query.before
    has_limits = query.clauses or (query.after, query.before) != (None, None)
    return (allowed if has_limits and not query.weights else allowed & wanted), complete


def _matches(view: View, option: Option, found: _ByTerm) -> Occurrences:
    if not isinstance(option, Phrase):
        return found[option]
    matches = found[option.words[0]] if len(option.words) == 1 else _phrase(view, option, found)
    if not option.in_title:
        return matches
    titled = matches.in_title > 0
    return Occurrences(matches.rows[titled], matches.in_title[titled], matches.in_title[titled])


def _phrase(view: View, phrase: Phrase, found: _ByTerm) -> Occurrences:
    """A phrase's occurrences. Starts from its rarest word, so that few positions are decoded."""
    steps = sorted(enumerate(phrase.words), key=lambda step: len(found[step[1]].gaps))
    rows = found[steps[0][1]].rows
    for _, word in steps[1:]:
        rows = rows[_among(rows, found[word].rows)]
    starts = found[steps[0][1]].locations(rows) - steps[0][0]
    for offset, word in steps[1:]:
        starts = starts[_among(starts + offset, found[word].locations(rows))]
        rows, counts = np.unique(starts >> POSITION_BITS, return_counts=True)
    of_start = np.arange(len(rows)).repeat(counts)
    titled = starts - (rows << POSITION_BITS)[of_start] < view.catalogue.title_words[rows][of_start]
    return Occurrences(rows, counts, np.bincount(of_start[titled], minlength=len(rows)))


def _proximity(
    view: View, query: Query, found: _ByTerm, formula: _Formula, rows: Integers
) -> Scores:
    scores, lengths = np.zeros(len(rows)), view.relative_lengths[rows]
    pairs = [pair for pair in dict.fromkeys(pairwise(query.words)) if pair[0] != pair[1]]
    locations = {word: found[word].locations(rows) for word in set().union(*pairs)}
    for first, second in pairs:
        left, right = locations[first], locations[second]
        if not (len(left) and len(right)):
            continue
        following = right.searchsorted(left, "right")
        ahead = right.take(following, mode="clip") - left
        behind = left - right.take(following - 1, mode="clip")
        near = np.minimum(abs(ahead), abs(behind)) < WINDOW
        row_indexes = rows.searchsorted(left >> POSITION_BITS)
        df = min(len(found[first].rows), len(found[second].rows))
        for weight, chosen in ((ADJACENT_WEIGHT, ahead == 1), (NEAR_WEIGHT, near)):
            counts = np.bincount(row_indexes[chosen], minlength=len(rows))
            scores += weight * formula.idf(df, view.size) * formula.tf(counts, lengths)
    return scores


def _best(keys: Scores | Integers, rows: Integers, times: Integers, depth: int) -> Integers:
    """The indexes of the highest keys. Ties go to the newest article."""
    chosen = np.arange(len(keys))
    if len(keys) > depth:
        chosen = np.flatnonzero(keys >= np.partition(keys, -depth)[-depth])
    return chosen[np.lexsort((rows[chosen], times[rows[chosen]], keys[chosen]))[::-1][:depth]]


def _among(values: Integers, ascending: Integers) -> Mask:
    """Like np.isin, but quicker, as the second array is sorted."""
    if not len(ascending):
        return np.zeros(len(values), bool)
    among: Mask = ascending.take(ascending.searchsorted(values), mode="clip") == values
    return among
