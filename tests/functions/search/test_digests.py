"""A large index, made small: it answers from digests as it would from its segments."""

import random
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from functions.score.job import score
from functions.search import digests, tiers
from functions.search.job import index, reindex
from functions.search.manifest import IndexStore
from functions.search.query import Order, Ranking, search
from shared.core.records import Body
from shared.core.times import DAY
from shared.runtime.jobs import ARTICLES_INDEXED
from shared.services.lists import Lists
from shared.storage.store import open_embedded
from tests.support.clock import NOON
from tests.support.samples import article, publish

WORDS = ["comet", "orbit", "oven", "yeast", "moon", "flour", "rain", "train"]


@pytest.fixture(autouse=True)
def tiny_limits():
    with (
        patch.multiple(tiers, FULL_ARTICLES=8, FULL_WITHOUT_DIGESTS=1, DIGEST_FAN_IN=2),
        patch.object(digests, "SLICES", 2),
    ):
        yield


@pytest.fixture
def fill(indexed):
    chance = random.Random(0)

    def note(batch, n):
        text = " ".join(chance.choices(WORDS, range(1, 9), k=chance.randint(1, 30)))
        published = NOON - chance.randrange(90 * DAY)
        return article(f"{chance.choice(WORDS)} {batch} {n}", NOON, text=text, published=published)

    return lambda batches: [
        added for batch in batches for added in indexed(*(note(batch, n) for n in range(8)))
    ]


def scores(results):
    return {hit.listing.article.id: hit.score for hit in results.hits}


def test_digests_give_the_same_matches_and_nearly_the_same_scores(store, fill, find):
    fill(range(7))
    manifest = IndexStore(store.table).manifest()
    assert [digest.level for digest in manifest.archive.digests] == [2, 1, 0]
    for text in ["comet", "+orbit -oven", "title:moon rain", "yeast after:2025-05", "-comet"]:
        new = [find(text, limit=99, order=Order.NEW, ranking=ranking) for ranking in Ranking]
        assert list(scores(new[0])) == list(scores(new[1])) != []
        assert find(text).total == new[1].total
    # A phrase makes a query pass over the digests.
    exact = scores(find('comet -"no such"', limit=99, order=Order.NEW))
    assert scores(find("comet", limit=99, order=Order.NEW)) == pytest.approx(exact, rel=0.15)


def test_a_digested_article_can_be_edited_hidden_and_rebuilt(run, fill, indexed, find, titles):
    first, second, *_ = fill(range(3))
    run.store.articles.edit(replace(first, title="Meteor"), Body("Bright."), NOON)
    run.store.articles.moderate(second.id, NOON, hidden=True, breaking=None)
    for step in (indexed, lambda: fill(range(3, 5)), lambda: reindex(run)):
        step()
        found = find(" ".join(WORDS), limit=99)
        assert found.total == len(found.hits) > 0
        assert not {first.id, second.id} & scores(found).keys()
        assert titles("bright") == ["Meteor"]

    run.clock.advance(DAY)
    index(run)
    stored = {key.partition.split("#")[1] for key, _ in run.store.table.scan() if key.sort == "0"}
    assert stored == {part.name for part in IndexStore(run.store.table).manifest().parts}


def test_the_digests_are_not_searched_for_an_article_newer_than_they_are(run, fill):
    fill(range(3))
    publish(run.store, [article("Meteor", NOON)])
    with patch.object(digests, "unpack", side_effect=AssertionError):
        score(run)
        assert index(run)[ARTICLES_INDEXED] == 1


def test_the_newest_digested_article_can_be_edited(run, fill, indexed, titles):
    newest = max(fill(range(3)), key=lambda added: added.listed_at)
    run.store.articles.edit(replace(newest, title="Meteor"), Body("Bright."), NOON)
    indexed()
    assert "Meteor" not in titles(newest.title, limit=99)


def test_a_stem_counts_only_in_its_own_language(fill, indexed, titles):
    german = article("Wohnen", NOON, text="Die Häuser in der Stadt sind nicht mehr für alle.")
    indexed(article("Harvest", NOON, text="The corn is in."), german)
    fill(range(3))
    assert (titles("corner"), titles("Haus")) == ([], ["Wohnen"])


def test_a_cold_query_reads_nothing_for_each_digested_segment(fill, settings):
    def units():
        store = open_embedded(settings.data_dir)
        search(store, Lists(store), "absent")
        return store.table.usage.read_units

    fill(range(2))
    before = units()
    fill(range(2, 4))
    assert units() == before
