"""Finds the concepts of a page: Capture_Item in Su et al."""

import hashlib
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.key_terms import OPENING_LENGTH, KeyTerm, Term, key_terms
from shared.models.reader.concepts.plain_words import is_plain
from shared.text.languages import DEFAULT_LANGUAGE

# Terms kept per page. At 10, twenty business articles shared no concept; over 16 adds side topics.
KEY_TERMS = 16
# This many of a page's heaviest nouns are the context for word sense disambiguation.
CONTEXT_TERMS = 40
# Weight of the context against a sense's prior. Set by reading the concepts of real articles.
CONTEXT_WEIGHT = 6
# A cached page takes about 4 KB.
MAX_CACHED_PAGES = 30_000
_CACHED_NOUNS = 30_000


class Mention(NamedTuple):
    key: int | str
    label: str
    via: int | None = None  # for an inferred concept, the narrower sense that the page named


class _CandidateSense(NamedTuple):
    number: int
    prior: float
    neighbourhood: frozenset[int]


_page_cache: dict[bytes, tuple[Mention, ...]] = {}


def concepts_of(title: str, text: str) -> tuple[Mention, ...]:
    """A page's concepts. Cached across readers, by digest so that no text stays in memory."""
    opening = text[:OPENING_LENGTH]
    digest = hashlib.blake2b(f"{title}\0{opening}".encode(errors="replace")).digest()
    if (found := _page_cache.get(digest)) is None:
        if len(_page_cache) >= MAX_CACHED_PAGES:
            _page_cache.clear()
        found = _page_cache[digest] = _capture(key_terms(title, opening))
    return found


def _capture(ranked: list[KeyTerm]) -> tuple[Mention, ...]:
    senses = _disambiguate([term for term, _, _ in ranked if term.in_wordnet][:CONTEXT_TERMS])
    named: list[Mention] = []
    for term, written, _ in ranked:
        if not term.in_wordnet:
            named.append(Mention(term.text, written))
        elif term in senses and _is_specific(senses[term]):
            label = written if term.is_name else wordnet.spelling(senses[term], term.text)
            named.append(Mention(senses[term], label))
        if len(named) == KEY_TERMS:
            break
    return (*named, *_broader([key for key, _, _ in named if isinstance(key, int)]))


def _broader(numbers: list[int]) -> list[Mention]:
    senses = {number: wordnet.sense(number) for number in numbers}
    subjects = Counter(subject for sense in senses.values() for subject in sense.subjects)
    return [
        Mention(above, wordnet.sense(above).words[0], via=number)
        for number, sense in senses.items()
        if not sense.is_instance
        # A topic domain needs two senses: "defence" alone does not make a page military.
        for above in (*sense.broader, *(field for field in sense.subjects if subjects[field] > 1))
        if _is_specific(above) and not is_plain(wordnet.sense(above).words[0], DEFAULT_LANGUAGE)
    ]


def _is_specific(number: int) -> bool:
    sense = wordnet.sense(number)
    return not sense.is_vague and sense.kind not in wordnet.ABSTRACT_KINDS


def _disambiguate(context: list[Term]) -> dict[Term, int]:
    """Picks each noun's sense, by its frequency and its closeness to the other nouns' senses."""
    support: defaultdict[int, float] = defaultdict(float)
    for term in context:
        for number, vote in _votes(term).items():
            support[number] += vote

    def likelihood(term: Term, sense: _CandidateSense) -> float:
        own = _votes(term)
        from_others = sum([support[number] - own[number] for number in sense.neighbourhood])
        return sense.prior * (1 + CONTEXT_WEIGHT * from_others)

    return {
        term: max(senses, key=lambda sense: likelihood(term, sense)).number
        for term in context
        if (senses := _candidate_senses(term))
    }


@lru_cache(_CACHED_NOUNS)
def _candidate_senses(term: Term) -> list[_CandidateSense]:
    senses = wordnet.senses_of(term.text, as_name=term.is_name)
    # The square root flattens WordNet's counts, which predate much of today's vocabulary.
    weights = [(uses + 1 / rank) ** 0.5 for rank, (_, uses) in enumerate(senses, 1)]
    return [
        _CandidateSense(number, weight / sum(weights), _neighbourhood(number))
        for (number, _), weight in zip(senses, weights, strict=True)
    ]


@lru_cache(_CACHED_NOUNS)
def _votes(term: Term) -> dict[int, float]:
    votes: defaultdict[int, float] = defaultdict(float)
    for sense in _candidate_senses(term):
        for number in sense.neighbourhood:
            votes[number] += sense.prior
    return dict(votes)


def _neighbourhood(number: int) -> frozenset[int]:
    """A sense, its parents and grandparents, and the topic domains and holonyms of them all."""
    parents = wordnet.broader(number)
    line = [number, *parents, *(above for parent in parents for above in wordnet.broader(parent))]
    linked = [to for sense in map(wordnet.sense, line) for to in (*sense.subjects, *sense.wholes)]
    return frozenset(line + linked)
