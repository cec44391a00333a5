"""Backups of a site that changes between any two reads, and whose scan has no order."""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import count

import pytest
from msgspec.structs import replace as changed

from functions.adapt.job import adapt
from functions.adapt.retention import retain
from functions.score.job import score
from functions.search.job import index
from functions.search.query import search
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from shared.core.errors import StorageError
from shared.core.records import Body, Tally
from shared.core.times import DAY
from shared.models.lists.sorts import Sort
from shared.services.accounts import export_and_erase
from shared.services.categories import rename_category
from shared.services.lists import Lists
from shared.services.personal.events import vote
from shared.storage.readers.credentials import Kind
from shared.storage.store import Store
from tests.support.contents import contents
from tests.support.samples import about, publish


class Busy:
    """A table on which something may happen before each read."""

    def __init__(self, table, chance, meanwhile):
        self._table, self._chance, self._meanwhile = table, chance, meanwhile

    def __getattr__(self, name):
        self._meanwhile(0.15)
        return getattr(self._table, name)

    def scan(self):
        """Keys are visited in a random order, and one that is added behind the scan is missed."""
        places, reached = defaultdict(self._chance.random), -1
        while True:
            self._meanwhile(1)
            start, reached = reached, max(reached, 0) + 0.05
            yield from [row for row in self._table.scan() if start < places[row[0]] <= reached]
            if reached >= 1:
                return


class RandomActivity:
    """Does at random whatever feeds, readers, administrators and the frequent jobs do."""

    def __init__(self, run, chance):
        self.run, self.store, self.chance = run, run.store, chance
        self.cards = list(run.store.articles.get_many(all_ids(run.store)).values())
        self.first_cards = list(self.cards)

    def meanwhile(self, likelihood):
        if self.chance.random() < likelihood:
            self.run.clock.advance(1)
            acts = [self.vote, self.arrive, self.score, self.index] * 2
            self.chance.choice([*acts, self.edit, self.hide, self.join, self.leave])()

    def score(self):
        score(self.run)

    def index(self):
        index(self.run)

    def arrive(self):
        self.cards += publish(self.store, [about("space", 100 + len(self.cards), self.run.clock())])

    def vote(self):
        scored = self.store.articles.listings([card.id for card in self.cards])
        card = self.chance.choice(list(scored.values())).article
        reader = self.chance.choice(list(self.store.readers.all()))
        vote(self.store, reader.id, card, self.chance.choice([1, 0, -1]), self.run.clock())

    def edit(self):
        card, now = self.chance.choice(self.cards), self.run.clock()
        self.store.articles.edit(changed(card, title=f"Edit{now}"), Body(f"Edit{now}"), now)

    def hide(self):
        card, hidden = self.chance.choice(self.first_cards), self.chance.random() < 0.7
        self.store.articles.moderate(card.id, self.run.clock(), hidden=hidden, breaking=None)

    def join(self):
        self.store.readers.add(f"reader {self.run.clock()}", self.run.clock())

    def leave(self):
        if len(readers := list(self.store.readers.all())) > 1:
            export_and_erase.erase(self.store, self.chance.choice(readers), self.run.clock())


def all_ids(store):
    keys = (key for key, _ in store.table.scan() if key.partition.startswith("article#"))
    return sorted({key.partition.removeprefix("article#") for key in keys})


def watched(run, chance, meanwhile):
    table = Busy(run.store.table, chance, meanwhile)
    return replace(run, store=Store(table, run.store.blobs, run.store.queue))


