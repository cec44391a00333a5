"""Bodies in packs: how they are read, and that none is lost, nor kept after its article."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from functions.adapt.compaction import compact
from functions.adapt.job import adapt
from functions.score.job import score
from functions.search.job import index
from functions.search.query import search
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from newsvane.repair.repairing import repair
from shared.core.errors import InvalidInputError
from shared.core.records import Body
from shared.core.times import DAY
from shared.services.lists import Lists
from shared.storage.backends.protocols import Put
from shared.storage.content.articles import ADDED_AT_ONCE
from shared.storage.content.packs import PackList, StoredBody, is_pack, list_writes
from shared.storage.jobs.rewinding import reschedule
from shared.storage.store import Store, open_embedded
from tests.support.clock import FakeClock
from tests.support.faults import Killed, copy_of, die, interrupted
from tests.support.packs import packing
from tests.support.samples import about, article, publish

RECOVERY = 35 * DAY
EDITED = Body("Second thoughts.")


@pytest.fixture(autouse=True)
def _packing():
    with packing(smallest=300):  # more than one sample's body, and less than two
        yield


def offered(now, numbers=range(4)):
    return [about("space", number, now) for number in numbers]


def add(run, numbers=range(4)):
    """The bodies by id, which are short enough to be stored uncompressed."""
    run.store.articles.add(new := offered(run.clock(), numbers))
    return {card.id: body for card, body in new}


def packs(store):
    return set(filter(is_pack, store.blobs.names()))


def is_stored(store, body):
    items = (item.get("data", b"") for key, item in store.table.scan() if key.sort == "body")
    return any(body.text.encode() in data for data in (*items, *map(store.blobs.get, packs(store))))


def edit(run, article_id):
    [card] = run.store.articles.get_many([article_id]).values()
    run.store.articles.edit(card, EDITED, run.clock())


def nights(run, number):
    for _ in range(number):
        run.clock.advance(DAY)
        for job in (score, adapt):
            job(run)


def months_pass(run):
    for _ in range(3):
        run.clock.advance(60 * DAY)
        compact(run)


def retain_only(run, kept):
    """Has retention delete every other article."""
    nights(run, 1)
    for card in run.store.articles.get_many(kept).values():
        run.store.votes.cast("ann", card, 1, run.clock())
    run.clock.advance(30 * DAY)
    nights(replace(run, settings=run.settings.model_copy(update={"retention_days": 30})), 3)


def recovered(table_as_it_was, run, folder):
    """The table of an earlier time, with the bucket as it is now."""
    table = open_embedded(folder).table
    table.write_many([Put(key, item) for key, item in table_as_it_was])
    return replace(run, store=Store(table, run.store.blobs, run.store.queue))


def test_bodies_read_the_same_from_packs_and_from_the_table(run, any_store):
    any_store.table.smallest_pack, run = 300, replace(run, store=any_store)
    bodies = add(run) | add(run, range(4, 8)) | add(run, [8])
    [bare] = publish(any_store, [article("Only a title", run.clock())])
    articles, requests = any_store.articles, any_store.blobs.usage.requests
    ids = [*reversed(bodies), bare.id]
    assert len(packs(any_store)) == 2
    assert sum(key.sort == "body" for key, _ in any_store.table.scan()) == 1

    assert articles.text_lengths(ids) == {id_: len(body.text) for id_, body in bodies.items()}
    assert requests["GetObject"] == 0
    assert articles.bodies(ids) == bodies
    assert requests["GetObject"] == 2
    assert articles.texts(ids[::2]) == {id_: bodies[id_].text for id_ in ids[::2]}
    found = [(card.id, body) for card, body in articles.with_bodies(ids)]
    assert found == [(id_, bodies.get(id_, Body())) for id_ in ids]


def test_a_full_transaction_has_room_for_its_pack(run):
    bodies = add(run, range(ADDED_AT_ONCE + 2))
    assert run.store.articles.bodies(bodies) == bodies


def test_a_local_store_makes_no_packs(run):
    with packing(smallest=None):
        add(run)
    assert not list(run.store.blobs.names())


def test_changing_a_card_keeps_its_body_and_an_edit_replaces_it(run):
    first, second, *_ = bodies = add(run)
    run.store.articles.moderate(first, run.clock(), hidden=None, breaking=True)
    edit(run, second)
    assert run.store.articles.bodies(bodies) == bodies | {second: EDITED}


def test_retention_removes_the_text_but_not_while_the_table_can_be_recovered(run, tmp_path):
    kept, edited, *_ = bodies = add(run)
    [lone, _] = more = add(run, [4, 5])
    for article_id in (edited, *more):  # no card points into the second pack any more
        edit(run, article_id)
    earlier, as_it_was = list(run.store.table.scan()), run.store.articles.bodies(bodies)

    retain_only(run, [kept])
    nights(run, 1)
    reschedule(run.store, run.clock())  # which hastens the deletion of other blobs
    run.clock.advance(RECOVERY)
    nights(run, 1)
    assert recovered(earlier, run, tmp_path / "copy").store.articles.bodies(bodies) == as_it_was

    run.clock.advance(7 * DAY)
    nights(run, 1)
    assert run.store.articles.bodies([*bodies, lone]) == {kept: bodies[kept]}
    assert [id_ for id_, body in (bodies | more).items() if is_stored(run.store, body)] == [kept]
    assert not any(map(run.store.packs.entries, PackList))


def test_a_crash_while_adding_loses_no_body_and_leaves_no_pack(run, tmp_path):
    for at_write in count(1):
        own = replace(copy_of(run, tmp_path / str(at_write)), clock=FakeClock())
        with suppress(Killed):
            add(replace(own, store=interrupted(own.store, at_write, die)))
            break
        bodies = add(own)
        months_pass(own)
        assert own.store.articles.bodies(bodies) == bodies
        assert len(packs(own.store)) == 1
    assert at_write > 3


@pytest.mark.parametrize("at_write", [2, 3])
def test_a_poll_that_stalls_until_its_pack_is_given_up_writes_another(run, at_write):
    bodies = add(replace(run, store=interrupted(run.store, at_write, lambda: months_pass(run))))
    months_pass(run)
    assert run.store.articles.bodies(bodies) == bodies
    assert len(packs(run.store)) == 1


@pytest.mark.parametrize("mishap", ["crash", "overlap", "edit"])
def test_compaction_can_be_interrupted_at_any_write(run, tmp_path, mishap):
    kept, other, *gone = bodies = add(run)
    retain_only(run, [kept, other])
    for at_write in count(1):
        own = replace(copy_of(run, tmp_path / str(at_write)), clock=FakeClock(run.clock()))
        struck = []

        def strike(own=own, struck=struck):
            struck.append(mishap)
            {"crash": die, "overlap": lambda: compact(own), "edit": lambda: edit(own, other)}[
                mishap
            ]()

        with suppress(Killed):
            months_pass(replace(own, store=interrupted(own.store, at_write, strike)))
        if not struck:
            break
        expected = {kept: bodies[kept], other: EDITED if mishap == "edit" else bodies[other]}
        assert own.store.articles.bodies(bodies) == expected
        months_pass(own)
        assert own.store.articles.bodies(bodies) == expected
        assert not any(is_stored(own.store, bodies[article_id]) for article_id in gone)
        assert len(packs(own.store)) == 1
    assert at_write > 8


def test_a_pack_that_is_retired_while_in_use_loses_nothing(run):
    bodies = add(run)
    run.store.table.write_many(list_writes(PackList.RETIRED, packs(run.store), run.clock()))
    months_pass(run)
    assert run.store.articles.bodies(bodies) == bodies


def test_a_backup_has_the_bodies_themselves_and_opens_in_a_local_store(run, any_store, tmp_path):
    any_store.table.smallest_pack, run = 300, replace(run, store=any_store)
    first, *_ = bodies = add(run) | add(run, [4])
    edit(run, first)
    back_up(run, tmp_path / "backup")
    with packing(smallest=None):
        local = replace(run, store=open_embedded(tmp_path / "local"))
        restore_from(local, tmp_path / "backup")
        assert local.store.articles.bodies(bodies) == bodies | {first: EDITED}
    assert not packs(local.store)


def test_recovery_undoes_a_mistaken_restore_whose_packs_go_later(run, tmp_path):
    back_up(run, tmp_path / "empty")
    bodies, earlier = add(run), list(run.store.table.scan())
    restore_from(run, tmp_path / "empty", replace=True)
    run.clock.advance(RECOVERY)
    nights(run, 1)

    back_up(recovered(earlier, run, tmp_path / "copy"), tmp_path / "recovered")
    restore_from(run, tmp_path / "recovered", replace=True)
    months_pass(run)
    assert run.store.articles.bodies(bodies) == bodies
    assert not packs(run.store)


@pytest.mark.parametrize("left", [None, 100], ids=["missing", "cut short"])
def test_a_lost_pack_stops_nothing_but_is_reported(run, tmp_path, left):
    lost, [pack] = add(run), packs(run.store)
    others, store = add(run, [4, 5]), run.store
    back_up(run, tmp_path / "backup")
    store.blobs.put(pack, store.blobs.get(pack)[:left]) if left else store.blobs.delete([pack])

    for job in (score, index):
        job(run)
    assert store.articles.bodies(lost | others) == others
    titles = " ".join(card.title for card in store.articles.get_many(lost | others).values())
    assert search(store, Lists(store), titles).total == 6
    assert repair(run).unreadable == sorted(lost)
    with pytest.raises(InvalidInputError, match="cannot be rebuilt: 4"):
        back_up(run, tmp_path / "backup")


def test_repair_finds_a_pack_that_nothing_names(run):
    kept = add(run)
    run.store.packs.commit({"stray": StoredBody(b"text", 4)}, lambda _: [], run.clock())
    assert repair(run).mended["stray packs queued for review"] == 1
    assert "stray packs queued for review" not in repair(run).mended
    months_pass(run)
    assert run.store.articles.bodies(kept) == kept
    assert len(packs(run.store)) == 1
