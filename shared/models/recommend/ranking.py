"""One reader's order of the catalogue, by any of the methods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shared.models.lists.board import OPEN_FOR
from shared.models.reader.choices import ReaderProfile
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates, Flags, Floats, Places
from shared.models.recommend.methods import Method
from shared.models.recommend.neighbours import predicted_attention
from shared.models.recommend.signals import Signals, signals
from shared.models.recommend.trends import TRENDING, Trends

# The two-stage filter's threshold, for which its paper gives no value: about one shared word.
LEAST_COSINE = 0.01


def unread(catalogue: Candidates, taste: ReaderProfile, now: int, window: int | None) -> Flags:
    """The articles on which the reader has not acted: of the window that ends now, or all."""
    done = (article for article, reading in taste.state.readings.items() if reading.marks)
    if window is None:
        return ~catalogue.among(done)
    in_window = (catalogue.arrived_at <= now) & (catalogue.listed_at >= now - window)
    return in_window & ~catalogue.among(done)


@dataclass(frozen=True)
class Ranking:
    crowd: Trends
    blend: Blend
    taste: ReaderProfile
    candidates: Flags
    now: int
    window: int = OPEN_FOR

    @cached_property
    def signals(self) -> Signals:
        return signals(self.crowd, self.taste, self.candidates, self.now)

    @cached_property
    def attention(self) -> Floats:
        return predicted_attention(self.crowd, self.taste)

    def is_hot(self, method: Method) -> bool:
        """Whether `hot` stands in, as the method has nothing to go by."""
        return self.taste.is_new and method in (Method.BLEND, Method.TWO_STAGE, Method.CONCEPTS)

    def order(self, method: Method) -> Places:
        """Places in the catalogue, the best first. Ties keep the catalogue's order."""
        places = np.flatnonzero(self._admitted(method))
        # The blend has learned nothing about older articles, which only fill a short list.
        is_old = self.crowd.catalogue.listed_at[places] < self.now - self.window
        return places[np.lexsort((-self._scores(method, places), is_old))]

    def _admitted(self, method: Method) -> Flags:
        admitted, catalogue = self.candidates, self.crowd.catalogue
        if method is Method.TWO_STAGE:
            if topics := self.taste.choices.topics:
                admitted = admitted & catalogue.on_topics(topics)
            if any(weight > 0 for weight in self.taste.terms.values()):
                admitted = admitted & (catalogue.cosines(self.taste.terms) >= LEAST_COSINE)
        return admitted

    def _scores(self, method: Method, places: Places) -> Floats:
        match method:
            case Method.BLEND:
                return self.blend.scores(self.signals, places)
            case Method.ATTENTION:
                return self.attention[places]
            case Method.TWO_STAGE:
                return self.crowd.catalogue.cosines(self.taste.terms)[places]
            case Method.CONCEPTS:
                return self.crowd.catalogue.cosines(self.taste.concept_terms)[places]
            case Method.TRENDING:
                return self.crowd.trends(self.now)[TRENDING][places]
