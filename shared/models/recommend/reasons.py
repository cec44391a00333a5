"""Explains why an article is on a reader's list, without revealing what others have read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shared.core.times import DAY
from shared.models.features.features import BYTE_MAX
from shared.models.reader.events import Mark
from shared.models.recommend.blend import PRIOR
from shared.models.recommend.methods import Method, ReasonKind
from shared.models.recommend.ranking import Ranking
from shared.models.recommend.taste import Favourite
from shared.models.subjects.glossary import Glossary, Subject, without_overlaps
from shared.text.languages import detect_language
from shared.text.terms import content_terms

# Other readers are mentioned only if this many opened the article and this many did not.
# With fewer of either, the reader could work out who opened it.
_MIN_READERS = 5
_MAX_REASONS = 3
_MAX_SUBJECTS = 2
_FAVOURITES_TRIED = 5
_QUOTED_LENGTH = 100
# A signal that adds less than this to the untrained blend's score is not given as a reason.
_MIN_EFFECT = 0.2
# The similarity from which a reader would see that two articles are alike, and that from which
# they would if told the subject that the two share.
_ALIKE, _A_LITTLE_ALIKE = 0.22, 0.13
_SEVERAL = 3
# A subject whose words all have a lower idf is in too many articles to explain the choice of one.
_MIN_IDF = 0.3 * BYTE_MAX

_KINDS = {
    Method.ATTENTION: {"breaking", "neighbours"},
    Method.TWO_STAGE: {"terms", "topic"},
    Method.CONCEPTS: {"concepts"},
    Method.TRENDING: {"trending"},
}
_VERBS = {
    Mark.LIKED: "upvoted",
    Mark.BOOKMARKED: "saved",
    Mark.SHARED: "shared",
    Mark.OPENED: "read",
    None: "asked for",
}


class Reason(NamedTuple):
    kind: ReasonKind
    label: str
    article: str | None = None  # the id of the article that the label names


def reasons(
    ranking: Ranking, ids: Sequence[str], method: Method, glossary: Glossary
) -> list[list[Reason]]:
    """One to three reasons for each of these candidates, the strongest first."""
    nearest = ranking.taste.nearest(ids, _FAVOURITES_TRIED) if method is Method.BLEND else {}
    explained = []
    for article in ids:
        pick = _Pick(ranking, ranking.candidates.place_of[article], glossary)
        own = pick.by_taste(nearest[article]) if article in nearest else ()
        words = pick.by_terms() if method is Method.TWO_STAGE else ()
        effects = [*own, *words, *pick.by_choices(), *pick.by_others()]
        # A category or a source is a reason of last resort, or it would be on every entry.
        found = _strongest(effects, method) or _strongest(list(pick.by_habit()), method)[:1]
        is_new = pick.article.listed_at > ranking.now - DAY
        explained.append(found or [Reason("new", "New today" if is_new else "Not read yet")])
    return explained


_Effects = Iterator[tuple[float, Reason]]


def _strongest(effects: list[tuple[float, Reason]], method: Method) -> list[Reason]:
    return [
        reason
        for effect, reason in sorted(effects, key=lambda pair: -pair[0])
        if effect >= _MIN_EFFECT and (method is Method.BLEND or reason.kind in _KINDS[method])
    ][:_MAX_REASONS]


def _naming(like: str, favourite: Favourite) -> Reason:
    label = f"{like} {_quoted(favourite.text)}, which you {_VERBS[favourite.mark]}"
    return Reason("terms", label, favourite.article)


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > _QUOTED_LENGTH:
        text = text[:_QUOTED_LENGTH].rsplit(" ", 1)[0] + "…"
    return f"“{text}”"


class _Pick:
    """One candidate's possible reasons, each with what it adds to the untrained blend's score."""

    def __init__(self, ranking: Ranking, place: int, glossary: Glossary) -> None:
        self._ranking, self._place = ranking, place
        self._candidates, self._reader_profile = ranking.candidates, ranking.reader_profile
        self.article = ranking.candidates.listings[place].article
        text = f"{self.article.title}\n{self.article.summary}"
        self._language = detect_language(text)
        self._subjects = glossary.subjects_in_teaser(text, self._language)

    def by_taste(self, nearest: Sequence[tuple[float, Favourite]]) -> _Effects:
        """Names the nearest favourite whose likeness the reader would see."""
        effect = self._effect("taste", "taste on a small site")
        for similarity, favourite in nearest:
            subject = self._shared_with(favourite) if favourite.article else favourite.text
            if similarity >= (_A_LITTLE_ALIKE if subject else _ALIKE):
                like = f"On {subject}, like" if subject and favourite.article else "Like"
                yield effect, _naming(like, favourite)
                return
        # A slight likeness is named only while there are few favourites. Among many, it is chance.
        near = sum(similarity >= _A_LITTLE_ALIKE for similarity, _ in nearest)
        if near >= _SEVERAL:
            yield effect, Reason("terms", "Close to several things that you liked")
        elif near and len(nearest) < _FAVOURITES_TRIED:
            yield effect, _naming("A little like", nearest[0][1])

    def by_terms(self) -> _Effects:
        terms = self._candidates.matching_terms(self._place, self._reader_profile.terms)
        if terms:
            label = ": ".join(
                filter(None, ["Like what you have read or chosen", self._having(terms)])
            )
            yield max(self._effect("terms"), _MIN_EFFECT), Reason("terms", label)

    def by_choices(self) -> _Effects:
        reader_profile = self._reader_profile
        terms = self._candidates.matching_terms(self._place, reader_profile.concept_terms)
        if subjects := self._having(terms):
            label = f"Among your interests: {subjects}"
            yield self._effect("concepts"), Reason("concepts", label)
        if reader_profile.choices.topics and not self._effect("off topic"):
            yield _MIN_EFFECT, Reason("topic", "In a topic that you chose")

    def by_others(self) -> _Effects:
        trends = self._ranking.trends
        yield self._effect("breaking"), Reason("breaking", "Breaking news")
        if any(other != self._reader_profile.reader for other in trends.interactions.readers):
            label = "Readers here are likely to vote for it"
            yield self._effect("predicted"), Reason("predicted", label)
        opens = trends.totals[Mark.OPENED][self._place]
        if _MIN_READERS <= opens < len(trends.interactions.readers) - _MIN_READERS:
            yield self._effect("trend 15", "trend 360"), Reason("trending", "Widely read just now")
            alike = self._effect("together", "lately share", "attention")
            yield alike, Reason("neighbours", "Popular with readers like you")

    def by_habit(self) -> _Effects:
        """Only a source or category that the reader prefers to the usual candidate's counts."""
        habits: dict[str, Reason] = {
            "source": Reason("source", f"You often read {self.article.source}"),
            "category": Reason("topic", f"You often read {self.article.category}"),
        }
        for name, reason in habits.items():
            usual = PRIOR[name] * float(self._ranking.signals[name].mean())
            yield self._effect(name) - usual, reason

    def _effect(self, *names: str) -> float:
        signals = self._ranking.signals
        return sum(PRIOR[name] * float(signals[name][self._place]) for name in names)

    def _shared_with(self, favourite: Favourite) -> str:
        """The subject that best says what this article has in common with the favourite, if any."""
        features = favourite.features
        idfs = dict(zip(features.terms, features.rarities, strict=True))
        leading = {features.terms[at] for at in features.leading}
        telling = {term for term in leading if idfs[term] >= _MIN_IDF}
        titles = (
            features.terms[: features.title_terms],
            content_terms(self.article.title, self._language),
        )

        def headlines(subject: Subject) -> int:
            return sum(subject.terms[-1] in title for title in titles)

        # Both are about a common noun only if both headlines have it. For a name, one will do.
        shared = [
            subject
            for subject in self._subjects
            if all(term in idfs for term in subject.terms)
            and telling.intersection(subject.terms)
            and headlines(subject) >= (2 if subject.is_common_noun else 1)
        ]
        shared.sort(
            key=lambda subject: (headlines(subject), sum(idfs[term] for term in subject.terms))
        )
        return shared[-1].label if shared else ""

    def _having(self, terms: Sequence[str]) -> str:
        found = (subject for term in terms for subject in self._subjects if term in subject.terms)
        return " and ".join(subject.label for subject in without_overlaps(found)[:_MAX_SUBJECTS])