def assert_consistent(run):
    store, lists = run.store, Lists(run.store)
    run.clock.advance(2 * DAY)
    for job in (score, adapt, score, index):
        job(run)
    ids, readers = all_ids(store), list(store.readers.all())
    cards = store.articles.get_many(ids)
    assert set(ids) == set(cards) == set(store.articles.bodies(ids))
    assert sorted(id_ for _, id_ in store.articles.newest(None)) == ids
    assert set(store.articles.hidden()) == {card for card in cards.values() if card.hidden}

    votes = defaultdict(list)
    for reader in readers:
        assert list(store.credentials.of_reader(reader.id, Kind.API))
        for id_, (value, _) in store.votes.all_of(reader.id).items():
            votes[id_].append(value)
    owners = {key.partition for key, _ in store.table.scan() if key.partition.startswith("reader#")}
    assert owners == {f"reader#{reader.id}" for reader in readers}
    assert set(votes) <= set(ids)
    tallies = {id_: Tally(votes[id_].count(1), votes[id_].count(-1)) for id_ in ids}
    assert dict.fromkeys(ids, Tally()) | store.votes.tallies(ids) == tallies
    assert {id_: row.outcome.tally for id_, row in store.profiles.learned(ids).items()} == tallies

    shown = {id_: (card, tallies[id_]) for id_, card in cards.items() if not card.hidden}
    assert {id_: (row.article, row.tally) for id_, row in lists.current().by_id.items()} == shown
    assert len(lists.page(None, Sort.NEW, 100, None, run.clock()).listings) == len(shown)
    for id_, card in cards.items():
        hits = search(store, lists, f'title:"{card.title}"', limit=100, snippets=False).hits
        assert (id_ in {hit.listing.article.id for hit in hits}) != card.hidden
    assert search(store, lists, "-absent").total == len(shown)


@pytest.mark.parametrize("seed", range(8))
def test_a_backup_of_a_busy_site_restores_to_a_consistent_one(run, token, target, file, seed):
    chance = random.Random(seed)
    before = all_ids(run.store)
    back_up(watched(run, chance, RandomActivity(run, chance).meanwhile), file)
    restore_from(target, file)
    assert set(before) <= set(all_ids(target.store))
    assert_consistent(target)


def test_an_edit_behind_the_scan_is_found_though_its_work_is_done(run, token, target, file):
    chance, pages = random.Random(0), count()
    activity = RandomActivity(run, chance)

    def meanwhile(likelihood):
        if likelihood == 1 and next(pages) == 19:
            for act in (activity.edit, activity.score, activity.index):
                act()

    back_up(watched(run, chance, meanwhile), file)
    restore_from(target, file)
    ids = all_ids(run.store)
    assert target.store.articles.get_many(ids) == run.store.articles.get_many(ids)
    assert_consistent(target)


def test_articles_that_move_behind_the_scan_are_restored_in_one_category(run, token, target, file):
    pages, [old, _] = count(), Lists(run.store).current().categories

    def meanwhile(likelihood):
        if likelihood == 1 and next(pages) == 19:
            rename_category(run.store, old, "Renamed")
            score(run)

    back_up(watched(run, random.Random(0), meanwhile), file)
    restore_from(target, file)
    assert list(target.store.articles.newest("Renamed"))
    assert not list(target.store.articles.newest(old))
    assert_consistent(target)


def adapting(run, times):
    """Adapt learns a changed vote halfway through each of so many scans."""
    reader, card = run.store.readers.named("bob"), Lists(run.store).current().board.listings[0]
    pages = []

    def meanwhile(likelihood):
        pages.extend([None] * (likelihood == 1))
        scans, page = divmod(len(pages), 20)
        if likelihood == 1 and page == 10 and scans < times:
            vote(run.store, reader.id, card.article, 1 if scans % 2 else -1, run.clock())
            adapt(run)

    return watched(run, random.Random(0), meanwhile)


def test_a_backup_starts_again_if_adapt_learns_meanwhile(run, token, target, file):
    back_up(adapting(run, times=1), file)
    restore_from(target, file)
    ids = all_ids(run.store)
    assert target.store.profiles.learned(ids) == run.store.profiles.learned(ids)
    assert_consistent(target)


def test_a_backup_that_cannot_be_consistent_leaves_the_last_one(run, token, file):
    back_up(run, file)
    saved = file.read_bytes()
    with pytest.raises(StorageError, match="kept rewriting"):
        back_up(adapting(run, times=9), file)
    assert file.read_bytes() == saved
    assert not list(file.parent.glob(".*"))


def test_a_backup_starts_again_if_retention_moves_meanwhile(run, token, target, file):
    run = replace(run, settings=run.settings.model_copy(update={"retention_days": 30}))
    run.clock.advance(30 * DAY)
    for job in (retain, score):
        job(run)
    run.clock.advance(DAY)
    retain(run)
    run.clock.advance(DAY)
    pages = count()

    def meanwhile(likelihood):
        if likelihood == 1 and next(pages) == 10:
            assert retain(run)["articles deleted"] == 5

    back_up(watched(run, random.Random(0), meanwhile), file)
    restore_from(target, file)
    assert contents(target.store) == contents(run.store)
