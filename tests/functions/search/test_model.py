"""The index beside a search that reads every article, through any history."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from functions.search import digests, job, manifest, pages, segments, tiers
from functions.search.manifest import IndexStore
from functions.search.query import search
from shared.core.records import Arrival, Article, Body, stable_id
from shared.core.settings import Settings
from shared.core.times import DAY, MINUTE
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.storage.jobs.pending import Entry, Work
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.faults import Killed, die, interrupted

# Each is its own stem, so the reference needs none of the product's text handling.
word = st.sampled_from(["comet", "orbit", "oven", "yeast", "moon", "flour"])
wording = st.tuples(
    st.lists(word, min_size=1, max_size=3), st.lists(word | st.just("the"), max_size=14)
)
number = st.integers(0, 11)
steps = st.one_of(
    st.tuples(st.just("write"), st.dictionaries(number, wording, min_size=1, max_size=4)),
    st.tuples(st.just("hide"), number),
    st.tuples(st.just("repeat"), number),
)
fates = st.tuples(
    st.sampled_from(["clean", "killed", "killed", "overtaken", "asleep", "skipped"]),
    st.sampled_from([job.index] * 5 + [job.reindex]),
    st.integers(1, 14),
)
clause = st.one_of(
    st.tuples(
        st.sampled_from(["", "", "+", "-", "title:"]), st.lists(word, min_size=1, max_size=1)
    ),
    st.tuples(
        st.sampled_from(["+", "-", "title:"]),
        st.lists(word | st.just("the"), min_size=2, max_size=3),
    ),
)
query = st.lists(clause, min_size=1, max_size=3, unique_by=lambda drawn: tuple(drawn[1]))


@pytest.fixture(autouse=True)
def tiny_limits():
    with (
        patch.multiple(tiers, FAN_IN=2, FULL_WORDS=40, FULL_WITHOUT_DIGESTS=1, DIGEST_FAN_IN=2),
        patch.multiple(digests, SLICES=2, _POSTINGS_PER_BLOCK=8),
        patch.object(pages, "PAGE_ROWS", 2),
        patch.multiple(segments, _WORDS_PER_BLOCK=12, _BLOCKS_AT_ONCE=2, _MAX_NEW_WORDS=40),
        patch.object(manifest, "MAX_PART_BYTES", 80),
        patch.object(job, "_BATCH", 5),
    ):
        yield


def uses(phrase, words):
    return sum(words[at : at + len(phrase)] == phrase for at in range(len(words)))


def brute_force(articles, clauses):
    """Each match's tf-idf, and whether it has every plain word."""
    mean = sum(len(title) + len(text) for title, text in articles.values()) / (len(articles) or 1)
    weights = [
        {
            article_id: 3 * uses(phrase, title) + (0 if sign == "title:" else uses(phrase, text))
            for article_id, (title, text) in articles.items()
        }
        for sign, phrase in clauses
    ]
    expected = {}
    for article_id, (title, text) in articles.items():
        has = [
            (sign, weight[article_id] > 0)
            for (sign, _), weight in zip(clauses, weights, strict=True)
        ]
        wanted = [found for sign, found in has if sign != "-"]
        if all(found == (sign != "-") for sign, found in has if sign) and any(wanted or [True]):
            score = sum(
                weight[article_id] * math.log((len(articles) + 1) / sum(map(bool, weight.values())))
                for weight in weights
                if weight[article_id]
            )
            leads = all(found for sign, found in has if not sign)
            expected[article_id] = leads, score * math.sqrt(mean / (len(title) + len(text)))
    return expected


def check(store, articles, clauses):
    text = " ".join(
        f'{sign}"{" ".join(phrase)}"' if sign else phrase[0] for sign, phrase in clauses
    )
    expected = brute_force(articles, clauses)
    lift = max((score for _, score in expected.values()), default=0)
    results = search(store, Lists(store), text, ranking="tfidf")
    assert results.total == len(results.hits) == len(expected)
    scores = {hit.listing.article.id: hit.score for hit in results.hits}
    assert scores == pytest.approx(
        {article_id: score + lift * leads for article_id, (leads, score) in expected.items()}
    )
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    # The default ranking answers from the digests, where there are some.
    default = search(store, Lists(store), text)
    assert default.total == len(default.hits)
    assert {hit.listing.article.id for hit in default.hits} == {*expected}


def apply(run, articles, kind, argument):
    store, now = run.store, run.clock()
    if kind == "write":
        for n, (title, text) in argument.items():
            card = Article(stable_id(str(n)), " ".join(title), "general", first_seen=n)
            body = Body(" ".join(text))
            if store.articles.add([(card, body)]):
                arrived = store.articles.arrival_writes(card, Arrival(card.id, 50, b""))
                store.table.write_many([*arrived, Entry.of(Work.INDEX, [card.id], now).put()])
            else:
                store.articles.edit(card, body, now)
                if card.id not in articles:
                    store.articles.moderate(card.id, now, hidden=False, breaking=None)
            articles[card.id] = title, text
        return
    article_id = stable_id(str(argument))
    if kind == "repeat":
        store.table.write(Entry.of(Work.INDEX, [article_id], now).put())
    elif articles.pop(article_id, None):
        store.articles.moderate(article_id, now, hidden=True, breaking=None)


@settings(max_examples=40)
@given(st.lists(st.tuples(steps, fates, query), min_size=6, max_size=16))
def test_the_index_equals_a_brute_force_search(history):
    with TemporaryDirectory() as folder:
        store, clock, articles = open_embedded(Path(folder)), FakeClock(), {}
        run, stored = Run(store, Settings(data_dir=Path(folder)), clock), IndexStore(store.table)
        interruptions = {
            "killed": die,
            "overtaken": lambda: job.index(run),
            "asleep": lambda: stored.sweep(clock() + DAY),
        }
        for step, (fate, work, at_write), clauses in history:
            clock.advance(2 * MINUTE)
            apply(run, articles, *step)
            if fate != "skipped":
                faulty = interrupted(store, at_write, interruptions.get(fate, lambda: None))
                with suppress(Killed):
                    work(replace(run, store=faulty))
            # With nothing pending it must be right, even halfway through a merge or a rebuild.
            if not store.pending.batch(Work.INDEX, ids=1):
                check(store, articles, clauses)

        job.index(run)
        clock.advance(DAY)
        job.index(run)
        for *_, clauses in history[:4]:
            check(store, articles, clauses)
        partitions = [key.partition.split("#") for key, _ in store.table.scan()]
        kept = {parts[1] for parts in partitions if parts[0] in ("segment", "litter")}
        assert kept == {segment.name for segment in stored.manifest().parts}
