"""The terms that match a concept in articles. They are stored, so requests need no WordNet."""

from functools import lru_cache

from msgspec.structs import replace

from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.plain_words import is_plain
from shared.models.reader.concepts.profile import Concept, terms_of, wording_id
from shared.text.languages import DEFAULT_LANGUAGE

MAX_SYNONYMS = 4
MAX_NARROWER_TERMS = 12
_CACHED_SENSES = 20_000


def with_terms(concept: Concept, removed: frozenset[str]) -> Concept:
    if isinstance(concept.key, str):
        return replace(concept, terms=(concept.key,))
    synonyms = _unambiguous_nouns(concept.key)[:MAX_SYNONYMS]
    own = tuple(dict.fromkeys(map(terms_of, [concept.label, *synonyms])))
    narrower = [term for term in _narrower_terms(concept.key) if wording_id(term) not in removed]
    return replace(concept, terms=own, narrower_terms=tuple(narrower))


@lru_cache(_CACHED_SENSES)
def _narrower_terms(number: int) -> tuple[str, ...]:
    """Terms for the one-word hyponyms up to two levels below a sense, the most used first."""
    children = wordnet.narrower(number)
    below = children + [lower for child in children for lower in wordnet.narrower(child)]
    nouns = [noun for lower in below for noun in _unambiguous_nouns(lower)]
    nouns.sort(key=lambda noun: -wordnet.uses_of(noun))
    return tuple(dict.fromkeys(filter(None, map(terms_of, nouns))))[:MAX_NARROWER_TERMS]


def _unambiguous_nouns(number: int) -> list[str]:
    """The single words that mostly have this sense: "movie", but not "picture"."""
    return [
        noun
        for noun in map(wordnet.folded, wordnet.sense(number).words)
        if len(noun) > 2
        and " " not in noun
        and wordnet.table().nouns[noun][0] == number
        and wordnet.uses_of(noun) >= (wordnet.other_uses_of(noun) or 0)
        and not is_plain(noun, DEFAULT_LANGUAGE)
        # Its stem must not be a more common word: "totaliser" would match every "total".
        and wordnet.uses_of(terms_of(noun)) <= wordnet.uses_of(noun)
    ]
