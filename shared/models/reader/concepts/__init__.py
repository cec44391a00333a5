"""A reader's interests as WordNet concepts, after Su, Zuo and Wang (2014). See docs/concepts.md."""

from shared.models.reader.concepts.learning import learn_week
from shared.models.reader.concepts.profile import (
    ConceptGroup,
    ConceptProfile,
    Pattern,
    Visit,
    shown,
    term_weights,
    without,
)

__all__ = [
    "ConceptGroup",
    "ConceptProfile",
    "Pattern",
    "Visit",
    "learn_week",
    "shown",
    "term_weights",
    "without",
]
