"""A reader's long-term interests, and what a request does with them, which needs no WordNet."""

from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum

from msgspec.structs import replace

from shared.core.errors import InvalidInputError
from shared.core.records import Record, is_stable_id, stable_id
from shared.text.languages import DEFAULT_LANGUAGE
from shared.text.terms import content_terms

# Removals are kept for good, so there is a limit: a few hundred interests, in 46 KB.
MAX_REMOVED = 2000
# What a narrower concept's word counts for, beside the concept's own.
NARROWER_WEIGHT = 0.4


class Visit(Record, frozen=True):
    """One view of a page."""

    time: int
    minutes: float
    bookmarked: bool
    title: str
    text: str


class Pattern(StrEnum):
    SINGLE = "single"
    MULTIPLE = "multiple"
    DRIFTING = "drifting"
    NOISE = "noise"


class Concept(Record, frozen=True):
    key: int | str  # the number of a WordNet sense, or the terms that WordNet lacks
    label: str
    count: int = 0  # of weeks
    mentions: int = 0  # visits to pages that named it themselves
    pattern: Pattern = Pattern.NOISE  # of the last week that counted it
    group: int = 0
    terms: tuple[str, ...] = ()
    narrower_terms: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return stable_id("concept", str(self.key))

    @property
    def aliases(self) -> tuple[str, ...]:
        """What a removal bars: it, the other senses of its word, and a name's short form."""
        wording = self.key.split()[-1] if isinstance(self.key, str) else terms_of(self.label)
        return self.id, wording_id(wording)


class ConceptProfile(Record, frozen=True):
    concepts: tuple[Concept, ...] = ()  # strongest first
    # As of the last week learned, so that removing one interest shows or hides no other.
    mean_count: float = 0.0
    removed: tuple[str, ...] = ()  # the aliases of concepts


class ConceptGroup(Record, frozen=True):
    """Close concepts, under the id, label, count and pattern of the strongest."""

    id: str
    label: str
    count: int
    members: tuple[str, ...]
    pattern: Pattern


def shown(profile: ConceptProfile) -> list[ConceptGroup]:
    """The reader's interests, strongest first."""
    groups = []
    for members in _shown_groups(profile):
        head = members[0]
        labels = tuple(dict.fromkeys(member.label for member in members))
        groups.append(ConceptGroup(head.id, head.label, head.count, labels, head.pattern))
    return groups


def without(profile: ConceptProfile, concept_id: str) -> ConceptProfile:
    """Drops the concept's whole group for good. An id that it lacks is barred all the same."""
    if not is_stable_id(concept_id):
        raise InvalidInputError(f"{concept_id!r} is not the id of an interest.")
    groups = {concept.group for concept in profile.concepts if concept.id == concept_id}
    dropped = [concept for concept in profile.concepts if concept.group in groups]
    ids = [each for concept in dropped for each in concept.aliases]
    removed = tuple(dict.fromkeys([*profile.removed, concept_id, *ids]))
    if len(removed) > MAX_REMOVED:
        raise InvalidInputError(f"A reader can remove at most {MAX_REMOVED // 2:,} concepts.")
    gone = {term for concept in dropped for term in concept.terms}
    kept = [
        replace(concept, narrower_terms=tuple(t for t in concept.narrower_terms if t not in gone))
        for concept in profile.concepts
        if concept.group not in groups
    ]
    return replace(profile, concepts=tuple(kept), removed=removed)


def term_weights(profile: ConceptProfile) -> Mapping[str, float]:
    """The shared.text terms that express the shown interests, each weighing at most 1."""
    weights: defaultdict[str, float] = defaultdict(float)
    for members in _shown_groups(profile):
        for concept in members:
            strength = concept.count / profile.concepts[0].count
            for terms, share in ((concept.terms, 1.0), (concept.narrower_terms, NARROWER_WEIGHT)):
                for phrase in terms:
                    # "interest" alone says half as much as "interest rate".
                    parts = phrase.split()
                    for term in parts:
                        weights[term] = max(weights[term], strength * share / len(parts))
    return dict(weights)


def terms_of(phrase: str) -> str:
    """Of English, less single letters: the "e" of "e-mail" would match too much."""
    return " ".join(term for term in content_terms(phrase, DEFAULT_LANGUAGE) if len(term) > 1)


def wording_id(terms: str) -> str:
    return stable_id("wording", terms)


def _shown_groups(profile: ConceptProfile) -> list[list[Concept]]:
    groups = defaultdict(list)
    for concept in profile.concepts:
        if concept.count >= profile.mean_count:
            groups[concept.group].append(concept)
    return list(groups.values())
