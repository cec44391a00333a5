"""One reader's order of the catalogue, by any of the methods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shared.models.lists.board import OPEN_FOR
from shared.models.reader.choices import ReaderProfile
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.neighbours import predicted_attention
from shared.models.recommend.signals import Signals, signals
from shared.models.recommend.trends import TRENDING, Trends
from shared.models.sparse import Flags, Floats, Indexes

# The two-stage filter's threshold, for which its paper gives no value: about one shared word.
LEAST_COSINE = 0.01


def unread(
    candidates: Candidates, reader_profile: ReaderProfile, now: int, window: int | None
) -> Flags:
    """The articles on which the reader has not acted: of the window that ends now, or all."""
    done = (article for article, reading in reader_profile.state.readings.items() if reading.marks)
    if window is None:
        return ~candidates.among(done)
    in_window = (candidates.arrived_at <= now) & (candidates.listed_at >= now - window)
    return in_window & ~candidates.among(done)


@dataclass(frozen=True)
class Ranking:
    trends: Trends
    blend: Blend
    reader_profile: ReaderProfile
    eligible: Flags
    now: int
    window: int = OPEN_FOR

    @cached_property
    def signals(self) -> Signals:
        return signals(self.trends, self.reader_profile, self.eligible, self.now)

    @cached_property
    def attention(self) -> Floats:
        return predicted_attention(self.trends, self.reader_profile)

    def is_hot(self, method: Method) -> bool:
        """Whether `hot` stands in, as the method has nothing to go by."""
        return self.reader_profile.is_new and method in (
            Method.BLEND,
            Method.TWO_STAGE,
            Method.CONCEPTS,
        )

    def order(self, method: Method) -> Indexes:
        """Places in the catalogue, the best first. Ties keep the catalogue's order."""
        places = np.flatnonzero(self._admitted(method))
        # The blend has learned nothing about older articles, which only fill a short list.
        is_old = self.trends.candidates.listed_at[places] < self.now - self.window
        return places[np.lexsort((-self._scores(method, places), is_old))]

    def _admitted(self, method: Method) -> Flags:
        admitted, candidates = self.eligible, self.trends.candidates
        if method is Method.TWO_STAGE:
            if topics := self.reader_profile.choices.topics:
                admitted = admitted & candidates.classified_as(topics)
            if any(weight > 0 for weight in self.reader_profile.terms.values()):
                admitted = admitted & (
                    candidates.cosines(self.reader_profile.terms) >= LEAST_COSINE
                )
        return admitted

    def _scores(self, method: Method, places: Indexes) -> Floats:
        match method:
            case Method.BLEND:
                return self.blend.scores(self.signals, places)
            case Method.ATTENTION:
                return self.attention[places]
            case Method.TWO_STAGE:
                return self.trends.candidates.cosines(self.reader_profile.terms)[places]
            case Method.CONCEPTS:
                return self.trends.candidates.cosines(self.reader_profile.concept_terms)[places]
            case Method.TRENDING:
                return self.trends.decayed_counts(self.now)[TRENDING][places]
