from contextlib import suppress
from dataclasses import replace
from itertools import count
from unittest.mock import ANY

import pytest

from functions.adapt.job import adapt
from functions.aggregate.job import dispatch
from functions.api.http.calls import Site
from functions.score.job import score
from functions.search.job import index
from newsvane.backup import archive
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from shared.core.errors import AlreadyExistsError, StorageError
from shared.core.times import DAY
from shared.runtime.jobs import perform
from shared.storage.backends.protocols import Delete
from shared.storage.jobs.pending import Work
from shared.storage.jobs.restores import ClosedError, Restores
from shared.storage.store import open_embedded
from tests.support.command import Command
from tests.support.contents import contents
from tests.support.faults import Killed, die, interrupted
from tests.support.http import serving
from tests.support.samples import article, publish

PATHS = [
    *(f"/articles?sort={sort}" for sort in ("hot", "predicted", "top", "new")),
    "/search?q=comet+oven",
    "/me/for-you",
    "/me/bookmarks",
    "/me/export",
]


def as_seen(run, token):
    with serving(Site(run.store, run.settings, run.clock)) as stranger:
        return [stranger.with_token(token).get(path) for path in PATHS]


def tick(run):
    for job in (dispatch, score, index, adapt):
        perform(job.__name__, job, run)


def test_a_community_moves_to_either_home_and_back(run, token, any_store, target, file, tmp_path):
    there = target if any_store is run.store else replace(run, store=any_store)
    back = replace(run, store=open_embedded(tmp_path / "back"))
    seen = as_seen(run, token)
    assert all(page["items"] for page in seen[:-1])

    for source, destination in ((run, there), (there, back)):
        assert back_up(source, file) == restore_from(destination, file)
        assert contents(destination.store) == contents(run.store)
        assert as_seen(destination, token) == seen
    assert back.store.passwords.matches(back.store.readers.named("ann").id, "correct horse")


def test_what_only_waits_for_the_sweep_stays_out(run, token, target, file):
    back_up(run, file)
    restore_from(target, file)
    named = {name for name in contents(run.store) if isinstance(name, str)}
    assert set(target.store.blobs.names()) == named < set(run.store.blobs.names())
    assert not list(target.store.pending.entries(Work.SWEEP))


def test_a_store_with_data_is_refused_unless_it_is_to_be_replaced(run, token, file):
    back_up(run, file)
    saved, seen = contents(run.store), as_seen(run, token)
    publish(run.store, [article("Comet since the backup", run.clock())])
    tick(run)
    later = contents(run.store)

    with pytest.raises(AlreadyExistsError, match="--replace"):
        restore_from(run, file)
    assert contents(run.store) == later

    restore_from(run, file, replace=True)
    assert as_seen(run, token) == seen
    # The blobs that came back had been listed for the sweep.
    run.store.heads.sweep(run.clock() + DAY)
    assert contents(run.store) == saved


def test_a_new_stack_counts_as_empty_and_may_tick_throughout(run, token, target, file):
    back_up(run, file)
    target.store.invitations.add(run.clock(), admin=True, founding=True)
    tick(target)

    ticking = interrupted(target.store, at_write=ANY, interruption=lambda: tick(target))
    restore_from(replace(target, store=ticking), file)

    for site in (run, run, target, target):
        tick(site)
    assert as_seen(target, token) == as_seen(run, token)
    assert not target.store.invitations.waiting(run.clock())


@pytest.mark.parametrize("replacing", [False, True])
def test_a_killed_restore_can_be_run_again(run, token, file, tmp_path, monkeypatch, replacing):
    monkeypatch.setattr(archive, "_LIVE_FRAME_ITEMS", 6)
    back_up(run, file)
    for at_write in count(1):
        copy = replace(run, store=open_embedded(tmp_path / str(at_write)))
        publish(copy.store, [article("In the way", 0)] if replacing else [])
        with suppress(Killed):
            dying = replace(copy, store=interrupted(copy.store, at_write, die))
            restore_from(dying, file, replace=replacing)
            break
        restore_from(copy, file, replace=replacing)
        assert contents(copy.store) == contents(run.store)
    assert at_write > 10


def test_work_that_a_job_took_between_two_tries_is_not_queued_again(
    run, token, target, file, monkeypatch
):
    monkeypatch.setattr(archive, "_LIVE_FRAME_ITEMS", 7)
    publish(run.store, [article("Waiting", run.clock())])
    back_up(run, file)

    def die_once_there_is_work(done, left):
        if list(target.store.pending.entries(Work.SCORE)):
            die()

    with pytest.raises(Killed):
        restore_from(replace(target, progress=die_once_there_is_work), file)
    assert score(target)["articles scored"] == 1
    with pytest.raises(ClosedError):
        back_up(target, file)

    assert restore_from(target, file)["readers"] == 2
    assert score(target)["articles scored"] == 0


def test_of_two_restores_at_once_one_stops(run, token, target, file):
    back_up(run, file)
    store = interrupted(target.store, 4, lambda: restore_from(target, file))
    with pytest.raises(StorageError, match="Another restore"):
        restore_from(replace(target, store=store), file)
    assert not Restores(target.store.table).unfinished()
    assert contents(target.store) == contents(run.store)


def test_the_commands(run, token, file, tmp_path):
    here, there = Command(run.settings.data_dir), Command(tmp_path / "there")
    assert "Readers: 2, feeds: 1" in here("backup", file).stderr
    there("restore", file)
    assert "--replace" in there("restore", file, succeeds=False).stderr
    there("restore", file, "--replace")
    assert contents(open_embedded(tmp_path / "there")) == contents(run.store)


def test_a_damaged_index_is_reported_and_stops_no_backup(run, token, target, file, caplog):
    keys = (key for key, _ in run.store.table.scan() if key.partition.startswith("segment#"))
    run.store.table.write(Delete(next(keys)))
    back_up(run, file)
    assert "newsvane reindex" in caplog.text
    restore_from(target, file)
    assert contents(target.store) == contents(run.store)
