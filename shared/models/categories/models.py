"""The classifiers by name, and the term counts that they take as input."""

import re
from collections import Counter
from collections.abc import Sequence
from operator import add

from shared.core.records import DEFAULT_CATEGORY
from shared.models.categories.classifier import Classifier, TermCounts
from shared.models.categories.naive_bayes import NaiveBayes
from shared.models.categories.svm import LinearSvm
from shared.models.features.analysis import language_of, opening
from shared.text.terms import content_terms

DEFAULT_MODEL = "margins"
MODELS: dict[str, type[Classifier]] = {DEFAULT_MODEL: LinearSvm, "naive-bayes": NaiveBayes}

# Bounds training time: each category needs its own pass over the examples.
MAX_CATEGORIES = 100
_TITLE_WEIGHT = 2
_DIGIT = re.compile(r"\d")


def count_terms(title: str, text: str) -> TermCounts:
    language = language_of(title, text)
    heading, lead = content_terms(title, language), content_terms(opening(text), language)
    counts = Counter(heading * _TITLE_WEIGHT + lead)
    # Chinese and Japanese terms are character pairs. Single characters have meaning, so add them.
    if any(map(is_character_pair, heading)):
        counts.update("".join(filter(is_character_pair, lead)))
        counts |= Counter(dict.fromkeys(_characters_and_pairs(title), _TITLE_WEIGHT))
    return counts


def choose_categories(model: Classifier, texts: Sequence[TermCounts]) -> list[str]:
    """Each text's predicted category, or the default if the model knows none of its terms."""
    chosen = zip(texts, model.classify(texts), strict=True)
    return [category if model.knows(text) else DEFAULT_CATEGORY for text, category in chosen]


def is_character_pair(term: str) -> bool:
    return term >= "\u3005" and len(term) == 2


def _characters_and_pairs(title: str) -> list[str]:
    """Character 1- and 2-grams, with punctuation and with digits as 0: these hint at a genre."""
    written = _DIGIT.sub("0", f" {title.casefold()} ")
    return [*written.replace(" ", ""), *map(add, written, written[1:])]
