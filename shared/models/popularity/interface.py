"""What every ranker is given and must do."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from shared.core.records import History, Tally


class Draft(NamedTuple):
    """An article as it arrives, or as someone might write it."""

    title: str
    category: str
    time: int
    text: str = ""
    url: str | None = None
    source: str | None = None


class Outcome(NamedTuple):
    """What is known of an article's reception."""

    tally: Tally
    history: History | None = None
    seen: int | None = None  # how many readers saw it; None where no client reports that
    outside: float | None = None  # its rank by its publisher's counts within its feed, 0 to 1


class TrainingExample(NamedTuple):
    features: bytes  # as the context gave them when the article arrived
    outcome: Outcome
    learned: Outcome | None = None  # what was learned of it before, if this is a correction


class Reason(NamedTuple):
    kind: Literal["term", "source", "context"]
    label: str  # in readable words
    effect: float  # the percentile points by which it raised or lowered the prediction


class Interest(NamedTuple):
    label: str  # a readable word or phrase
    weight: float


class Interests(NamedTuple):
    """What a profile has learned, the strongest first."""

    liked: list[Interest]
    disliked: list[Interest]
    rising: list[Interest]
    falling: list[Interest]
    links: list[tuple[str, str, float]]  # of the term network; one of each pair is in `liked`


class Ranker(Protocol):
    """Predicts popularity from a profile for each category, and one shared by all.

    It is made from a mapping of profile names to their stored bytes, and reads only those it needs.
    """

    def predict(self, features: Sequence[bytes]) -> list[float]:
        """Each article's expected percentile among all categories' articles. Changes nothing."""

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        """The largest few effects on one prediction. The draft gives the terms their spelling."""

    def interests(self, category: str | None) -> Interests:
        """Of one category, or of all. Changes nothing."""

    def has_learned(self) -> bool:
        """Whether it has learned anything, so that its predictions can differ."""

    def learn(self, examples: Sequence[TrainingExample], now: int) -> None:
        """Learns one day's examples, which are in order of arrival."""

    def changed_profiles(self) -> Mapping[str, bytes]:
        """The profiles that have learned something since the last call, ready to be stored."""
