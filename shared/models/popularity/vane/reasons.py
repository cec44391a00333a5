"""Explains a prediction by dividing it among voted articles, words, the source and context."""

from collections.abc import Iterator
from typing import Literal

from shared.models.features.features import Features
from shared.models.features.recency import RecencyFeatures
from shared.models.popularity import display
from shared.models.popularity.interface import Draft, Reason
from shared.models.popularity.vane import hashed_features, signals
from shared.models.popularity.vane.hashed_features import Kind, fragments, title_words
from shared.models.popularity.vane.recent_votes import RecentVotes
from shared.models.sparse import Floats
from shared.text.terms import stem

# Voted articles that may be named for one prediction, and the least effect of one, in upvotes.
_VOTED_ARTICLES = 6
_SMALLEST_SUPPORT = 0.03
# In RecencyFeatures' units: a source that was silent for a day, and terms in two articles a day.
_QUIET_SOURCE, _MUCH_COVERAGE = 0.82, 1.1

_Cause = tuple[Literal["term", "source", "context"], str]

_STYLE: _Cause = ("context", "the way its headline is written")
_LINK: _Cause = ("context", "the kind of page it links to")
_NO_LINK: _Cause = ("context", "having no link")
_CATEGORY: _Cause = ("context", "how its category usually does")
_TIME: _Cause = ("context", "the time at which it arrived")
_SIMILAR: _Cause = ("context", display.SIMILAR_ARTICLES)
_REPEAT: _Cause = ("context", "having been posted before")

_CAUSE_OF_KIND = {
    Kind.EDGE: _STYLE,
    Kind.SHAPE: _STYLE,
    Kind.WHOLE: _SIMILAR,
    Kind.PATH: _LINK,
    Kind.TIME: _TIME,
    Kind.CATEGORY: _CATEGORY,
    Kind.BASE: _SIMILAR,
}


def linear_effects(
    article: Features, draft: Draft, feature_effects: Floats, signal_effects: Floats
) -> Iterator[Reason]:
    """The linear model's score, in parts. A two-word feature is split evenly between its words."""
    for causes, effect in zip(_causes(article, draft), feature_effects.tolist(), strict=True):
        yield from (Reason(*cause, effect / len(causes)) for cause in causes)
    yield Reason(*_SIMILAR, signal_effects[[*signals.NEIGHBOURS, *signals.EMBEDDING]].sum())
    yield Reason(*_SIMILAR, signal_effects[signals.CONSTANT].sum())
    recency = RecencyFeatures(*signals.recency_features([article])[0])
    for name, effect in zip(RecencyFeatures._fields, signal_effects[signals.RECENCY], strict=True):
        yield Reason(*_cause_of_recency(name, recency, article), effect)


def kernel_effects(
    article: Features, draft: Draft, votes: RecentVotes, points: float
) -> list[Reason]:
    """The kernel's score, in parts. It divides by voted article or by term, so each takes half."""
    spellings = display.spellings_in(draft)
    named = [
        Reason("article", voted.title, voted.effect * points / 2, voted.id or None)
        for voted in votes.voted_like(article, _VOTED_ARTICLES)
        if voted.title and abs(voted.effect) >= _SMALLEST_SUPPORT
    ]
    named += [
        Reason("term", spellings[term], effect * points / 2)
        for term, effect in zip(article.terms, votes.term_effects(article).tolist(), strict=True)
        if term in spellings
    ]
    rest = votes.scores([article])[0] * points - sum(reason.effect for reason in named)
    return [*named, Reason(*_SIMILAR, rest)]


def _cause_of_recency(name: str, recency: RecencyFeatures, article: Features) -> _Cause:
    if name == "source_gap" and article.source:
        is_quiet = recency.source_gap > _QUIET_SOURCE
        return "context", f"coming from a source that posts {'seldom' if is_quiet else 'often'}"
    if "repeated" in name or "gap" in name:
        return _REPEAT if "repeated" in name else _TIME
    amount = "much" if recency.coverage > _MUCH_COVERAGE else "little"
    return "context", f"a subject that is {amount} in the news"


def _causes(article: Features, draft: Draft) -> Iterator[list[_Cause]]:
    """The causes of each hashed feature, in the order of `hash_features`."""
    spellings = display.spellings_in(draft)

    def of_term(term: str) -> _Cause:
        return ("term", spellings[term]) if term in spellings and term in article.terms else _STYLE

    def of_word(word: str) -> _Cause:
        return of_term(stem(word, article.language))

    source: _Cause = ("source", draft.source or article.source) if article.source else _LINK
    for kind, names in zip(Kind, hashed_features.name_features(article), strict=True):
        if kind in (Kind.TITLE_TERM, Kind.TEXT_TERM, Kind.LINK):
            yield from (list(map(of_term, name.split(" "))) for name in names)
        elif kind in (Kind.WORD, Kind.PHRASE):
            yield from (list(map(of_word, name.split(" "))) for name in names)
        elif kind == Kind.FRAGMENT:
            yield from ([of_word(word)] for word in title_words(article) for _ in fragments(word))
        elif kind == Kind.HOST and not article.address:
            yield from ([_NO_LINK] for _ in names)
        else:
            yield from ([_CAUSE_OF_KIND.get(kind, source)] for _ in names)
