import random
import shutil
from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score import numbering
from functions.score.job import score
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from shared.core.errors import StorageError
from shared.core.times import DAY, HOUR
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.storage.content.numbers import PAGE_SIZE
from shared.storage.jobs.pending import Pending, Work
from shared.storage.store import open_embedded
from tests.released.sample import FOLDER
from tests.support.samples import article, publish


def arrive(run, count):
    run.clock.advance(60)
    now = run.clock()
    return publish(run.store, (article(f"Report {now} {n}", now) for n in range(count)))


def stored_articles(store):
    keys = (key for key, _ in store.table.scan() if key.sort == "card")
    return store.articles.get_many(key.partition.partition("#")[2] for key in keys).values()


def in_arrival_order(articles):
    return [card.id for card in sorted(articles, key=lambda card: card.arrival_order)]


def assert_numbered(store, ids):
    """The register, the arrival records and the board all number these ids from 1, in order."""
    numbers = {article_id: number for number, article_id in enumerate(ids, 1)}
    assert [(entry.id, entry.number) for entry in store.numbers.between(0, 2**63)] == [
        *numbers.items()
    ]
    assert store.numbers.last() == len(ids)
    arrivals = store.articles.arrivals(ids)
    assert {article_id: arrival.number for article_id, arrival in arrivals.items()} == numbers
    listings = Lists(store).current().board.listings
    assert listings
    assert [item.number for item in listings] == [numbers[item.article.id] for item in listings]


def test_articles_are_numbered_densely_as_they_arrive(run):
    ids = []
    for count in (1, PAGE_SIZE - 1, 1, 2 * PAGE_SIZE + 5, 3):
        ids += in_arrival_order(arrive(run, count))
        score(run)

    assert_numbered(run.store, ids)
    rng, numbers = random.Random(1), run.store.numbers
    for _ in range(30):
        first, last = sorted(rng.sample(range(1, len(ids) + 1), 2))
        found = [entry.id for entry in numbers.between(first, last, descending=True)]
        assert found == ids[first - 1 : last][::-1]
        wanted = rng.sample(range(-3, len(ids) + 70), 9)
        assert {number: entry.id for number, entry in numbers.get_many(wanted).items()} == {
            number: ids[number - 1] for number in wanted if 0 < number <= len(ids)
        }


def test_a_full_page_is_within_one_write_unit(run):
    arrive(run, PAGE_SIZE)
    score(run)

    [(key, item)] = run.store.table.query("arrivals")

    assert len(item["data"]) + len("".join([*key, *item, "pk", "sk"])) <= 1024


def test_a_deleted_articles_number_is_not_given_again(run, clock):
    run = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))
    old = in_arrival_order(arrive(run, 3))
    score(run)
    clock.advance(40 * DAY)
    for _ in range(4):
        adapt(run)
        score(run)
        clock.advance(2 * HOUR)
    assert not run.store.articles.get_many(old)

    [new] = arrive(run, 1)
    score(run)

    assert [entry.id for entry in run.store.numbers.between(1, 9)] == [*old, new.id]


@pytest.mark.parametrize("written", [0, 25])
def test_a_lost_journal_changes_no_number_and_no_first_score(run, monkeypatch, written):
    store, ids = run.store, in_arrival_order(arrive(run, 20))

    def die_partway(self, writes):
        store.table.write_many([put for put in writes if "pending" not in put.key[0]][:written])
        raise StorageError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(Pending, "apply", die_partway)
        with pytest.raises(StorageError):
            score(run)
    first = store.articles.arrivals(ids)
    store.blobs.delete([store.heads.read("score").journal])
    score(run)

    assert bool(first) == bool(written)
    assert store.articles.arrivals(first) == first
    assert_numbered(store, ids)


@pytest.fixture
def released(tmp_path, settings, clock, monkeypatch):
    """A run on the store that 0.1.0 wrote, which takes many small steps to number."""
    monkeypatch.setattr(numbering, "_BATCH", 7)
    shutil.unpack_archive(FOLDER / "0.1.0.tar.xz", tmp_path / "released")
    store = open_embedded(tmp_path / "released/data")
    clock.now = max(card.first_seen for card in stored_articles(store)) + HOUR
    return Run(store, settings, clock)


def test_a_released_store_is_numbered_in_arrival_order_a_step_at_a_time(released):
    store, steps = released.store, 0
    ids = in_arrival_order(stored_articles(store))

    def first_scores():
        return {id_: arrival.predicted for id_, arrival in store.articles.arrivals(ids).items()}

    before = first_scores()

    while store.heads.read("score").notes.get("numbering") != "done":
        steps += 1
        assert steps < 200
        if steps % 3 == 0:
            arrive(released, 1)
        score(replace(released, deadline=0))
    score(released)

    assert steps > 8
    assert_numbered(store, in_arrival_order(stored_articles(store)))
    assert not list(store.pending.entries(Work.NUMBER))
    assert first_scores() == before


def test_a_backup_made_while_numbering_goes_on_restores_to_the_same_numbers(released, tmp_path):
    store = released.store
    while not store.numbers.last():
        score(replace(released, deadline=0))
    stepping = replace(released, progress=lambda done, left: score(replace(released, deadline=0)))

    back_up(stepping, tmp_path / "backup")
    restored = replace(released, store=open_embedded(tmp_path / "restored"))
    restore_from(restored, tmp_path / "backup")
    score(restored)

    assert_numbered(restored.store, in_arrival_order(stored_articles(store)))
