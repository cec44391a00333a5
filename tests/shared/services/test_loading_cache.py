from functools import partial

import pytest

from shared.core.errors import MissingBlobError
from shared.services.loading_cache import LoadingCache
from tests.support.round_trips import DistantStore


@pytest.fixture
def distant(store, settings):
    for name in "abc":
        store.blobs.put(name, name.encode())
    return DistantStore(settings.data_dir)


def loads(distant, cache, names):
    trace = distant.trace(lambda: distant.table.at_once(*(partial(cache, name) for name in names)))
    assert trace.result == [name.encode() for name in names]
    return [call for calls in trace.rounds for call in calls]


def test_those_who_ask_together_share_one_load(distant):
    cache = LoadingCache(distant.table, distant.blobs.get, 2)
    assert loads(distant, cache, "aab") == ["get a", "get b"]


def test_the_least_recently_used_is_dropped(distant):
    cache = LoadingCache(distant.table, distant.blobs.get, 2)
    assert [len(loads(distant, cache, name)) for name in "abacab"] == [1, 1, 0, 1, 0, 1]


def test_a_failure_is_not_kept_and_pushes_nothing_out(distant, store):
    cache = LoadingCache(distant.table, distant.blobs.get, 1)
    loads(distant, cache, "a")
    with pytest.raises(MissingBlobError):
        loads(distant, cache, "d")
    assert loads(distant, cache, "a") == []
    store.blobs.put("d", b"d")
    assert loads(distant, cache, "d") == ["get d"]
