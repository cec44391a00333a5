from itertools import count
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import ConflictError
from shared.core.records import stable_id
from shared.storage.content.seen_entries import Fingerprint

FEEDS = map(str, count())


def fingerprint(number, version=0):
    random = Random(f"{number}.{version}")
    return Fingerprint(stable_id(str(number)), *(random.randbytes(6) for _ in range(5)))


def remember(store, feed, fingerprints):
    seen = store.seen_entries
    return seen.remember(feed, seen.recall(feed), fingerprints)


@pytest.mark.parametrize("length", [10, 120, 1000])
def test_a_change_costs_a_few_units_however_long_the_feed(store, length):
    fingerprints = [fingerprint(number) for number in range(length + 120)]
    remember(store, "feed", fingerprints[120:])
    before = store.table.usage.write_units
    for start in reversed(range(120)):
        remember(store, "feed", fingerprints[start : start + length])
    assert store.table.usage.write_units - before <= 2.1 * 120
    assert store.seen_entries.recall("feed").fingerprints == fingerprints[:length]


@settings(max_examples=25)
@given(st.lists(st.dictionaries(st.integers(0, 9), st.integers(0, 1)), max_size=12))
def test_whatever_was_remembered_is_recalled(store, polls):
    feed, constant = next(FEEDS), [fingerprint(number) for number in range(10, 90)]
    for versions in polls:
        fingerprints = [fingerprint(*pair) for pair in versions.items()] + constant
        revision = remember(store, feed, fingerprints)
        recalled = store.seen_entries.recall(feed)
        assert (recalled.revision, set(recalled.fingerprints)) == (revision, set(fingerprints))


def test_of_two_overlapping_polls_one_is_refused(store):
    stale = store.seen_entries.recall("feed")
    remember(store, "feed", [fingerprint(1)])
    with pytest.raises(ConflictError):
        store.seen_entries.remember("feed", stale, [fingerprint(2)])
