"""Picks a model's strongest terms for display, and turns their stems back into words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from shared.core.batches import grouped
from shared.models.features.analysis import language_of, opening
from shared.models.popularity.interface import Draft, Interest, Reason
from shared.text.terms import readable_words

SIMILAR_ARTICLES = "how similar articles did"

# More than are shown, as many words turn out to be no subject.
_MAX_INTERESTS = 100
# In percentile points.
_SMALLEST_EFFECT = 0.01


def spellings_in(draft: Draft) -> dict[str, str]:
    """Each term's spelling: from the text if it is there, since a title may be in Title Case."""
    language = language_of(draft.title, draft.text)
    return readable_words(draft.title, language) | readable_words(opening(draft.text), language)


def spellings_of(titles: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each term's commonest spelling in the (title, language) pairs."""
    spellings: dict[str, str] = {}
    for language, written in grouped((language, title) for title, language in titles).items():
        spellings |= readable_words("\n".join(written), language)
    return spellings


def summed(parts: Iterable[Reason]) -> list[Reason]:
    """Adds up the parts of each cause, and puts the largest first."""
    effects: dict[Reason, float] = defaultdict(float)
    for part in parts:
        effects[part._replace(effect=0)] += float(part.effect)
    return largest_reasons(cause._replace(effect=effect) for cause, effect in effects.items())


def largest_reasons(reasons: Iterable[Reason]) -> list[Reason]:
    visible = [reason for reason in reasons if abs(reason.effect) >= _SMALLEST_EFFECT]
    return sorted(visible, key=lambda reason: -abs(reason.effect))


def strongest(weights: Mapping[str, float], sign: int) -> list[Interest]:
    """The labels with the largest weights of this sign, 1 or -1."""
    found = [Interest(label, weight) for label, weight in weights.items() if weight * sign > 0]
    return sorted(found, key=lambda interest: -abs(interest.weight))[:_MAX_INTERESTS]
