"""Lists the liked, disliked and trending words and phrases of a profile's recent titles."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import copysign, hypot
from unicodedata import east_asian_width

import numpy as np

from shared.core.batches import grouped
from shared.models.popularity.display import spellings_of, strongest
from shared.models.popularity.interface import Interest, Interests
from shared.models.popularity.vane.hashed_features import HashedFeatures, Kind, keys_of
from shared.models.popularity.vane.labels import SPREAD
from shared.models.popularity.vane.profiles import LabelledTitle, Profile, SharedProfile
from shared.models.popularity.vane.table import Effects
from shared.text.terms import content_terms, is_stop_word
from shared.text.words import spans, words

_POINTS = 50 / SPREAD  # percentile points per unit of score
# A word is shown only if it has more than one mention per this many titles.
_TITLES_PER_MENTION = 300
_MIN_PHRASE_MENTIONS = 2
# A word is liked or disliked only if this many titles that have it lean that way, and their mean
# label is this many standard errors from that of all titles. Two upvotes are just enough.
_MIN_TITLES = 2
_MIN_STANDARD_ERRORS = 1.5
# A trend needs a past to differ from, in days learned; titles to rest on; and a size, in points.
_MIN_TREND_DAYS, _MIN_TREND_TITLES, _MIN_TREND = 7, 5, 2.0
# Links given per liked word.
_LINKS_EACH = 3

_Title = tuple[str, str]  # a title and its language


def find_interests(shared: SharedProfile, own: Profile | None) -> Interests:
    """Weights are in percentile points: above average for likes, above predicted for trends."""
    labelled = (own or shared).titles
    titles = [(title, language) for title, language, _, _ in labelled]
    terms_of = {title: dict.fromkeys(content_terms(*title)) for title in titles}
    phrases = _phrases(titles)
    # Chinese terms are pairs of characters, and a longer word is a phrase of them.
    long_words = [phrase for phrase in phrases.values() if _is_unspaced(phrase)]
    spellings = spellings_of(titles)
    mentions = Counter(term for title in titles for term in terms_of[title])
    keywords = {
        term: spellings[term]
        for term, count in mentions.items()
        if count > len(titles) // _TITLES_PER_MENTION and term in spellings and _is_wordy(term)
    }
    for piece in _pieces_of_long_words(long_words, mentions, titles):
        keywords.pop(piece, None)

    having = {
        Kind.TITLE_TERM: grouped((term, row) for row in labelled for term in terms_of[row[:2]]),
        Kind.PHRASE: grouped(
            (" ".join(pair), row) for row in labelled for pair in set(pairwise(words(row.title)))
        ),
    }
    average = _mean_label(labelled)
    has_past = (own or shared).table.today >= _MIN_TREND_DAYS
    liking: dict[str, float] = {}
    proven: dict[str, float] = {}
    trends: dict[str, float] = {}
    for kind, labels in ((Kind.TITLE_TERM, keywords), (Kind.PHRASE, phrases)):
        _, means, errors = _look_up(shared, kind, list(labels))
        if own and kind == Kind.TITLE_TERM:
            _, own_means, errors = _look_up(own, kind, list(labels))
            means = (means + own_means) / 2
        points = (means * _POINTS).tolist(), (errors * _POINTS).tolist()
        for (name, label), mean, trend in zip(labels.items(), *points, strict=True):
            rows = having[kind].get(name, [])
            liking[label] = mean
            if _bear_out(rows, mean, average):
                proven[label] = mean
            if has_past and abs(trend) >= _MIN_TREND and _leaning(rows, trend) >= _MIN_TREND_TITLES:
                trends[label] = trend

    liked = strongest(proven, 1)
    together = [
        {keywords[term] for term in terms if term in keywords}
        | {word for word in long_words if word in title}
        for (title, _), terms in terms_of.items()
    ]
    links = _links(liked, liking, together)
    return Interests(
        liked, strongest(proven, -1), strongest(trends, 1), strongest(trends, -1), links
    )


def _bear_out(rows: Sequence[LabelledTitle], direction: float, average: float) -> bool:
    """Whether these titles did better than average, or worse, by more than chance explains."""
    if _leaning(rows, direction) < _MIN_TITLES:
        return False
    lead = sum(row.weight * (row.target - average) for row in rows) * copysign(1, direction)
    return lead >= _MIN_STANDARD_ERRORS * hypot(*(row.weight for row in rows))


def _leaning(rows: Iterable[LabelledTitle], direction: float) -> int:
    """How many lean this way. One that was passed over among many such weighs too little to."""
    return sum(row.target * direction > 0 and row.weight >= 1 for row in rows)


def _mean_label(rows: Sequence[LabelledTitle]) -> float:
    return sum(row.weight * row.target for row in rows) / (sum(row.weight for row in rows) or 1)


def _links(
    liked: Sequence[Interest], liking: Mapping[str, float], titles: Sequence[set[str]]
) -> list[tuple[str, str, float]]:
    """Links each liked word to the positively weighted words that share most titles with it."""
    mentions = Counter(word for title in titles for word in title)
    links: dict[frozenset[str], tuple[str, str, float]] = {}
    for word, _ in liked:
        shared = Counter(other for title in titles if word in title for other in title)
        others = [other for other in shared if liking[other] > 0 and not _overlap(word, other)]
        others.sort(key=lambda other: (-shared[other], -liking[other], other))
        for other in others[:_LINKS_EACH]:
            # As in Nootropia: co-occurrences squared, over the product of the frequencies.
            weight = shared[other] ** 2 / (mentions[word] * mentions[other])
            links.setdefault(frozenset((word, other)), (word, other, weight))
    return list(links.values())


def _phrases(titles: Sequence[_Title]) -> dict[str, str]:
    """Recurring pairs of neighbouring words, each with a way in which it is written."""
    mentions: Counter[str] = Counter()
    spellings = {}
    for title, language in dict.fromkeys(titles):
        for first, second in pairwise(spans(title)):
            pair = first.word, second.word
            if title[first.end : second.start] in ("", " ", "-") and all(
                _is_wordy(word) and not is_stop_word(word, language) for word in pair
            ):
                mentions[" ".join(pair)] += 1
                spellings[" ".join(pair)] = title[first.start : second.end]
    return {name: spellings[name] for name in mentions if mentions[name] >= _MIN_PHRASE_MENTIONS}


def _pieces_of_long_words(
    long_words: Iterable[str], mentions: Mapping[str, int], titles: Sequence[_Title]
) -> Iterator[str]:
    """The pairs of characters that never occur outside a longer word."""
    for word in long_words:
        count = sum(word in title for title, _ in titles)
        yield from (piece for piece in (word[:2], word[-2:]) if mentions.get(piece) == count)


def _overlap(word: str, other: str) -> bool:
    return word == other or (_is_unspaced(word) and not set(word).isdisjoint(other))


def _is_unspaced(label: str) -> bool:
    return all(east_asian_width(character) == "W" for character in label)


def _is_wordy(term: str) -> bool:
    return len(term) > 1 and not term.isdigit()


def _look_up(profile: Profile, kind: Kind, names: Sequence[str]) -> Effects:
    count = len(names)
    kinds = np.full(count, kind)
    hashed = HashedFeatures(count, np.arange(count), kinds, keys_of(names, kinds), np.ones(count))
    return profile.table.look_up(hashed)
