"""Loads what the day's visits are replayed against."""

from shared.models.recommend.blend import Blend, ReplayBuffer
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.trends import InteractionArrays
from shared.models.recommend.visits import Review
from shared.storage.jobs.heads import Head
from shared.storage.snapshots.interactions import ACTIVITY, BLEND, CASEBOOK, COUNTING
from shared.storage.store import Store


def open_review(store: Store, head: Head) -> Review:
    blend, casebook = head.blobs.get(BLEND), head.blobs.get(CASEBOOK)
    return Review(
        Candidates(store.boards.load(store.boards.name()).listings),
        InteractionArrays(store.interactions.load(store.heads.read(COUNTING).blobs.get(ACTIVITY))),
        Blend.from_bytes(store.blobs.get(blend)) if blend else Blend(),
        ReplayBuffer.from_bytes(store.blobs.get(casebook)) if casebook else ReplayBuffer(),
    )
