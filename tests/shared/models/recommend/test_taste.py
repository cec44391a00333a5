from shared.core.records import Article
from shared.core.times import DAY
from shared.models.kernel import SEEN_WEIGHT, SKIPPED_WEIGHT
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Event, Kind
from shared.models.reader.state import ReaderState
from shared.models.recommend.taste import MAX_PASSED_OVER, Examples


def test_skipped_articles_weigh_more_and_are_kept_before_those_that_were_only_seen():
    later = [f"later {number}" for number in range(MAX_PASSED_OVER)]
    events = [Event(name, Kind.SEEN, DAY) for name in ("skipped", "liked", *later)]
    state, liked = ReaderState(), Article("liked", "Comet", "sky", 0)
    state.apply_events([*events, Event("liked", Kind.LIKE, DAY)], {"liked": liked}, {}, DAY)

    weights = dict(Examples.of(ReaderProfile("ada", state), [], 2 * DAY).passed_over)
    assert weights == {"skipped": SKIPPED_WEIGHT} | dict.fromkeys(later[1:], SEEN_WEIGHT)
