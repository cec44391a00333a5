"""A reader's explicit choices, and the profile that combines them with the learned state."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from shared.core.records import Record
from shared.models.reader.concepts.profile import term_weights
from shared.models.reader.events import Mark, key_terms
from shared.models.reader.state import ReaderState
from shared.models.reader.term_profile import ACTION_WEIGHTS, Weights, rank_weights

_TERMS_PER_EXAMPLE = 40


class SavedQuery(Record, frozen=True):
    id: str
    text: str
    created: int


class Choices(Record, frozen=True):
    topics: Sequence[str] = ()  # category keys
    examples: Sequence[str] = ()  # texts like those that the reader wants
    example_terms: Mapping[str, float] = {}
    queries: Sequence[SavedQuery] = ()
    query_terms: Mapping[str, float] = {}


@dataclass(frozen=True)
class ReaderProfile:
    """All that a personal list knows of its reader, at one moment."""

    reader: str
    state: ReaderState
    choices: Choices = field(default_factory=Choices)

    @property
    def is_new(self) -> bool:
        return not (self.state.readings or self.choices.topics or self.terms)

    @cached_property
    def concept_terms(self) -> Mapping[str, float]:
        return term_weights(self.state.concepts)

    @cached_property
    def terms(self) -> Weights:
        """The term weights learned from actions, plus those of the examples and saved queries."""
        terms = dict(self.state.terms)
        for chosen in (self.choices.example_terms, self.choices.query_terms):
            for term, weight in chosen.items():
                terms[term] = terms.get(term, 0) + weight
        return terms


def chosen_terms(texts: Sequence[str]) -> Weights:
    """Term weights for example texts or saved queries. Each counts as a liked article."""
    weights: Counter[str] = Counter()
    for text in texts:
        weights.update(rank_weights(key_terms("", text, _TERMS_PER_EXAMPLE)))
    return {term: weight * ACTION_WEIGHTS[Mark.LIKED] for term, weight in weights.items()}
