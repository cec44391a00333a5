"""A day's visits, replayed as they happened, become the blend's cases."""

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
from shared.models.recommend.ranking import Ranking, unread
from shared.models.recommend.trends import InteractionArrays, Trends

# So that the keenest readers do not decide everyone's blend.
_CASES_OF_A_READER = 3
# Bounds the daily job: a case takes up to 30 ms.
_READERS_A_DAY = 600


@dataclass
class Review:
    candidates: Candidates
    interactions: InteractionArrays
    blend: Blend
    casebook: ReplayBuffer
    window: int = OPEN_FOR

    def replay(
        self, reader_profile: ReaderProfile, batches: Sequence[Batch], *, learns: bool
    ) -> None:
        """Brings the reader's trail up to date, noting cases on the way if it learns."""
        cases = _CASES_OF_A_READER if learns else 0
        for visit in _visits(batches):
            # A Taste caches what it works out from its trail, so each visit needs a new one.
            if cases and not (before := replace(reader_profile)).is_new:
                cases -= self._note_case(before, visit)
            for batch in visit:
                reader_profile.state.replay(batch)

    def draws(self, reader: str, now: int) -> bool:
        """Whether the blend learns from this reader today: from all, unless there are many."""
        lot = int(stable_id(reader, str(now // DAY)), 16)
        return lot % max(self._active_readers, 1) < _READERS_A_DAY

    @cached_property
    def _active_readers(self) -> int:
        opens = self.interactions.rows[Mark.OPENED]
        return len(np.unique(opens.reader[opens.counted > self.interactions.counted_at - DAY]))

    def train(self, now: int) -> None:
        """Ends the day."""
        self.blend = self.blend.trained(self.casebook, seed=now // DAY)
        self.casebook = replace(self.casebook, unlearned=0)

    def _note_case(self, reader_profile: ReaderProfile, visit: Sequence[Batch]) -> bool:
        actions = [action for batch in visit for action in batch.actions]
        verdicts: dict[str, float] = {}
        for action in actions:
            article = action.event.article
            verdicts[article] = verdicts.get(article, 0) + action_weight(action.changes)
        read = self.candidates.among(article for article, weight in verdicts.items() if weight > 0)
        # The list was asked for before the first thing that was done with it.
        began = min([visit[0].received, *(action.event.time for action in actions)]) - 1
        eligible = unread(self.candidates, reader_profile, began, self.window)
        is_on_record = self.interactions.begins_at <= began
        if not (is_on_record and (read & eligible).any()) or read[eligible].all():
            return False
        trends = Trends(self.candidates, self.interactions, began - began % MINUTE, only=eligible)
        found = Ranking(trends, self.blend, reader_profile, eligible, began).signals
        case = self.blend.case(found, np.flatnonzero(eligible), read[eligible], seed=began)
        self.casebook = self.casebook.with_cases(list(found), [case])
        return True


def _visits(batches: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    start = 0
    for end in range(1, len(batches) + 1):
        if end == len(batches) or batches[end].received - batches[end - 1].received >= VISIT_GAP:
            yield batches[start:end]
            start = end
