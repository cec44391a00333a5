"""Feeds the articles that a reader read for a minute or more to the concept model, by week."""

from collections.abc import Callable, Mapping, Sequence

from shared.core.times import DAY, MINUTE, last_midnight
from shared.models.reader.concepts.learning import learn_week
from shared.models.reader.concepts.profile import ConceptProfile, Visit
from shared.models.reader.concepts.week import MIN_VISITS
from shared.models.reader.events import Mark
from shared.models.reader.state import ReaderState

WEEK = 7 * DAY
# However long an article was read for, these say that its subject is no interest.
_REJECTED = frozenset({Mark.DISLIKED, Mark.HIDDEN})

# Loads the title and text of each article id, leaving out articles that no longer exist.
Texts = Callable[[Sequence[str]], Mapping[str, tuple[str, str]]]


def learn_weeks(state: ReaderState, texts: Texts, until: int) -> int:
    """Learns the weeks that have ended, and returns how many. A week starts at its first reading.

    For a reader with no concepts yet, a partial week is learned as soon as it yields a concept.
    """
    weeks = 0
    while studied := sorted((state.readings[article].time, article) for article in state.studied):
        end = studied[0][0] + WEEK
        has_ended = end <= until
        if not (has_ended or _is_worth_trying_early(state, until)):
            break
        week = [article for time, article in studied if time < end]
        learned = _learned(state, week, texts)
        if not (has_ended or learned.concepts):
            break
        state.concepts = learned
        state.studied.difference_update(week)
        weeks += 1
    return weeks


def _is_worth_trying_early(state: ReaderState, now: int) -> bool:
    """Whether to try a partial week. At most once per day of reading, as it reloads the texts."""
    has_read_since = state.faded_at <= state.last_active < last_midnight(now)
    return has_read_since and not state.concepts.concepts and len(state.studied) >= MIN_VISITS


def _learned(state: ReaderState, week: Sequence[str], texts: Texts) -> ConceptProfile:
    week = [article for article in week if _REJECTED.isdisjoint(state.readings[article].marks)]
    found = texts(week)
    readings = ((state.readings[article], found[article]) for article in week if article in found)
    visits = [
        Visit(reading.time, reading.seconds / MINUTE, Mark.BOOKMARKED in reading.marks, title, text)
        for reading, (title, text) in readings
    ]
    return learn_week(state.concepts, visits)
