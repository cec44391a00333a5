"""Ranks the candidates for one reader, by any of the methods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shared.models.lists.board import OPEN_FOR
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.state import ReaderState
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.neighbours import predicted_attention
from shared.models.recommend.signals import Signals, signals
from shared.models.recommend.trends import TRENDING, Trends
from shared.models.sparse import Flags, Floats, Indexes

# The two-stage filter's threshold: about one shared word. Fei et al. give no value.
MIN_COSINE = 0.01
_NEED_HISTORY = (Method.BLEND, Method.TWO_STAGE, Method.CONCEPTS)


def unread(candidates: Candidates, state: ReaderState, now: int, window: int | None) -> Flags:
    """The candidates that the reader has not acted on, from the last `window` seconds if given."""
    done = (article for article, reading in state.readings.items() if reading.marks)
    if window is None:
        return ~candidates.among(done)
    in_window = (candidates.arrived_at <= now) & (candidates.listed_at >= now - window)
    return in_window & ~candidates.among(done)


@dataclass(frozen=True)
class Ranking:
    trends: Trends
    blend: Blend
    reader_profile: ReaderProfile
    eligible: Flags  # the candidates that may be listed
    now: int
    window: int = OPEN_FOR

    @cached_property
    def signals(self) -> Signals:
        return signals(self.trends, self.reader_profile, self.eligible, self.now)

    @cached_property
    def attention(self) -> Floats:
        return predicted_attention(self.trends, self.reader_profile)

    def is_hot(self, method: Method) -> bool:
        """Whether to fall back to `hot`, because the method knows nothing of this reader yet."""
        return self.reader_profile.is_new and method in _NEED_HISTORY

    def order(self, method: Method) -> Indexes:
        """Indexes of candidates, the best first. Ties keep the candidates' order."""
        places = np.flatnonzero(self._filtered(method))
        # The blend is not trained on articles older than the window, so they come last.
        is_old = self.trends.candidates.listed_at[places] < self.now - self.window
        return places[np.lexsort((-self._scores(method, places), is_old))]

    def _filtered(self, method: Method) -> Flags:
        passed, candidates = self.eligible, self.trends.candidates
        if method is Method.TWO_STAGE:
            if categories := self.reader_profile.choices.topics:
                passed = passed & candidates.classified_as(categories)
            terms = self.reader_profile.terms
            if any(weight > 0 for weight in terms.values()):
                passed = passed & (candidates.cosines(terms) >= MIN_COSINE)
        return passed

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
