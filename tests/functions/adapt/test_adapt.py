from dataclasses import replace

from functions.adapt.job import adapt, rebuild
from functions.score.job import score
from newsvane.runner import run_jobs
from shared.core.times import DAY, HOUR, next_midnight
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.storage.jobs.pending import Work
from shared.storage.store import open_embedded
from tests.support.faults import copy_of
from tests.support.samples import about, publish


def profiles(run):
    return dict(run.store.profiles.serving(run.settings.ranker))


def predicted(run, cards):
    return [listing.predicted for listing in Lists(run.store).listings(card.id for card in cards)]


def fresh(run, subject):
    cards = publish(run.store, (about(subject, n, run.clock()) for n in range(100, 105)))
    score(run)
    return predicted(run, cards)


def test_votes_are_learned_after_a_day_and_only_once(run, clock, voted_day):
    clock.advance(DAY - 1)
    assert adapt(run) == {}
    clock.advance(1)
    assert adapt(run) == {"articles learned": 20}
    assert adapt(run) == {}
    assert list(run.store.pending.entries(Work.LEARN)) == []


def test_later_articles_like_the_upvoted_ones_score_higher(run, voted_day):
    adapt(replace(run, force=True))
    assert min(fresh(run, "space")) > max(fresh(run, "baking"))


def test_the_board_is_rescored_when_the_profiles_change(run, voted_day):
    space, baking = voted_day
    adapt(replace(run, force=True))

    assert score(run)["articles rescored"] == len(baking)  # the voted ones keep their scores
    assert min(predicted(run, space)) > max(predicted(run, baking))
    assert score(run) == {}


def test_a_late_vote_is_a_correction_and_one_taken_back_is_nothing(run, clock, voted_day):
    _, baking = voted_day
    clock.advance(DAY)
    adapt(run)
    before = profiles(run)

    run.store.votes.cast("a", baking[0], 1, clock())
    run.store.votes.cast("a", baking[0], 0, clock())
    assert adapt(run) == {}
    assert profiles(run) == before

    run.store.votes.cast("a", baking[0], 1, clock())
    assert adapt(run) == {"articles corrected": 1}
    assert profiles(run) != before


def test_a_rebuild_gives_the_profiles_of_todays_votes(run, clock, voted_day, tmp_path):
    space, _ = voted_day
    clock.advance(DAY)
    on_time = copy_of(run, tmp_path / "on time")
    adapt(run)
    for home in (run, on_time):
        home.store.votes.cast("a", space[0], -1, clock())
        adapt(home)
    assert profiles(run) != profiles(on_time)

    rebuild(run)

    assert profiles(run) == profiles(on_time)


def test_a_change_of_ranker_relearns_while_the_old_profiles_serve(run, clock, voted_day):
    clock.advance(DAY)
    adapt(run)
    before = profiles(run)
    changed = replace(run, settings=run.settings.model_copy(update={"ranker": "nootropia-simple"}))

    adapt(replace(changed, deadline=0))
    assert profiles(changed) == before

    adapt(changed)
    assert changed.store.profiles.serving("nootropia-simple").ranker == "nootropia-simple"
    assert min(fresh(changed, "space")) > max(fresh(changed, "baking"))


def test_an_imported_history_is_learned_as_if_it_had_happened_live(
    run, clock, tmp_path, monkeypatch
):
    monkeypatch.setattr("functions.score.job._BATCH", 50)
    start = clock() - 30 * DAY

    def history(number, now):
        subject, votes = [("space", 9), ("baking", 1)][number % 2]
        return about(subject, number, now, published=start + number * 2 * HOUR, votes=votes)

    publish(run.store, (history(number, clock()) for number in range(250)))
    run_jobs(run)

    live = Run(open_embedded(tmp_path / "live"), run.settings, clock)
    today = clock()
    for number in range(250):
        clock.now = start + number * 2 * HOUR
        if clock() == next_midnight(clock()):
            adapt(live)
        publish(live.store, [history(number, today)])
        score(live)
    clock.now = today
    adapt(live)

    assert profiles(run) == profiles(live) != {}


def test_a_rebuild_leaves_out_the_days_that_retention_has_thinned(run, clock, voted_day):
    clock.advance(31 * DAY)
    publish(run.store, [about("space", 99, clock())])
    score(run)
    thinned = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))

    assert rebuild(thinned)["articles queued"] == 1
