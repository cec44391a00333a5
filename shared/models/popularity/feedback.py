"""Which of an article's vote counts a ranker learns: Spiliopoulos's four kinds of feedback."""

from typing import Literal, cast, get_args

from shared.core.errors import InvalidInputError
from shared.core.records import History
from shared.models.popularity.interface import Outcome

Feedback = Literal["day", "hour", "initial", "gain"]


def feedback_named(name: str) -> Feedback:
    kinds = get_args(Feedback)
    if name.lower() not in kinds:
        raise InvalidInputError(f"There is no feedback {name!r}. Choose from {', '.join(kinds)}.")
    return cast(Feedback, name.lower())


def imported_votes(history: History | None, feedback: Feedback) -> int:
    """The imported vote count for this kind of feedback, or the one-day count if it is missing."""
    if history is None:
        return 0
    if feedback == "gain":
        return 2 * (history.votes - (history.initial_votes or 0))
    counts = {"day": history.votes, "hour": history.hour_votes, "initial": history.initial_votes}
    count = counts[feedback]
    return history.votes if count is None else count


def votes_of(outcome: Outcome, feedback: Feedback) -> float:
    """Local plus imported votes. Local votes use the one-day count, doubled for `gain`."""
    own = outcome.tally.weighted * (2 if feedback == "gain" else 1)
    return own + imported_votes(outcome.history, feedback)
