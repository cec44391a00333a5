"""The topic models by name, and what they read of an article."""

import re
from collections import Counter
from collections.abc import Sequence
from operator import add

from shared.core.records import DEFAULT_CATEGORY
from shared.models.categories.classifier import Classifier
from shared.models.categories.examples import TermCounts
from shared.models.categories.naive_bayes import NaiveBayes
from shared.models.categories.svm import LinearSvm
from shared.text.languages import SAMPLE_LENGTH, detect_language
from shared.text.terms import content_terms

DEFAULT_MODEL = "margins"
MODELS: dict[str, type[Classifier]] = {DEFAULT_MODEL: LinearSvm, "naive-bayes": NaiveBayes}

# Training takes a pass over the examples for each category.
MAX_CATEGORIES = 100
# In characters. In cross-validation, the rest of a text added under .001 of accuracy.
OPENING_LENGTH = 3000
_TITLE_WEIGHT = 2
_DIGIT = re.compile(r"\d")


def topic_terms(title: str, text: str) -> TermCounts:
    language = detect_language(f"{title} {text[:SAMPLE_LENGTH]}")
    heading = content_terms(title, language)
    opening = content_terms(text[:OPENING_LENGTH], language)
    counts = Counter(heading * _TITLE_WEIGHT + opening)
    # Chinese and Japanese come as pairs of characters, each of which has a meaning of its own.
    if any(map(is_character_pair, heading)):
        counts.update("".join(filter(is_character_pair, opening)))
        counts |= Counter(dict.fromkeys(_characters_and_pairs(title), _TITLE_WEIGHT))
    return counts


def choose_categories(model: Classifier, texts: Sequence[TermCounts]) -> list[str]:
    """A text that gives the model nothing to go by is left in the default category."""
    chosen = zip(texts, model.classify(texts), strict=True)
    return [category if model.knows(text) else DEFAULT_CATEGORY for text, category in chosen]


def is_character_pair(term: str) -> bool:
    return term >= "\u3005" and len(term) == 2


def _characters_and_pairs(title: str) -> list[str]:
    """With its ends, its punctuation and the shape of its numbers, which all hint at a genre."""
    written = _DIGIT.sub("0", f" {title.casefold()} ")
    return [*written.replace(" ", ""), *map(add, written, written[1:])]
