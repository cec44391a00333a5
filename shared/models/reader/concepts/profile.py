"""A reader's long-term concepts, and the operations that requests need. It loads no WordNet."""

from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum

from msgspec.structs import replace

from shared.core.batches import grouped
from shared.core.errors import InvalidInputError
from shared.core.records import Record, is_stable_id, stable_id
from shared.text.languages import DEFAULT_LANGUAGE
from shared.text.terms import content_terms

# Cap on the ids of removed concepts, which are kept for ever: a few hundred interests, or 46 KB.
MAX_REMOVED = 2000
# Weight of a narrower concept's term, relative to the concept's own terms.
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
    count: int = 0  # the number of weeks in which it was an interest
    mentions: int = 0  # visits to pages that named it, rather than a narrower concept
    pattern: Pattern = Pattern.NOISE  # of the last week in which it was an interest
    group: int = 0
    terms: tuple[str, ...] = ()
    narrower_terms: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return stable_id("concept", str(self.key))

    @property
    def aliases(self) -> tuple[str, ...]:
        """Ids blocked on removal: the concept's, and its label's (last word if not in WordNet)."""
        wording = self.key.split()[-1] if isinstance(self.key, str) else terms_of(self.label)
        return self.id, wording_id(wording)


class ConceptProfile(Record, frozen=True):
    concepts: tuple[Concept, ...] = ()  # strongest first
    # The count a concept needs to be shown. Removals leave it alone, so they hide no other concept.
    mean_count: float = 0.0
    removed: tuple[str, ...] = ()  # aliases of the concepts that the reader removed


class ConceptGroup(Record, frozen=True):
    """Related concepts, shown with the id, label, count and pattern of the strongest."""

    id: str
    label: str
    count: int
    members: tuple[str, ...]
    pattern: Pattern


def shown(profile: ConceptProfile) -> list[ConceptGroup]:
    """The reader's interests, strongest first."""
    groups = []
    for members in _shown_groups(profile):
        strongest = members[0]
        labels = tuple(dict.fromkeys(member.label for member in members))
        groups.append(
            ConceptGroup(strongest.id, strongest.label, strongest.count, labels, strongest.pattern)
        )
    return groups


def without(profile: ConceptProfile, concept_id: str) -> ConceptProfile:
    """Removes the concept's whole group permanently. An unknown id is blocked too."""
    if not is_stable_id(concept_id):
        raise InvalidInputError(f"{concept_id!r} is not the id of an interest.")
    groups = {concept.group for concept in profile.concepts if concept.id == concept_id}
    dropped = [concept for concept in profile.concepts if concept.group in groups]
    ids = [alias for concept in dropped for alias in concept.aliases]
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
                    # A phrase's weight is split equally among its words.
                    parts = phrase.split()
                    for term in parts:
                        weights[term] = max(weights[term], strength * share / len(parts))
    return dict(weights)


def terms_of(phrase: str) -> str:
    """An English phrase's terms, without single letters: the "e" of "e-mail" matches too much."""
    return " ".join(term for term in content_terms(phrase, DEFAULT_LANGUAGE) if len(term) > 1)


def wording_id(terms: str) -> str:
    return stable_id("wording", terms)


def _shown_groups(profile: ConceptProfile) -> list[list[Concept]]:
    shown = (concept for concept in profile.concepts if concept.count >= profile.mean_count)
    return list(grouped((concept.group, concept) for concept in shown).values())
