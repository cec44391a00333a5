"""Turns a ranker's effects and interests into the few that a person would name."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from shared.models.features.analysis import language_of, opening
from shared.models.popularity.display import SIMILAR_ARTICLES, summed
from shared.models.popularity.interface import Draft, Interest, Interests, Reason
from shared.models.subjects.glossary import Glossary, subject_key, without_overlaps
from shared.text.terms import stem
from shared.text.words import words

MAX_INTERESTS = 20
# Of the strongest interest's weight. Weaker ones are mostly words that came along with it.
_MIN_INTEREST_SHARE = 0.4
_MAX_OF_KIND = {"article": 2, "term": 3, "source": 1, "context": 2}
# In percentile points. A subject is named for less, as a text divides its effect among many.
_MIN_EFFECT, _MIN_SUBJECT_EFFECT = 1.0, 0.5
# A subject that is not in the title must be mentioned this often to be what the article is about.
_MIN_MENTIONS = 2


def readable_reasons(
    effects: Sequence[Reason], draft: Draft, glossary: Glossary, nameable: Collection[str]
) -> list[Reason]:
    """The largest few. A voted article that is not `nameable` counts among similar articles."""
    others = summed(
        Reason("context", SIMILAR_ARTICLES, reason.effect)
        if reason.kind == "article" and reason.article not in nameable
        else reason
        for reason in effects
        if reason.kind != "term"
    )
    reasons = [reason for reason in others if abs(reason.effect) >= _MIN_EFFECT]
    reasons += _subjects([reason for reason in effects if reason.kind == "term"], draft, glossary)
    reasons.sort(key=lambda reason: -abs(reason.effect))
    # What no article or subject accounts for is left out where it would contradict them.
    named = [reason.effect for reason in reasons if reason.kind in ("article", "term")]
    reasons = [
        _with_direction(reason)
        for reason in reasons
        if reason.label != SIMILAR_ARTICLES or reason.effect * sum(named) >= 0
    ]
    shown: list[Reason] = []
    for reason in reasons:
        if sum(other.kind == reason.kind for other in shown) < _MAX_OF_KIND[reason.kind]:
            shown.append(reason)
    return shown


def readable_interests(interests: Interests, glossary: Glossary) -> Interests:
    """Only subjects, and each in one list: what is liked is not also said to be rising."""
    taken: set[str] = set()
    liked, disliked, rising, falling = (
        _distinct_subjects(found, glossary, taken) for found in interests[:4]
    )
    liked_labels = {interest.label for interest in liked}
    links = [
        (first, second, weight)
        for word, other, weight in interests.links
        if (first := glossary.label(word) or "") in liked_labels
        and (second := glossary.label(other))
    ]
    return Interests(liked, disliked, rising, falling, links)


def _with_direction(reason: Reason) -> Reason:
    if (reason.kind, reason.label) != ("context", SIMILAR_ARTICLES):
        return reason
    likeness = "like" if reason.effect > 0 else "unlike"
    return reason._replace(label=f"{likeness} the articles that have done well here")


def _subjects(by_word: Iterable[Reason], draft: Draft, glossary: Glossary) -> Iterator[Reason]:
    """The draft's subjects, each with the effect of its words."""
    language = language_of(draft.title, draft.text)
    effects = {
        stem(word, language): reason.effect for reason in by_word for word in words(reason.label)
    }
    in_title = glossary.subjects_in(draft.title, language)
    mentions = Counter(in_title * _MIN_MENTIONS)
    mentions.update(glossary.subjects_in(opening(draft.text), language))
    about = [subject for subject, count in mentions.most_common() if count >= _MIN_MENTIONS]
    for subject in without_overlaps(sorted(about, key=lambda subject: -len(subject.terms))):
        effect = sum(effects.get(term, 0) for term in subject.terms)
        if abs(effect) >= _MIN_SUBJECT_EFFECT:
            yield Reason("term", subject.label, effect)


def _distinct_subjects(
    interests: Iterable[Interest], glossary: Glossary, taken: set[str]
) -> list[Interest]:
    """Those with no word in `taken`, to which theirs are added. A phrase goes before its words."""
    subjects = [
        Interest(label, weight)
        for written, weight in interests
        if (label := glossary.label(written))
    ]
    kept = []
    for subject in sorted(subjects, key=lambda subject: -len(words(subject.label))):
        if taken.isdisjoint(its_words := subject_key(words(subject.label)).split()):
            kept.append(subject)
            taken.update(its_words)
    kept.sort(key=lambda subject: -abs(subject.weight))
    strong = [
        subject
        for subject in kept
        if abs(subject.weight) >= _MIN_INTEREST_SHARE * abs(kept[0].weight)
    ]
    return strong[:MAX_INTERESTS]
