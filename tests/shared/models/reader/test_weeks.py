import pytest

from shared.core.times import HOUR, MINUTE
from shared.models.reader.events import Mark
from shared.models.reader.state import ReaderState, Reading
from shared.models.reader.weeks import WEEK, learn_weeks

TEXTS = {
    f"{word} {n}": (f"The {word} again", f"A {word} was seen, and the {word} was large.")
    for n in range(6)
    for word in ("comet", "tariff")
}


@pytest.mark.parametrize("mark", [Mark.DISLIKED, Mark.HIDDEN])
def test_a_subject_that_was_read_and_rejected_is_no_lasting_interest(mark):
    readings = {
        name: Reading(
            at * HOUR,
            seconds=3 * MINUTE,
            marks=frozenset({mark if "tariff" in name else Mark.OPENED}),
        )
        for at, name in enumerate(TEXTS)
    }
    state = ReaderState(readings=readings, studied=set(readings))
    learn_weeks(state, lambda ids: {name: TEXTS[name] for name in ids}, until=2 * WEEK)
    labels = {concept.label for concept in state.concepts.concepts}
    assert "comet" in labels
    assert "tariff" not in labels
