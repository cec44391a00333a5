"""The job, paging, and DynamoDB's limits."""

import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from functions.search import tiers
from functions.search.job import index, reindex
from functions.search.manifest import IndexStore, Segment
from shared.core.errors import ExpiredCursorError, InvalidInputError
from shared.core.records import Body
from shared.storage.backends.protocols import Delete
from tests.support.clock import NOON
from tests.support.samples import about, article


def test_edited_and_hidden_articles_leave_the_results(run, indexed, find, titles):
    first, second = indexed(article("Comet seen", NOON), article("Comet lost", NOON))
    run.store.articles.edit(replace(first, title="Meteor seen"), Body("Bright."), NOON)
    run.store.articles.moderate(second.id, NOON, hidden=True, breaking=None)
    indexed()
    assert find("comet").total == 0
    assert titles("meteor bright") == ["Meteor seen"]


def test_pages_hold_still_while_articles_arrive_and_segments_merge(run, indexed, find, titles):
    indexed(*(about("space", n, NOON) for n in range(150)))
    expected = titles("comet orbit", limit=150)
    seen, cursor, arrivals = [], None, iter(range(150, 999))
    while cursor or not seen:
        page = find("comet orbit", limit=6, cursor=cursor)
        seen += [hit.listing.article.title for hit in page.hits]
        cursor = page.next_cursor
        indexed(about("space", next(arrivals), NOON))
    assert seen == expected
    assert len(IndexStore(run.store.table).manifest().segments) < tiers.FAN_IN


def test_a_cursor_serves_only_its_own_query_and_index(run, indexed, find):
    indexed(*(about("space", n, NOON) for n in range(5)))
    cursor = find("comet", limit=1).next_cursor
    with pytest.raises(InvalidInputError):
        find("orbit", cursor=cursor)
    reindex(run)
    with pytest.raises(ExpiredCursorError):
        find("comet", cursor=cursor)


def test_reindex_mends_an_index_that_has_lost_its_items(run, indexed, titles, find):
    indexed(article("Comet seen", NOON))
    table = run.store.table
    table.write_many([Delete(key) for key, _ in table.scan() if "segment#" in key.partition])
    assert "being rebuilt" in find("comet").notes[0]
    assert reindex(run) == {"articles indexed": 1}
    assert find("comet").notes == []
    assert titles("comet") == ["Comet seen"]


def test_a_term_may_outgrow_an_item(run, indexed, find, monkeypatch):
    monkeypatch.setattr("functions.search.segments._WORDS_PER_BLOCK", 10**9)
    chance, words = random.Random(0), [f"w{n}" for n in range(40)]
    texts = [" ".join(chance.choices(words, k=20_000)) for _ in range(30)]
    indexed(*(article(f"Noise {n}", NOON, text=text) for n, text in enumerate(texts)))
    assert IndexStore(run.store.table).manifest().segments[0].overflow
    assert find('"w1 w2 w3"').total == sum(" w1 w2 w3 " in f" {text} " for text in texts)


def test_a_cold_query_reads_the_index_in_two_requests(run, indexed, find):
    for n in range(5):
        indexed(about("space", n, NOON))
    usage = run.store.table.usage
    usage.requests.clear()
    assert not find("sourdough oven pastry").hits
    # One batch is the head that names the board, with the stamp of the feeds.
    assert (usage.requests["GetItem"], usage.requests["BatchGetItem"]) == (1, 2)


@given(st.lists(st.sampled_from([1, 3, 20, 300, 2000]), min_size=100, max_size=400))
def test_segments_stay_few_and_bounded_however_articles_come(batches):
    segments = []
    for size in batches:
        segments.append(Segment("", size, 900 * size, 1))
        while chosen := tiers.next_merge(segments, 0):
            total = sum(segment.articles for segment in segments[chosen])
            segments[chosen] = [Segment("", total, 900 * total, 1)]
    assert max(segment.words for segment in segments) < 2 * tiers.FULL_WORDS
    assert sum(not tiers.is_full(segment) for segment in segments) < 4 * tiers.FAN_IN


def test_a_nearly_full_segment_is_not_written_again():
    assert tiers.next_merge([Segment("", 7500, 900 * 7500, 1)] * 2, 0) is None
    assert tiers.next_merge([Segment("", 5000, 900 * 5000, 1)] * 2, 0) == slice(0, 2)


def test_an_idle_tick_imports_no_numpy(run, indexed, settings):
    indexed(article("Comet seen", NOON))
    script = """
import pathlib, sys
from functions.search.job import Run, index
from shared.storage.store import open_embedded
assert not index(Run(open_embedded(pathlib.Path(sys.argv[1])), None))
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, settings.data_dir], check=True)
    assert not index(run)


def test_the_words_of_a_phrase_that_only_the_title_has_are_marked(indexed, find):
    indexed(article("Tail of the comet", NOON, text="The comet has a long tail."))
    [hit] = find('"tail of the comet"').hits
    assert hit.snippet == "The <mark>comet</mark> has a long <mark>tail</mark>."
