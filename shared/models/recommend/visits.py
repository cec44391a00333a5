"""Trains the blend: replays each visit of the day as it happened, to make a training example."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shared.core.records import stable_id
from shared.core.times import DAY, MINUTE
from shared.models.lists.board import OPEN_FOR
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Batch, Mark
from shared.models.reader.state import VISIT_GAP
from shared.models.reader.term_profile import action_weight
from shared.models.recommend.blend import Blend, ReplayBuffer
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.ranking import Ranking
from shared.models.recommend.taste import Analyses
from shared.models.recommend.trends import InteractionArrays, Trends

# A daily limit, so that the most active readers do not dominate everyone's blend.
_EXAMPLES_PER_READER = 3
# Bounds the daily job: an example takes up to 30 ms.
_READERS_PER_DAY = 600


@dataclass
class BlendTrainer:
    candidates: Candidates
    interactions: InteractionArrays
    blend: Blend
    buffer: ReplayBuffer
    analyses: Analyses
    window: int = OPEN_FOR
    collects: bool = True  # False only updates the readers' states

    def replay(self, reader_profile: ReaderProfile, batches: Sequence[Batch], now: int) -> None:
        """Applies the batches to the reader's state, and collects training examples on the way."""
        examples = _EXAMPLES_PER_READER if self._learns_from(reader_profile.reader, now) else 0
        for visit in _visits(batches):
            # A ReaderProfile caches what it derives from the state, so each visit needs a copy.
            if examples and not (before := replace(reader_profile)).is_new:
                examples -= self._add_example(before, visit)
            for batch in visit:
                reader_profile.state.replay(batch)

    def _learns_from(self, reader: str, now: int) -> bool:
        """Whether the blend learns from this reader today. A large community is sampled."""
        draw = int(stable_id(reader, str(now // DAY)), 16)
        return self.collects and draw % max(self._active_readers, 1) < _READERS_PER_DAY

    @cached_property
    def _active_readers(self) -> int:
        opens = self.interactions.rows[Mark.OPENED]
        return len(np.unique(opens.reader[opens.counted > self.interactions.counted_at - DAY]))

    def train(self, now: int) -> None:
        self.blend = self.blend.trained(self.buffer, seed=now // DAY)
        self.buffer = replace(self.buffer, unlearned=0)

    def _add_example(self, reader_profile: ReaderProfile, visit: Sequence[Batch]) -> bool:
        actions = [action for batch in visit if not batch.is_import for action in batch.actions]
        labels: defaultdict[str, float] = defaultdict(float)
        for action in actions:
            labels[action.event.article] += action_weight(action.changes)
        read = self.candidates.among(article for article, weight in labels.items() if weight > 0)
        # Assume that the list was requested just before the visit's first event.
        began = min([visit[0].received, *(action.event.time for action in actions)]) - 1
        if not read.any() or began < self.interactions.begins_at:
            return False
        trends = Trends(self.candidates, self.interactions, began - began % MINUTE, self.window)
        ranking = Ranking(
            trends, self.blend, reader_profile, self.analyses, began, window=self.window
        )
        places = np.flatnonzero(ranking.current)
        if not read[places].any() or read[places].all():
            return False
        signals = ranking.signals
        example = self.blend.example(signals, places, read[places], seed=began)
        self.buffer = self.buffer.with_examples(list(signals), [example])
        return True


def _visits(batches: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    start = 0
    for end in range(1, len(batches) + 1):
        if end == len(batches) or batches[end].received - batches[end - 1].received >= VISIT_GAP:
            yield batches[start:end]
            start = end
