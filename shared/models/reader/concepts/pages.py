"""A page to its concepts: the paper's Capture_Item."""

import hashlib
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.key_terms import OPENING_LENGTH, KeyTerm, Term, key_terms
from shared.models.reader.concepts.plain_words import is_plain
from shared.text.languages import DEFAULT_LANGUAGE

# With 10, a week of twenty business articles had no concept in common; above 16, asides get in.
KEY_TERMS = 16
# The heaviest nouns of a page are the context that chooses among senses.
CONTEXT_TERMS = 40
# How far context outweighs how common a sense is. Set by reading the concepts of real articles.
CONTEXT_WEIGHT = 6
# About 4 KB each.
MAX_CACHED_PAGES = 30_000
_CACHED_NOUNS = 30_000


class Mention(NamedTuple):
    key: int | str
    label: str
    via: int | None = None  # the sense on the page, if this concept is only broader than it


class _Reading(NamedTuple):
    number: int
    prior: float
    neighbourhood: frozenset[int]


_known_pages: dict[bytes, tuple[Mention, ...]] = {}


def concepts_of(title: str, text: str) -> tuple[Mention, ...]:
    """Cached by a digest, as many readers read one article and its text need not be held."""
    opening = text[:OPENING_LENGTH]
    digest = hashlib.blake2b(f"{title}\0{opening}".encode(errors="replace")).digest()
    if (found := _known_pages.get(digest)) is None:
        if len(_known_pages) >= MAX_CACHED_PAGES:
            _known_pages.clear()
        found = _known_pages[digest] = _capture(key_terms(title, opening))
    return found


def _capture(ranked: list[KeyTerm]) -> tuple[Mention, ...]:
    senses = _disambiguate([each.term for each in ranked if each.term.in_wordnet][:CONTEXT_TERMS])
    named: list[Mention] = []
    for term, written, _ in ranked:
        if not term.in_wordnet:
            named.append(Mention(term.text, written))
        elif term in senses and _is_telling(senses[term]):
            label = written if term.is_name else wordnet.spelling(senses[term], term.text)
            named.append(Mention(senses[term], label))
        if len(named) == KEY_TERMS:
            break
    return (*named, *_broader([each.key for each in named if isinstance(each.key, int)]))


def _broader(numbers: list[int]) -> list[Mention]:
    senses = {number: wordnet.sense(number) for number in numbers}
    subjects = Counter(subject for sense in senses.values() for subject in sense.subjects)
    return [
        Mention(above, wordnet.sense(above).words[0], via=number)
        for number, sense in senses.items()
        if not sense.is_instance
        # One "defence" does not make a page military.
        for above in (*sense.broader, *(each for each in sense.subjects if subjects[each] > 1))
        if _is_telling(above) and not is_plain(wordnet.sense(above).words[0], DEFAULT_LANGUAGE)
    ]


def _is_telling(number: int) -> bool:
    sense = wordnet.sense(number)
    return not sense.is_vague and sense.kind not in wordnet.ABSTRACT_KINDS


def _disambiguate(context: list[Term]) -> dict[Term, int]:
    """Each noun takes the sense that is common, and near to likely senses of the other nouns."""
    support: defaultdict[int, float] = defaultdict(float)
    for term in context:
        for number, vote in _votes(term).items():
            support[number] += vote

    def likelihood(term: Term, reading: _Reading) -> float:
        own = _votes(term)
        from_others = sum([support[number] - own[number] for number in reading.neighbourhood])
        return reading.prior * (1 + CONTEXT_WEIGHT * from_others)

    return {
        term: max(readings, key=lambda reading: likelihood(term, reading)).number
        for term in context
        if (readings := _readings(term))
    }


@lru_cache(_CACHED_NOUNS)
def _readings(term: Term) -> list[_Reading]:
    senses = wordnet.senses_of(term.text, as_name=term.is_name)
    # The root flattens counts from texts that are older than much of today's vocabulary.
    weights = [(uses + 1 / rank) ** 0.5 for rank, (_, uses) in enumerate(senses, 1)]
    return [
        _Reading(number, weight / sum(weights), _neighbourhood(number))
        for (number, _), weight in zip(senses, weights, strict=True)
    ]


@lru_cache(_CACHED_NOUNS)
def _votes(term: Term) -> dict[int, float]:
    votes: defaultdict[int, float] = defaultdict(float)
    for reading in _readings(term):
        for number in reading.neighbourhood:
            votes[number] += reading.prior
    return dict(votes)


def _neighbourhood(number: int) -> frozenset[int]:
    """A sense, two levels above it, and the subjects and wholes that those belong to."""
    parents = wordnet.broader(number)
    line = [number, *parents, *(above for each in parents for above in wordnet.broader(each))]
    linked = [to for each in map(wordnet.sense, line) for to in (*each.subjects, *each.wholes)]
    return frozenset(line + linked)
