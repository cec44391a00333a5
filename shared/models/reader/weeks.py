"""Hands a reader's careful readings to the concept model, a week at a time."""

from collections.abc import Callable, Mapping, Sequence

from shared.core.times import DAY, MINUTE, last_midnight
from shared.models.reader.concepts import ConceptProfile, Visit, learn_week
from shared.models.reader.concepts.week import MIN_VISITS
from shared.models.reader.events import Mark
from shared.models.reader.state import ReaderState

WEEK = 7 * DAY

# From ids to the title and text of those that exist.
Texts = Callable[[Sequence[str]], Mapping[str, tuple[str, str]]]


def learn_weeks(state: ReaderState, texts: Texts, until: int) -> int:
    """Learns the weeks that have ended, and says how many. Each starts with its first reading.

    A reader without concepts need not wait: their week ends on the first night that it shows one.
    """
    weeks = 0
    while times := {article: state.readings[article].time for article in state.studied}:
        end = min(times.values()) + WEEK
        has_ended = end <= until
        if not (has_ended or _is_worth_trying_early(state, until)):
            break
        week = sorted((one for one in times if times[one] < end), key=lambda one: (times[one], one))
        learned = _learned(state, week, texts)
        if not (has_ended or learned.concepts):
            break
        state.concepts = learned
        state.studied.difference_update(week)
        weeks += 1
    return weeks


def _is_worth_trying_early(state: ReaderState, now: int) -> bool:
    """Once after each day of reading, as a try reads the texts again."""
    has_news = state.faded_at <= state.last_active < last_midnight(now)
    return has_news and not state.concepts.concepts and len(state.studied) >= MIN_VISITS


def _learned(state: ReaderState, week: Sequence[str], texts: Texts) -> ConceptProfile:
    found = texts(week)
    readings = ((state.readings[article], found[article]) for article in week if article in found)
    visits = [
        Visit(one.time, one.seconds / MINUTE, Mark.BOOKMARKED in one.marks, title, text)
        for one, (title, text) in readings
    ]
    return learn_week(state.concepts, visits)
