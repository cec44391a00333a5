"""What Nootropia has learned of one category, or of all: a network, and a scale for its scores."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shared.models.archive import from_array, pack, to_array, unpack
from shared.models.features.features import Features, read_features
from shared.models.popularity.display import spellings_of, strongest
from shared.models.popularity.interface import Interests
from shared.models.popularity.nootropia.network import Change, Network
from shared.models.popularity.percentiles import WinRate, to_percentiles
from shared.models.sparse import Floats

VERSION = 1

UNINFORMED_PERCENTILE = 50.0

# Recent articles that set the percentile scale: enough to place a median within two points.
RECENT_ARTICLES = 500

# A term's trend is its share of the total weight, minus a moving average over this many days.
_TREND_DAYS = 7
_TREND_TERMS = 500

_RECENT = np.dtype([("votes", "<f8"), ("score", "<f8")])


class JudgedArticle(NamedTuple):
    """An article whose votes are being learned for the first time."""

    features: Features
    votes: float
    win_rate: WinRate


class Profile:
    def __init__(self) -> None:
        self.network = Network()
        self.liked_articles = 0
        self._win_rate = WinRate()
        self._recent = np.zeros(0, _RECENT)
        self._recent_features: list[bytes] = []
        self._liked_titles: list[tuple[str, str]] = []
        self._usual_shares: dict[str, float] = {}

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "profile", version=VERSION)
        profile = cls()
        profile.network = Network.from_arrays(arrays)
        profile.liked_articles = int(arrays["liked_articles"])
        profile._win_rate = WinRate(*arrays["standing"].tolist())
        profile._recent = arrays["recent"]
        profile._recent_features = from_array(arrays["recent_features"])
        profile._liked_titles = from_array(arrays["liked_titles"])
        profile._usual_shares = dict(from_array(arrays["usual_shares"]))
        return profile

    def to_bytes(self) -> bytes:
        arrays = {
            **self.network.to_arrays(),
            "liked_articles": np.array(self.liked_articles),
            "standing": np.array(self._win_rate),
            "recent": self._recent,
            "recent_features": to_array(self._recent_features),
            "liked_titles": to_array(self._liked_titles),
            "usual_shares": to_array(self._usual_shares.items()),
        }
        return pack(arrays, version=VERSION)

    @property
    def recent_votes(self) -> Floats:
        return self._recent["votes"]

    def predict(self, articles: Sequence[Features]) -> Floats:
        if not self.network:
            return np.full(len(articles), UNINFORMED_PERCENTILE)
        usual_scores = self._recent["score"][~np.isnan(self._recent["score"])]
        mean_weight = self.network.total_weight() / len(self.network)
        scores = self.network.score(articles)
        return to_percentiles(scores, usual_scores, self._win_rate, unit=mean_weight)

    def interests(self) -> Interests:
        """Weights are percentages of the network's total. A network holds no dislikes."""
        spellings, shares = spellings_of(self._liked_titles), self._shares()
        terms = {spelling: term for term, spelling in spellings.items()}
        liked = strongest({label: shares.get(term, 0) for label, term in terms.items()}, 1)
        trends = {
            label: shares.get(term, 0) - self._usual_shares.get(term, 0)
            for label, term in terms.items()
        }
        links = self.network.links_among([terms[interest.label] for interest in liked])
        labelled = [(spellings[first], spellings[second], link) for first, second, link in links]
        return Interests(liked, [], strongest(trends, 1), strongest(trends, -1), labelled)

    def learn(
        self, changes: Sequence[Change], judged: Sequence[JudgedArticle], liked: Sequence[Features]
    ) -> None:
        self._liked_titles += [(article.title, article.language) for article in liked]
        del self._liked_titles[:-RECENT_ARTICLES]
        self._win_rate = self._win_rate.followed_by([article.win_rate for article in judged])
        self.liked_articles += sum(
            (change.feedback > 0) - (change.learned > 0) for change in changes
        )
        self._remember(judged[-RECENT_ARTICLES:])
        if changes:
            weight_before = self.network.total_weight()
            self._update_usual_shares()
            self.network.adapt(changes)
            self._rescore_recent(weight_before)

    def _shares(self) -> dict[str, float]:
        heaviest = Counter(self.network.weights()).most_common(_TREND_TERMS)
        total = self.network.total_weight()
        return {term: 100 * weight / total for term, weight in heaviest}

    def _update_usual_shares(self) -> None:
        shares = self._shares()
        usual = self._usual_shares or shares
        means = Counter(
            {
                term: (shares.get(term, 0) + (_TREND_DAYS - 1) * usual.get(term, 0)) / _TREND_DAYS
                for term in usual | shares
            }
        )
        self._usual_shares = dict(means.most_common(_TREND_TERMS))

    def _rescore_recent(self, weight_before: float) -> None:
        """Updates the recent scores that form the percentile scale, after the network has changed.

        Liked articles were trained on and would score too high, so their old scores are rescaled.
        """
        scores = self._recent["score"]
        scores *= self.network.total_weight() / weight_before if weight_before else np.nan
        not_liked = np.flatnonzero(self._recent["votes"] <= 0)
        articles = [read_features(self._recent_features[index]) for index in not_liked]
        scores[not_liked] = self.network.score(articles)

    def _remember(self, judged: Sequence[JudgedArticle]) -> None:
        new = np.zeros(len(judged), _RECENT)
        new["votes"] = [article.votes for article in judged]
        new["score"] = self.network.score([article.features for article in judged])
        self._recent = np.concatenate([self._recent, new])[-RECENT_ARTICLES:]
        self._recent_features += [article.features.to_bytes() for article in judged]
        del self._recent_features[:-RECENT_ARTICLES]
