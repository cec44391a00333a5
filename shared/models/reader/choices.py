"""A reader's explicit choices, and the profile that combines them with the learned state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from shared.core.records import Record
from shared.models.reader.concepts.profile import term_weights
from shared.models.reader.events import Mark, key_terms
from shared.models.reader.state import ReaderState
from shared.models.reader.term_profile import ACTION_WEIGHTS, Weights, rank_weights
from shared.text.queries import wanted_text

_TERMS_PER_EXAMPLE = 40


class SavedQuery(Record, frozen=True):
    id: str
    text: str
    created: int


class Choices(Record, frozen=True):
    topics: Sequence[str] = ()  # category keys
    examples: Sequence[str] = ()  # texts like those that the reader wants
    queries: Sequence[SavedQuery] = ()

    @property
    def wanted_texts(self) -> tuple[str, ...]:
        """All that the reader has typed to say what they want. Each counts as a liked article."""
        texts = *self.examples, *(wanted_text(query.text) for query in self.queries)
        return tuple(filter(None, texts))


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
        for text in self.choices.wanted_texts:
            for term, weight in _ranked_terms(text).items():
                terms[term] = terms.get(term, 0) + weight * ACTION_WEIGHTS[Mark.LIKED]
        return terms


@lru_cache(1024)
def _ranked_terms(text: str) -> Mapping[str, float]:
    return rank_weights(key_terms("", text, _TERMS_PER_EXAMPLE))
