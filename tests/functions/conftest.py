import pytest

from functions.score.job import score
from tests.support.samples import about, publish


@pytest.fixture
def voted_day(run):
    """Ten articles on each subject, scored, with three upvotes on each about space."""
    now = run.clock()
    space = publish(run.store, (about("space", n, now, category="sky") for n in range(10)))
    baking = publish(run.store, (about("baking", n, now) for n in range(10)))
    score(run)
    for card in space:
        for reader in ("a", "b", "c"):
            run.store.votes.cast(reader, card, 1, now)
    return space, baking
