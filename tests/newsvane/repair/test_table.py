"""`newsvane repair` makes every derived item again, and changes nothing that is precious."""

from dataclasses import replace

import pytest
from msgspec import structs

from functions.api.http.calls import Site
from newsvane.backup.checkpoint import all_holdings
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from newsvane.repair import repairing
from newsvane.repair.repairing import Report, repair
from shared.services.damage import find_damage
from shared.storage.backends.protocols import Delete, Key, Put, Update
from shared.storage.content.articles import WITHDRAWN, article_key, timeline_keys
from shared.storage.holdings import Origin
from shared.storage.store import open_aws, open_embedded
from tests.support.command import Command
from tests.support.emulator import create_data
from tests.support.http import serving
from tests.support.samples import about, publish

NOTHING = Report([], {}, [])


def items_of(store, origin):
    holdings = all_holdings(store)
    return {key: item for key, item in store.table.scan() if holdings.of(key).origin is origin}


@pytest.fixture
def answers(lived_in, settings, clock):
    """What a reader gets from a freshly started site."""

    def ask(store):
        with serving(Site(store, settings, clock)) as stranger:
            api = stranger.with_token(lived_in[2])
            return {
                "new": api.every(sort="new"),
                "sky": api.every(sort="new", category="sky"),
                "predicted": api.every(sort="predicted"),
                "found": sorted(item["id"] for item in api.every("/search", q="comet oven")),
                "unread": sorted(item["id"] for item in api.every("/me/for-you")),
                "hidden": store.articles.hidden(),
            }

    return ask


def first_article(store, category="sky"):
    [(_, article_id)] = store.articles.newest(category, limit=1)
    return store.articles.get_many([article_id])[article_id]


def test_a_sound_store_is_left_as_it_is(run):
    before = dict(run.store.table.scan())

    assert repair(run) == NOTHING
    assert dict(run.store.table.scan()) == before


def test_everything_declared_derived_can_be_deleted_at_once(run, answers):
    store = run.store
    before, precious = answers(store), items_of(store, Origin.PRECIOUS)
    store.table.write_many([Delete(key) for key in items_of(store, Origin.DERIVED)])
    store.blobs.delete([*store.blobs.names()])

    report = repair(run)

    assert report.mended["tallies recounted"] == 8
    assert items_of(store, Origin.PRECIOUS) == precious
    assert answers(store) == before
    assert repair(run) == NOTHING


def test_wrong_items_are_corrected(run, answers):
    store, card = run.store, first_article(run.store)
    before, precious = answers(store), items_of(store, Origin.PRECIOUS)
    reader = next(store.readers.all()).id
    state = store.event_logs.key(reader)
    store.table.write_many(
        [
            Update(article_key(card.id, "tally"), add={"up": 5, "down": 0, "unearned": 0}),
            Put(timeline_keys(structs.replace(card, category="food"))[1], {}),
            Put(Key("hidden", card.id), {}),
            Put(Key("timeline", f"0000000001#{'f' * 20}"), {}),
            store.articles.number_write(card.id, 0),
            Put(Key("job#score", "head"), {"data": b"\x01\x00\xc1", "generation": 9}),
            Put(state, {**store.table.get(state), "data": b"\x01\x00\xc1"}),
        ]
    )

    assert repair(run).mended == {
        "unreadable heads dropped": 1,
        "list entries corrected": 3,
        "tallies recounted": 1,
        "arrival numbers copied back": 1,
        "boards made again": 1,
    }
    assert items_of(store, Origin.PRECIOUS) == precious
    assert answers(store) == before


def test_a_vote_cast_during_the_check_is_not_lost(run, monkeypatch):
    store, card = run.store, first_article(run.store, "food")
    store.table.write(Put(article_key(card.id, "tally"), {"up": 7, "down": 0, "unearned": 0}))
    mend = repairing.mend_items

    def vote_first(*arguments):
        store.votes.cast(next(store.readers.all()).id, card, 1, run.clock())
        return mend(*arguments)

    monkeypatch.setattr(repairing, "mend_items", vote_first)
    repair(run)

    assert store.votes.tallies([card.id])[card.id].up == 1


def test_work_that_was_lost_is_queued_again(run):
    store, stranded = run.store, first_article(run.store, "food")
    [unscored] = publish(store, [about("space", 70, run.clock())])
    store.table.write_many([Delete(key) for key, _ in store.table.query("pending#score")])
    store.table.write(Update(article_key(stranded.id, "card"), set={WITHDRAWN: 1}))

    repair(run)

    listings = store.articles.listings([unscored.id, stranded.id])
    assert listings[unscored.id].number == store.numbers.last() == 26
    assert stranded.id in listings
    assert repair(run) == NOTHING


@pytest.mark.parametrize("back_end", ["embedded", pytest.param("aws", marks=pytest.mark.aws)])
def test_a_copy_of_the_table_alone_is_a_way_back(run, answers, back_end, tmp_path, request):
    """The steps in docs/guides/repair.md, after a point-in-time recovery."""

    def empty_store(name):
        if back_end == "embedded":
            return open_embedded(tmp_path / name)
        request.getfixturevalue("emulator")
        if request.config.getoption("without_dynamodb"):
            pytest.skip("it needs the DynamoDB emulator")
        return open_aws(*create_data())

    copy, site = (replace(run, store=empty_store(name)) for name in ("copy", "site"))
    copy.store.table.write_many([Put(key, item) for key, item in run.store.table.scan()])

    back_up(copy, tmp_path / "backup")
    restore_from(site, tmp_path / "backup", replace=True)
    assert not list(site.store.blobs.names())
    report = repair(site)

    assert {"score/board", "score/context", "adapt/vane.0/all"} < {d.name for d in report.rebuilt}
    assert find_damage(site.store) == []
    assert items_of(site.store, Origin.PRECIOUS) == items_of(run.store, Origin.PRECIOUS)
    assert answers(site.store) == answers(run.store)


def test_the_command_says_what_it_did_and_what_it_cannot_do(store, settings):
    newsvane, card = Command(settings.data_dir), first_article(store)
    store.blobs.delete([store.boards.name()])

    told = newsvane("repair").stderr
    assert "Was missing or damaged: score/board\nThe store is whole again." in told

    store.table.write(Put(article_key(card.id, "card"), {"data": b"\x01\x00\xc1"}))
    assert f"{card.id}. Restore a backup." in newsvane("repair", succeeds=False).stderr
    assert store.table.get(timeline_keys(card)[0]) is not None
