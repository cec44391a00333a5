import pytest

from functions.adapt.job import adapt
from functions.adapt.versions import roll_back
from functions.score.job import score
from shared.core.errors import NotFoundError
from shared.core.times import DAY
from shared.services.lists import Lists
from tests.support.command import Command
from tests.support.samples import about, publish


def profiles(run):
    return dict(run.store.profiles.serving(run.settings.ranker))


@pytest.fixture
def days(run, clock):
    """The profiles after each of ten days."""
    states = []
    for day in range(10):
        liked, _ = publish(
            run.store, [about("space", day, clock(), category="sky"), about("baking", day, clock())]
        )
        score(run)
        run.store.votes.cast("a", liked, 1, clock())
        clock.advance(DAY)
        adapt(run)
        states.append(profiles(run))
    run.store.heads.sweep(clock() + DAY)
    return states


def test_each_rollback_goes_a_day_further_back_for_a_week(run, days):
    for state in days[-2:-9:-1]:
        roll_back(run, None, None)
        assert profiles(run) == state
    with pytest.raises(NotFoundError):
        roll_back(run, None, None)


def test_one_category_can_go_back_alone(run, days):
    roll_back(run, None, "category:sky")
    assert profiles(run) == days[-1] | {"category:sky": days[-2]["category:sky"]} != days[-1]


def test_the_command_rolls_back_and_rescores(run, days, settings):
    newsvane = Command(settings.data_dir)
    score(run)
    before = Lists(run.store).current().by_id
    oldest = newsvane("profiles", "versions").stdout.split()[-4]

    newsvane("profiles", "rollback", "--to", oldest)

    assert profiles(run) == days[2]
    assert Lists(run.store).current().by_id != before
    assert "Liked" in newsvane("profiles", "show").stdout
