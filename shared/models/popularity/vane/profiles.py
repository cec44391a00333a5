"""Vane's learned state: a profile shared by all categories, and a correction for each."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from shared.models.archive import Arrays, from_array, pack, to_array, unpack
from shared.models.features.embedding import DIMENSIONS
from shared.models.features.features import Features
from shared.models.popularity.vane import signals
from shared.models.popularity.vane.blend import Blend
from shared.models.popularity.vane.hashed_features import Kind
from shared.models.popularity.vane.labels import Labeller, Labels
from shared.models.popularity.vane.mixture import Mixture
from shared.models.popularity.vane.neighbours import Neighbours
from shared.models.popularity.vane.recent_votes import RecentVotes
from shared.models.popularity.vane.table import Table

VERSION = 2

# Recent titles kept per group (notable articles, the rest), to map hashed features back to words.
_TITLES = 400


class LabelledTitle(NamedTuple):
    title: str
    language: str
    target: float = 0.0
    weight: float = 0.0


class Profile:
    """One category's profile, which learns a correction to the shared profile."""

    TABLE_BITS = 16
    # The prior variance of popularity that each kind of feature explains. docs/methods/ranking.md
    # says what data these, and vane's other constants, were tuned on.
    VARIANCES: ClassVar = {
        Kind.TITLE_TERM: 0.08,
        Kind.TEXT_TERM: 0.04,
        Kind.WORD: 0.03,
        Kind.SHAPE: 0.02,
        Kind.SOURCE: 0.04,
        Kind.BASE: 0.03,
    }
    PRIOR_STRENGTH = 250

    def __init__(self) -> None:
        self.table = Table(self.TABLE_BITS, self.VARIANCES)
        self.blend = Blend(signals.COUNT, self.PRIOR_STRENGTH)
        self._epoch = 0
        self._titles: list[list[LabelledTitle]] = [[], []]

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        profile = cls()
        profile._restore(unpack(stored, "profile", version=VERSION))
        return profile

    def to_bytes(self) -> bytes:
        return pack(self._to_arrays(), version=VERSION)

    @property
    def titles(self) -> list[LabelledTitle]:
        return [title for kept in self._titles for title in kept]

    def begin_day(self, epoch: int) -> None:
        self.table.today += 1
        if epoch != self._epoch:
            self._epoch = epoch
            self.table.reset_confidence()
            self.blend.reset_confidence()

    def keep_titles(self, articles: Sequence[Features], labels: Labels) -> None:
        """Stores the titles, liked or high-weight ones apart so that the rest cannot evict them."""
        is_notable = (labels.targets > 0) & (labels.weights >= 1) | (labels.weights > 1)
        relabelled = {article.title for article in articles}
        self._titles = [
            [old for old in kept if old.title not in relabelled] for kept in self._titles
        ]
        rows = is_notable.tolist(), labels.targets.tolist(), labels.weights.tolist()
        for article, notable, *label in zip(articles, *rows, strict=True):
            self._titles[notable].append(LabelledTitle(article.title, article.language, *label))
        for kept in self._titles:
            del kept[:-_TITLES]

    def _restore(self, arrays: Arrays) -> None:
        self.table.restore(arrays)
        self.blend.restore(arrays)
        self._epoch = int(arrays["era"])
        self._titles = [
            [LabelledTitle(*row) for row in kept] for kept in from_array(arrays["titles"])
        ]

    def _to_arrays(self) -> Arrays:
        return {
            **self.table.to_arrays(),
            **self.blend.to_arrays(),
            "era": np.array(self._epoch),
            "titles": to_array(self._titles),
        }


class SharedProfile(Profile):
    TABLE_BITS = 20
    VARIANCES: ClassVar = {
        Kind.TITLE_TERM: 0.035,
        Kind.TEXT_TERM: 0.04,
        Kind.WORD: 0.02,
        Kind.FRAGMENT: 0.035,
        Kind.PHRASE: 0.04,
        Kind.LINK: 0.02,
        Kind.EDGE: 0.02,
        Kind.SHAPE: 0.06,
        Kind.WHOLE: 0.04,
        Kind.SOURCE: 0.1,
        Kind.HOST: 0.04,
        Kind.PATH: 0.05,
        Kind.TIME: 0.005,
        Kind.CATEGORY: 0.1,
        Kind.BASE: 0.05,
    }
    PRIOR_STRENGTH = 120
    EMBEDDING_PRIOR_STRENGTH = 10

    def __init__(self) -> None:
        super().__init__()
        self.labeller = Labeller()
        self.neighbours = Neighbours()
        # Ridge regressions from the embedding to the target, and to the table's error.
        self.by_embedding = [
            Blend(DIMENSIONS, self.EMBEDDING_PRIOR_STRENGTH, f"embedding_{outcome}")
            for outcome in ("target", "error")
        ]
        self.recent_votes = RecentVotes()
        self.mixture = Mixture()

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        self.labeller = Labeller.from_arrays(arrays)
        self.neighbours = Neighbours.from_arrays(arrays)
        self.recent_votes = RecentVotes.from_arrays(arrays)
        self.mixture.restore(arrays)
        for ridge in self.by_embedding:
            ridge.restore(arrays)

    def _to_arrays(self) -> Arrays:
        arrays = dict(super()._to_arrays())
        for part in (self.labeller, self.neighbours, self.recent_votes, self.mixture):
            arrays |= part.to_arrays()
        for ridge in self.by_embedding:
            arrays |= ridge.to_arrays()
        return arrays
