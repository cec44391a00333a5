"""Ranks the candidates for one reader, by any of the methods."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from shared.core.records import Listing
from shared.models.lists.board import OPEN_FOR
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Mark
from shared.models.reader.mutes import Mutes
from shared.models.recommend.blend import Blend
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.methods import Method
from shared.models.recommend.neighbours import predicted_attention
from shared.models.recommend.signals import Signals, signals, taste_signals
from shared.models.recommend.taste import Analyses, Examples, Taste, fitted
from shared.models.recommend.trends import TRENDING, Trends
from shared.models.recommend.variety import varied
from shared.models.sparse import Flags, Floats, Indexes

# The two-stage filter's threshold: about one shared word. Fei et al. give no value.
MIN_COSINE = 0.01
# The taste scores this many candidates, the best by the other signals. It bounds a request.
SHORTLIST = 600
# The best this many are reordered for variety: three pages.
_VARIED = 60
_NEED_HISTORY = (Method.BLEND, Method.TWO_STAGE, Method.CONCEPTS)


@dataclass(frozen=True)
class Ranking:
    trends: Trends
    blend: Blend
    reader_profile: ReaderProfile
    analyses: Analyses
    now: int
    category: str | None = None  # a category's key, to list only its articles
    window: int = OPEN_FOR
    # Ids from the reader's lasting marks and the list's filter: the state remembers only so many.
    ruled_out: Collection[str] = ()
    hidden: Collection[str] = ()

    @property
    def candidates(self) -> Candidates:
        return self.trends.candidates

    @cached_property
    def eligible(self) -> Flags:
        """The candidates that may be listed: those on which the reader has not acted."""
        done = self.candidates.among([*self.reader_profile.state.marked(), *self.ruled_out])
        eligible = self.trends.covered & ~done & (self.candidates.arrived_at <= self.now)
        if self.category:
            eligible &= self.candidates.categories.look_up({self.category: 1}) > 0
        return eligible

    @cached_property
    def current(self) -> Flags:
        """The eligible candidates within the window. The blend is trained on these alone."""
        return self.eligible & (self.candidates.listed_at >= self.now - self.window)

    @cached_property
    def taste(self) -> Taste:
        return fitted(self._examples, self.analyses)

    @cached_property
    def signals(self) -> Signals:
        # On a site that has been quiet for the whole window, older articles compete instead.
        rivals = self.current if self.current.any() else self.eligible
        others = signals(self.trends, self.reader_profile, rivals, self.now)
        shortlist = np.flatnonzero(self.eligible)
        if len(shortlist) > SHORTLIST:
            shortlist = self._best_first(shortlist, Blend().scores(others, shortlist))[:SHORTLIST]
        ids = self.candidates.ids[shortlist].tolist()
        self.analyses([*self._examples.articles, *ids])  # so that all are fetched in one round
        scores = np.full(len(self.candidates), np.nan)
        scores[shortlist] = self.taste.scores(ids)
        usual = np.append(scores[rivals & ~np.isnan(scores)], self.taste.usual_scores)
        return others | taste_signals(self.trends, scores, usual)

    @cached_property
    def attention(self) -> Floats:
        return predicted_attention(self.trends, self.reader_profile)

    def is_hot(self, method: Method) -> bool:
        """Whether to fall back to `hot`, because the method knows nothing of this reader yet."""
        return self.reader_profile.is_new and method in _NEED_HISTORY

    def listings(self, method: Method, mutes: Mutes) -> Iterator[Listing]:
        """Yields the list: the best article of each story, without hidden stories and mutes."""
        listings = self.candidates.listings
        hidden = [*self.reader_profile.state.marked(Mark.HIDDEN), *self.hidden]
        stories = self.candidates.stories_of(hidden)

        def first_of_story(place: int) -> bool:
            listing = listings[place]
            if listing.story in stories or mutes.matches(listing.article):
                return False
            stories.add(listing.story)
            return True

        places = np.flatnonzero(self._filtered(method))
        scores = np.zeros(len(self.candidates))
        scores[places] = self._scores(method, places)
        ranked = filter(first_of_story, self._best_first(places, scores[places]).tolist())
        final = self._with_variety(ranked, scores) if method is Method.BLEND else ranked
        return (listings[place] for place in final)

    @cached_property
    def _examples(self) -> Examples:
        sample = self.candidates.sample
        arrived = sample[self.candidates.arrived_at[sample] <= self.now]
        return Examples.of(self.reader_profile, self.candidates.ids[arrived], self.now)

    def _best_first(self, places: Indexes, scores: Floats) -> Indexes:
        """Articles older than the window come last. Ties keep the candidates' order."""
        return places[np.lexsort((-scores, ~self.current[places]))]

    def _with_variety(self, ranked: Iterator[int], scores: Floats) -> Iterator[int]:
        best = {self.candidates.ids[place]: place for place in islice(ranked, _VARIED)}
        found = self.analyses(id_ for id_, place in best.items() if self.current[place])
        places = [best[id_] for id_ in found]
        yield from (places[index] for index in varied(list(found.values()), scores[places]))
        yield from (place for id_, place in best.items() if id_ not in found)
        yield from ranked

    def _filtered(self, method: Method) -> Flags:
        passed = self.eligible
        if method is Method.TWO_STAGE:
            if categories := self.reader_profile.choices.topics:
                passed = passed & self.candidates.on_topic(categories)
            terms = self.reader_profile.terms
            if any(weight > 0 for weight in terms.values()):
                passed = passed & (self.candidates.cosines(terms) >= MIN_COSINE)
        return passed

    def _scores(self, method: Method, places: Indexes) -> Floats:
        match method:
            case Method.BLEND:
                return self.blend.scores(self.signals, places)
            case Method.ATTENTION:
                return self.attention[places]
            case Method.TWO_STAGE:
                return self.candidates.cosines(self.reader_profile.terms)[places]
            case Method.CONCEPTS:
                return self.candidates.cosines(self.reader_profile.concept_terms)[places]
            case Method.TRENDING:
                return self.trends.decayed_counts(self.now)[TRENDING][places]
