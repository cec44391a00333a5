"""Explains why an article is on a reader's list, without revealing what others have read."""

from collections.abc import Iterator
from typing import NamedTuple

from shared.core.times import DAY
from shared.models.reader.events import Mark
from shared.models.recommend.blend import PRIOR
from shared.models.recommend.methods import Method, ReasonKind
from shared.models.recommend.ranking import Ranking
from shared.text.languages import detect_language
from shared.text.terms import readable_words

# Other readers are mentioned only if this many opened the article and this many did not.
# With fewer of either, the reader could work out who opened it.
_MIN_READERS = 5
_MAX_REASONS = 3
_MAX_WORDS = 3
# A signal that adds less than this to the untrained blend's score is not given as a reason.
_MIN_EFFECT = 0.2

_KINDS = {
    Method.ATTENTION: {"breaking", "neighbours"},
    Method.TWO_STAGE: {"terms", "topic"},
    Method.CONCEPTS: {"concepts"},
    Method.TRENDING: {"trending"},
}


class Reason(NamedTuple):
    kind: ReasonKind
    label: str


def reasons(ranking: Ranking, place: int, method: Method) -> list[Reason]:
    """One to three reasons for recommending the candidate at `place`, the strongest first."""
    found = [
        reason
        for effect, reason in sorted(_with_effects(ranking, place), reverse=True)
        if effect >= _MIN_EFFECT and (method is Method.BLEND or reason.kind in _KINDS[method])
    ]
    is_new = ranking.trends.candidates.listed_at[place] > ranking.now - DAY
    return found[:_MAX_REASONS] or [Reason("new", "New today" if is_new else "Not read yet")]


def _with_effects(ranking: Ranking, place: int) -> Iterator[tuple[float, Reason]]:
    trends, reader_profile = ranking.trends, ranking.reader_profile
    article = trends.candidates.listings[place].article

    def effect(*names: str) -> float:
        return sum(PRIOR[name] * float(ranking.signals[name][place]) for name in names)

    def words(profile_terms: list[str]) -> str:
        text = f"{article.title}. {article.summary}"
        spelling = readable_words(text, detect_language(text))
        return ", ".join(spelling.get(term, term) for term in profile_terms[:_MAX_WORDS])

    if terms := trends.candidates.matching_terms(place, reader_profile.terms):
        label = f"Like what you have read or chosen: {words(terms)}"
        yield effect("terms", "terms alone"), Reason("terms", label)
    if terms := trends.candidates.matching_terms(place, reader_profile.concept_terms):
        yield effect("concepts"), Reason("concepts", f"Among your interests: {words(terms)}")
    if reader_profile.choices.topics and not effect("off topic"):
        yield _MIN_EFFECT, Reason("topic", "In a topic that you chose")
    elif len(reader_profile.state.categories) > 1:
        yield effect("category"), Reason("topic", f"You have been reading {article.category}")
    yield effect("source"), Reason("source", f"You have been reading {article.source}")
    yield effect("breaking"), Reason("breaking", "Breaking news")
    yield effect("predicted"), Reason("predicted", "The community is likely to vote for it")
    opens = trends.totals[Mark.OPENED][place]
    if _MIN_READERS <= opens < len(trends.interactions.readers) - _MIN_READERS:
        yield effect("trend 15", "trend 360"), Reason("trending", "Widely read just now")
        alike = effect("together", "lately share", "attention")
        yield alike, Reason("neighbours", "Popular with readers like you")
