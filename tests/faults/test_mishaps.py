"""FAULT_SCHEDULES chooses these schedules too: see test_schedules.py."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from functions.score.job import score
from newsvane.backup.restoring import restore_from
from shared.core.records import Tally
from shared.services.lists import Lists
from shared.services.status import read_status
from shared.storage.jobs.pending import Work
from shared.storage.store import open_embedded
from tests.faults.mishaps import MISHAPS, play
from tests.faults.promises import (
    in_the_end_no_pack_has_an_article_that_is_gone,
    outcome,
    the_follower_has_exactly_the_stores_articles,
)
from tests.faults.schedules import seeds

SEEDS = seeds(usually=10)

pytestmark = pytest.mark.xdist_group("faults")


def observed(site):
    """Without times, which a wrong clock changes, and search scores, which deleted articles do."""
    seen = outcome(site)
    owners = {key.partition for key, _ in site.store.table.scan() if "reader#" in key.partition}
    return seen | {
        "timeline": sorted(article_id for _, article_id in seen["timeline"]),
        "streams": sorted(position.partition("#")[2] for position in seen["streams"]),
        "articles": {id_: changed(card, published=None) for id_, card in seen["articles"].items()},
        "board": {card.id: (card.title, tally) for card, tally in seen["board"]},
        "searches": {query: set(hits) for query, hits in seen["searches"].items()},
        "accounts": {reader.name: reader.banned for reader in site.store.readers.all()},
        "readers with items": owners,
    }


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    return play(None, tmp_path_factory.mktemp("calm"))


@pytest.fixture(scope="module")
def sites_suffered():
    return []


def test_a_clean_run_does_every_errand(calm):
    seen = observed(calm)
    assert seen["accounts"] == {"ada": False, "bo": False, "cy": False, "dee": True}
    assert sum(card.history is not None for card in seen["articles"].values()) == 6
    assert [card.id in seen["articles"] for card in calm.old] == [True] + [False] * 5
    assert seen["tallies"][calm.old[0].id] == Tally(1, 0)
    assert calm.backed_up


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_with_mishaps_ends_as_a_clean_one(seed, calm, sites_suffered, tmp_path):
    site = play(seed, tmp_path)
    sites_suffered.append(
        {*site.suffered, *(call.actor for call, fault in site.storm.trace if fault)}
    )
    store, now = site.store, site.clock()

    seen, expected = observed(site), observed(calm)
    for aspect in expected:
        assert seen[aspect] == expected[aspect], (aspect, site.suffered)
    the_follower_has_exactly_the_stores_articles(site)
    for article_id, arrival in store.articles.arrivals(site.first_scores).items():
        assert arrival.predicted == site.first_scores[article_id]
    cards = store.articles.get_many(seen["articles"]).values()
    assert max(card.first_seen for card in cards) <= now, site.suffered
    status = read_status(store, site.run.settings, now)
    assert (status.faults, status.future_articles) == ([], 0)
    assert not [entry for work in Work for entry in store.pending.entries(work)]
    in_the_end_no_pack_has_an_article_that_is_gone(site)
    if site.backup.exists():
        assert_restores_whole(site, tmp_path / "restored")
    shutil.rmtree(tmp_path)


def assert_restores_whole(site, folder):
    store = open_embedded(folder)
    run = replace(site.run, store=store)
    restore_from(run, site.backup)
    score(run)
    ids = {key.partition.partition("#")[2] for key, _ in store.table.scan() if key.sort == "card"}
    assert site.backed_up <= store.articles.get_many(ids).keys()
    with_text = site.store.articles.bodies(store.articles.get_many(ids)).keys()
    assert store.articles.bodies(with_text).keys() == with_text
    assert site.readers.keys() <= {reader.name for reader in store.readers.all()}
    assert store.articles.listings(list(ids)).keys() == Lists(store).current().by_id.keys()

    votes = Counter(
        (article_id, value)
        for reader in store.readers.all()
        for article_id, (value, _) in store.votes.all_of(reader.id).items()
    )
    tallies = dict.fromkeys(ids, Tally()) | store.votes.tallies(ids)
    assert tallies == {id_: Tally(votes[id_, 1], votes[id_, -1]) for id_ in ids}


def test_the_mishaps_have_missed_nothing(sites_suffered):
    if len(sites_suffered) < 10:
        pytest.skip("Too few schedules were played.")
    assert set().union(*sites_suffered) >= {*MISHAPS, "operator", "backup", "restore"}
