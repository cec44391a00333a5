"""The nightly review of one reader. It loads no numpy for a reader who has been away."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Batch
from shared.models.reader.weeks import WEEK, Texts, learn_weeks

if TYPE_CHECKING:
    from shared.models.recommend.visits import BlendTrainer


def review(
    reader_profile: ReaderProfile,
    tail: Sequence[Batch],
    trainer: Callable[[], "BlendTrainer"],
    texts: Texts,
    now: int,
    *,
    force: bool = False,
) -> bool:
    """Brings the reader's state up to date with their new events. Returns whether it changed."""
    if tail:
        trainer().replay(reader_profile, tail, now)
    weeks = learn_weeks(reader_profile.state, texts, now + WEEK if force else now)
    if tail or weeks:
        reader_profile.state.decay_and_trim(now)
    return bool(tail or weeks)
