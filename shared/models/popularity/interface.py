"""The Ranker protocol, and its input and output types."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple, Protocol, get_args

from shared.core.records import History, Tally

# Where a label comes from: readers here, an imported history, or a publisher's popularity counts.
Origin = Literal["votes", "imported", "publishers"]


class Draft(NamedTuple):
    """A ranker's raw input: a newly arrived article, or an unpublished draft."""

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
    outside: float | None = None  # rank in its feed by the publisher's popularity counts, 0 to 1
    skipped: int = 0  # how many of those who saw it went on to choose another article

    @property
    def origins(self) -> list[Origin]:
        has = self.tally != Tally(), self.history is not None, self.outside is not None
        return list(compress(get_args(Origin), has))


class TrainingExample(NamedTuple):
    features: bytes  # encoded Features, computed when the article arrived
    outcome: Outcome
    learned: Outcome | None = None  # the outcome learned earlier, if this example corrects it
    article: str = ""  # its id, for reasons that point to it


class Reason(NamedTuple):
    kind: Literal["term", "source", "context", "article"]
    label: str  # in readable words; for an article that was voted on, its title
    effect: float  # the percentile points by which it raised or lowered the prediction
    article: str | None = None  # the id of that article


class Interest(NamedTuple):
    label: str  # a readable word or phrase
    weight: float


class Interests(NamedTuple):
    """What a profile has learned, the strongest first."""

    liked: list[Interest]
    disliked: list[Interest]
    rising: list[Interest]
    falling: list[Interest]
    links: list[tuple[str, str, float]]  # (word, word, strength), with a word from `liked`


class Ranker(Protocol):
    """Predicts popularity from a profile for each category, and one shared by all.

    It is made from a mapping of profile names to their stored bytes, and reads only those it needs.
    """

    def predict(self, features: Sequence[bytes]) -> list[float]:
        """Each article's expected percentile among all categories' articles. Changes nothing."""

    def explain(self, features: bytes, draft: Draft) -> list[Reason]:
        """The effects on one prediction, largest first. The draft gives terms their spelling."""

    def interests(self, category: str | None) -> Interests:
        """What one category's profile has learned, or the shared one if None. Read-only."""

    def has_learned(self) -> bool:
        """Whether it has learned anything, so that its predictions can differ."""

    def knowing(self, unlearned: Sequence[TrainingExample]) -> "Ranker":
        """A read-only ranker that also counts these outcomes, if it can before they are learned."""

    def learn(self, examples: Sequence[TrainingExample], now: int) -> None:
        """Learns one day's examples, which are in order of arrival."""

    def changed_profiles(self) -> Mapping[str, bytes]:
        """The profiles that have learned something since the last call, ready to be stored."""
