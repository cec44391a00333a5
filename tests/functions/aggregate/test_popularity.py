from random import Random
from statistics import correlation

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.times import DAY, HOUR, to_iso
from shared.feeds.parsing import parse_feed
from shared.feeds.popularity import Counted, rate
from shared.storage.jobs.pending import Work, distinct_ids
from tests.support.clock import NOON
from tests.support.feed_server import posts, rss

NAMESPACES = (
    'xmlns="http://www.w3.org/2005/Atom" xmlns:s="http://purl.org/rss/1.0/modules/slash/" '
    'xmlns:t="http://purl.org/syndication/thread/1.0" xmlns:m="http://search.yahoo.com/mrss/"'
)


def with_points(points, *, gap=DAY):
    """The newest first, as hnrss writes them."""
    items = posts(range(len(points)))
    for age, (item, amount) in enumerate(zip(items, points, strict=True)):
        item["pubDate"] = to_iso(NOON - age * gap)
        item["description"] = (
            f"<p>Words.</p><p>Points: {amount}</p><p># Comments: {amount // 2}</p>"
        )
    return rss(*items)


@pytest.mark.parametrize(
    ("inside", "amount"),
    [
        ("<s:comments>1,204</s:comments>", 1204),
        ("<t:total>0</t:total>", 0),
        ('<link rel="replies" href="/talk" t:count="7"/>', 7),
        ('<m:group><m:community><m:statistics views="90"/></m:community></m:group>', 90),
        ("<summary>by ann&lt;br>12 points | &lt;a href='/x'>3 comments&lt;/a></summary>", 12),
        ("<summary><![CDATA[<p><small>5 posts - 3 participants</small></p>]]></summary>", 5),
        ("<s:comments>many</s:comments>", None),
        ("<summary>Talking Points: 5 things to know</summary>", None),
    ],
)
def test_the_counts_that_feeds_carry(inside, amount):
    feed = f"<feed {NAMESPACES}><entry><title>Owls</title>{inside}</entry></feed>"
    assert parse_feed(feed.encode(), "https://example.org/").entries[0].popularity == amount


def test_a_backlog_is_rated_and_due_to_be_learned(server, subscribe, poll, stored, store):
    subscribe(server.serve("/feed", with_points([0, 30, 10, 50, 20, 40])))
    poll()
    ids = [article.id for article in stored()]
    rated = store.outside.of(ids)
    assert sorted(ids[2:], key=rated.get) == [ids[n] for n in (2, 4, 5, 3)]
    assert set(distinct_ids(store.pending.batch(Work.LEARN, until=NOON, ids=99))) == set(ids)
    assert {body.text for body in store.articles.bodies(ids).values()} == {"Words."}


def test_counts_that_never_vary_say_nothing(server, subscribe, poll, stored, store):
    subscribe(server.serve("/feed", with_points([3] * 20, gap=HOUR)))
    poll()
    assert store.outside.of(article.id for article in stored()) == {}


def test_a_changing_count_is_no_edit_and_is_stored_twice_at_most(
    server, subscribe, poll, stored, store, clock
):
    subscribe(server.serve("/feed", with_points([0, 30, 10, 50, 20, 40])))
    poll()
    newest, units = stored()[0].id, []
    for points in (9, 900, 1):
        server.serve("/feed", with_points([points, 30, 10, 50, 20, 40]))
        before = store.table.usage.write_units
        assert poll()["articles edited"] == 0
        units.append(store.table.usage.write_units - before)
        clock.advance(DAY)
    assert units == [2, 5, 2]
    assert store.outside.of([newest])[newest] > 0.9


def test_age_is_no_merit():
    random = Random(1)
    ages = [hours * HOUR for hours in range(1, 41)]
    merits = [random.uniform(1, 3) for _ in ages]
    counted = [
        Counted(int(merit * age / 600), age) for merit, age in zip(merits, ages, strict=True)
    ]
    percentiles = [rating.percentile for rating in rate(counted).values()]
    assert correlation(percentiles, merits) > 0.9
    assert abs(correlation(percentiles, ages)) < 0.25


@given(st.lists(st.builds(Counted, st.integers(0, 10**15), st.none() | st.integers(-600, 10**9))))
def test_every_rating_is_a_percentile(counted):
    assert all(0 < rating.percentile < 1 for rating in rate(counted).values())
