"""Which articles match a query, and in what order."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from functions.search.digests import COUNT_OF_IMPACT
from functions.search.formulas import BM25, TF_IDF, TITLE_WEIGHT, Formula, Scores, weighted_counts
from functions.search.syntax import Option, Phrase, Query, Role
from functions.search.view import POSITION_BITS, Found, Occurrences
from shared.core.ragged import Integers, Mask

# Metzler and Croft's sequential dependence model: each pair of consecutive query words also scores
# as a term, once where they are adjacent and once where they are within a window of words.
ADJACENT_WEIGHT = 0.2
NEAR_WEIGHT = 0.1
WINDOW = 8
# Proximity is computed for this many top matches. It only raises scores, so they stay on top.
PROXIMITY_DEPTH = 100
# This many are then reranked by meaning, which also only raises scores. Each may cost a read.
MEANING_DEPTH = 40
# In a query of this many words, the many common ones would outweigh the few that give its subject.
VERBOSE_WORDS = 12
_VERBOSE_IDF_POWER = 1.4
# Only BM25 reads digests, whose counts are those for an article of the mean length.
_TF_OF_IMPACT = BM25.tf(COUNT_OF_IMPACT, np.ones(1))
_TF_OF_TITLE = BM25.tf(np.array([TITLE_WEIGHT]), np.ones(1))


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


class _Matches(NamedTuple):
    rows: Integers
    tfs: Scores


# Takes the best rows and their scores, and returns what to add to each score.
Reranker = Callable[[list[int], Scores], Scores]


def rank(
    found: Found,
    query: Query,
    muted: Sequence[Option],
    ranking: Ranking,
    order: Order,
    depth: int,
    rerank: Reranker,
) -> Ranked:
    """The top `depth` matches. Their order depends on neither the depth nor the mutes."""
    view, times = found.view, found.times
    formula = BM25 if ranking == Ranking.BM25 else TF_IDF
    matches = {option: _matches(found, formula, option) for option in query.options}
    matching, complete = _matching(found, query, matches)
    shown = matching.copy()
    for option in muted:
        shown[_matches(found, formula, option).rows] = False
    total = int(np.count_nonzero(shown))
    hidden = int(np.count_nonzero(matching)) - total

    def best_shown(keys: Scores | Integers, rows: Integers) -> Integers:
        kept = np.flatnonzero(shown.take(rows))
        return kept[_best(keys[kept], rows[kept], times, depth)]

    scores = np.zeros(len(matching))
    idfs = np.array([formula.idf(len(matches[option].rows), view.size) for option in query.weights])
    if ranking == Ranking.BM25 and len(query.words) >= VERBOSE_WORDS:
        idfs *= (idfs / idfs.mean()) ** (_VERBOSE_IDF_POWER - 1)
    for (option, repeats), idf in zip(query.weights.items(), idfs, strict=True):
        rows, tfs = matches[option]
        np.add.at(scores, rows, repeats * idf * tfs)

    rows = np.flatnonzero(matching)
    scores, leading = scores.take(rows), complete.take(rows)
    if order == Order.NEW or not scores.any():
        best = best_shown(times.take(rows), rows)
        return Ranked(rows[best].tolist(), scores[best].tolist(), total, hidden)

    lift = scores.max()  # puts articles with every plain word above all others
    keys = scores + lift * leading
    # Muted matches are reranked too, as each match's gain depends on the others.
    best = _best(keys, rows, times, max(depth, PROXIMITY_DEPTH))
    if hidden:
        best = np.append(best, np.setdiff1d(best_shown(keys, rows), best))
    rows, scores, leading = rows[best], scores[best], leading[best]
    # Digests have no positions, and recent articles must not gain by having them.
    if ranking != Ranking.TF_IDF and not found.digested:
        by_row = rows[:PROXIMITY_DEPTH].argsort()
        scores[by_row] += _proximity(found, query, formula, rows[by_row])
    # A lone word means no more than its matches already show.
    if ranking == Ranking.BM25 and len(set(query.words)) > 1:
        best = _best(scores + scores.max() * leading, rows, times, MEANING_DEPTH)
        scores[best] += rerank(rows[best].tolist(), scores[best])
    scores += max(lift, scores.max()) * leading
    best = best_shown(scores, rows)
    return Ranked(rows[best].tolist(), scores[best].tolist(), total, hidden)


def _matching(found: Found, query: Query, matches: Mapping[Option, _Matches]) -> tuple[Mask, Mask]:
    """The articles that match, and those that have every plain word."""
    allowed, complete = found.view.current.copy(), np.ones_like(found.view.current)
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
        allowed &= found.times >= query.after
    if query.before is not None:
        allowed &= found.times < query.before
    only_limits = not query.weights and (query.clauses or query.has_dates)
    return (allowed if only_limits else allowed & wanted), complete


def _matches(found: Found, formula: Formula, option: Option) -> _Matches:
    words, titled = option if isinstance(option, Phrase) else ((option,), False)
    rows, counts, in_title, *_ = (
        found.recent[words[0]] if len(words) == 1 else _phrase(found, words)
    )
    if titled:
        rows, counts = rows[in_title > 0], in_title[in_title > 0]
        in_title = counts
    lengths = found.view.relative_lengths(rows)
    recent = _Matches(rows, formula.tf(weighted_counts(counts, in_title), lengths))
    if not found.digested:
        return recent
    [(rows, impacts)] = map(found.digested.__getitem__, words)
    if titled:
        rows = rows[impacts % 2 == 1]
    tfs = np.full(len(rows), _TF_OF_TITLE) if titled else _TF_OF_IMPACT.take(impacts)
    return _Matches(np.concatenate([rows, recent.rows]), np.concatenate([tfs, recent.tfs]))


def _phrase(found: Found, words: Sequence[str]) -> Occurrences:
    """A phrase's occurrences. Starts from its rarest word, so that few positions are decoded."""
    steps = sorted(
        enumerate(map(found.recent.__getitem__, words)), key=lambda step: len(step[1].gaps)
    )
    rows = steps[0][1].rows
    for _, word in steps[1:]:
        rows = rows[_among(rows, word.rows)]
    starts = steps[0][1].locations(rows) - steps[0][0]
    for offset, word in steps[1:]:
        starts = starts[_among(starts + offset, word.locations(rows))]
        rows, counts = np.unique(starts >> POSITION_BITS, return_counts=True)
    of_start = np.arange(len(rows)).repeat(counts)
    title_words = found.view.catalogue.title_words[rows]
    titled = starts - (rows << POSITION_BITS)[of_start] < title_words[of_start]
    return Occurrences(rows, counts, np.bincount(of_start[titled], minlength=len(rows)))


def _proximity(found: Found, query: Query, formula: Formula, rows: Integers) -> Scores:
    view, words = found.view, found.recent
    scores, lengths = np.zeros(len(rows)), view.relative_lengths(rows)
    pairs = [pair for pair in dict.fromkeys(pairwise(query.words)) if pair[0] != pair[1]]
    locations = {word: words[word].locations(rows) for word in set().union(*pairs)}
    for first, second in pairs:
        left, right = locations[first], locations[second]
        if not (len(left) and len(right)):
            continue
        following = right.searchsorted(left, "right")
        ahead = right.take(following, mode="clip") - left
        behind = left - right.take(following - 1, mode="clip")
        near = np.minimum(abs(ahead), abs(behind)) < WINDOW
        row_indexes = rows.searchsorted(left >> POSITION_BITS)
        df = min(len(words[first].rows), len(words[second].rows))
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
