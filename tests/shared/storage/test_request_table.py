import pytest

from shared.core.errors import ConflictError, TooOftenError
from shared.storage.backends.protocols import Key, Put
from shared.storage.store import open_embedded
from tests.support.round_trips import DistantStore

A, B, C = (Key("p", sort) for sort in "abc")


@pytest.fixture
def table(store):
    store.table.write_many([Put(A, {"n": 1}), Put(C, {"n": 3})])
    return store.table


@pytest.fixture
def elsewhere(settings):
    return open_embedded(settings.data_dir).table


def test_a_request_reads_nothing_twice(table):
    with table.request():
        for _ in range(2):
            assert list(table.query("p", first="a", last="b")) == [(A, {"n": 1})]
            assert (table.get(A), table.get(B)) == ({"n": 1}, None)
            assert table.get_many([C, B, A]) == {C: {"n": 3}, A: {"n": 1}}
    assert table.usage.read_units == 2  # the query, and C


def test_a_query_that_stopped_early_says_nothing_of_the_rest(table):
    with table.request():
        next(table.query("p"))
        list(table.query("p", limit=1))
        assert table.get(C) == {"n": 3}
        assert len(list(table.query("p"))) == 2


def test_it_reads_afresh_after_a_refused_write_and_in_the_next_request(table, elsewhere):
    with table.request():
        read = table.get(A)
        elsewhere.write(Put(A, {"n": 2}))
        with pytest.raises(ConflictError):
            table.write(Put(A, {"n": 9}, expect=read))
        assert table.get(A) == {"n": 2}
    elsewhere.write(Put(A, {"n": 3}))
    with table.request():
        assert table.get(A) == {"n": 3}


def test_nothing_is_written_without_permission(table):
    def refuse():
        raise TooOftenError("Too often.", retry_after=1)

    with pytest.raises(TooOftenError), table.request(refuse):
        table.transact([Put(B, {})])
    with pytest.raises(TooOftenError), table.request(refuse):
        table.get(A)
    assert table.get(B) is None


def test_round_trips_count_once_if_made_together_and_all_work_ends(table, settings):
    distant = DistantStore(settings.data_dir)
    get, write = distant.table.get, distant.table.write

    def together():
        with pytest.raises(ZeroDivisionError):
            distant.table.at_once(lambda: 1 / 0, lambda: write(Put(B, get(A))), lambda: get(C))
        return get(B)

    trace = distant.trace(together)
    assert trace.result == {"n": 1}
    assert trace.rounds == [["get p/a", "get p/c"], ["write p/b"], ["get p/b"]]
