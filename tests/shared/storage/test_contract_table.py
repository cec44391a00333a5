from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from shared.core.errors import ConflictError, StorageError, StorageLimitError
from shared.storage.backends import limits
from shared.storage.backends.protocols import Delete, Key, Put, Update

A, B, C = (Key("p", sort) for sort in "abc")


@pytest.fixture
def table(any_store):
    return any_store.table


def numbered(count):
    return [Key("p", f"{number:04}") for number in range(count)]


def sorts(rows):
    return [key.sort for key, _ in rows]


def test_values_keep_their_types_whatever_their_names(table):
    item = {"data": b"\x00\xff", "name": "Ειδήσεις 🗞", "count": -(2**63), "a.b": "", "#c": b""}
    assert table.write(Put(A, item)) is None
    assert table.get(A) == item
    assert table.write(Update(A, set={"a.b": "1"}, expect=item)) == item | {"a.b": "1"}


def test_an_item_without_attributes_is_not_an_absent_one(table):
    table.write(Put(A, {}))
    assert (table.get(A), table.get(B)) == ({}, None)
    assert table.get_many([A, B, A]) == {A: {}}


def test_fixed_items_cost_half_and_absent_ones_are_asked_for_twice(table):
    item = {"data": bytes(5000)}
    table.write(Put(A, item))
    assert table.get_fixed([A, B, A]) == {A: item}
    assert table.usage.read_units == 1 + 0.5 + 1


def test_a_glance_at_a_partition_costs_half(table):
    first, second = Key("shelf", "1"), Key("shelf", "2")
    table.write_many([Put(second, {"data": bytes(5000)}), Put(first, {})])
    assert list(table.glance("shelf")) == [first, second]
    assert table.glance("shelf", limit=1) == {first: {}}
    assert table.glance("shelf", sort=second.sort).keys() == {second}
    assert table.glance("bare") == {}
    assert table.usage.read_units == 1 + 0.5 + 1 + 0.5


def test_a_failed_expectation_changes_nothing(table):
    table.write(Put(A, {"n": 1}))
    for expect in ({"n": 2}, {"n": "1"}, {"n": None}, {"n": 1, "m": 1}):
        for write in (Put(A, {}, expect), Update(A, {"n": 1}, expect=expect), Delete(A, expect)):
            with pytest.raises(ConflictError):
                table.write(write)
    assert table.get(A) == {"n": 1}


def test_adding_to_text_is_an_error_but_no_conflict(table):
    table.write(Put(A, {"n": "one"}))
    for write in (table.write, lambda update: table.transact([update])):
        with pytest.raises(StorageError) as raised:
            write(Update(A, add={"n": 1}))
        assert not isinstance(raised.value, ConflictError)


def test_a_transaction_writes_everything_or_nothing(table):
    table.write(Put(C, {"n": 1}))
    with pytest.raises(ConflictError, match="sort='c'"):
        table.transact([Put(A, {}), Update(B, add={"n": 1}), Delete(C, expect={"n": 2})])
    assert dict(table.scan()) == {C: {"n": 1}}
    table.transact([Put(A, {}), Update(B, add={"n": 1}), Delete(C, expect={"n": 1})])
    assert dict(table.scan()) == {A: {}, B: {"n": 1}}


def test_many_writes_name_the_refused_and_make_the_rest(table):
    keys = numbered(60)
    table.write_many([Put(key, {"n": 0}) for key in keys[::2]])
    refused = table.write_many([Put(key, {"n": 1}, expect={"n": None}) for key in keys])
    assert refused == set(keys[::2])
    assert table.get_many(keys) == {key: {"n": n % 2} for n, key in enumerate(keys)}


def test_asking_for_nothing_costs_nothing(table):
    assert table.get_many([]) == {}
    assert table.write_many([]) == set()
    assert list(table.query("p", limit=0)) == []
    assert not +table.usage.requests


def test_sort_keys_are_in_utf8_order(table):
    ordered = ["10", "9", "Z", "a", "a#", "é", "\uff5e", "😀"]
    table.write_many([Put(Key("p", sort), {}) for sort in ordered])
    assert sorts(table.query("p")) == ordered
    assert sorts(table.query("p", first="Z", last="é", descending=True)) == ordered[5:1:-1]


def test_long_results_are_paged_and_fetched_as_needed(table):
    keys = numbered(2 * limits.PAGE_ITEMS + 7)
    every = [key.sort for key in keys]
    table.write_many([Put(key, {}) for key in keys])
    next(table.query("p"))
    assert table.usage.requests["Query"] == 1
    assert sorts(table.query("p")) == every
    assert sorts(table.query("p", last="0900", descending=True, limit=600)) == every[900:300:-1]
    assert sorted(sorts(table.scan())) == every
    assert list(table.get_many(keys)) == keys


def test_large_items_overflow_a_page_and_still_all_come(table):
    items = {key: {"data": key.sort.encode() * 99_000} for key in numbered(7)}
    table.write_many([Put(key, item) for key, item in items.items()])
    assert dict(table.query("p")) == dict(table.scan()) == table.get_many(items) == items


def test_the_largest_item_key_and_transaction_fit(table):
    longest = Key("p" * limits.MAX_PARTITION_KEY_BYTES, "é" * (limits.MAX_SORT_KEY_BYTES // 2))
    item = {"data": bytes(limits.MAX_ITEM_BYTES - limits.item_size(longest, {"data": b""}))}
    table.write(Put(longest, item))
    assert table.get(longest) == item
    table.transact([Put(key, {}) for key in numbered(limits.MAX_TRANSACTION_WRITES)])
    assert len(list(table.query("p"))) == limits.MAX_TRANSACTION_WRITES


def test_what_dynamodb_would_refuse_is_refused_before_anything_is_written(table):
    bad_keys = [Key("", "a"), Key("p", ""), Key("p" * 2049, "a"), Key("p", "é" * 513)]
    for key in [*bad_keys, Key("p", "\ud800")]:
        with pytest.raises(StorageLimitError):
            table.get(key)
    for write in [
        *(Put(key, {}) for key in bad_keys),
        Put(A, {"data": bytes(limits.MAX_ITEM_BYTES)}),
        Put(A, {"pk": "q"}),
        Put(A, {"text": "\ud800"}),
        Update(A),
        Update(A, add={"n": 1}, set={"n": 1}),
        Delete(B),
    ]:
        for together in (table.write_many, table.transact):
            with pytest.raises(StorageLimitError):
                together([Put(B, {}), write])
    heavy = [Put(key, {"data": bytes(400_000)}) for key in numbered(11)]
    for writes in ([], [Put(key, {}) for key in numbered(101)], heavy):
        with pytest.raises(StorageLimitError):
            table.transact(writes)
    with pytest.raises(StorageLimitError):
        list(table.query("p", first="a" * 1025))
    assert list(table.scan()) == []


def test_usage_is_counted_as_aws_bills_it(table):
    table.write(Put(A, {"data": bytes(5000)}))  # 5 write units
    table.write_many([*(Put(key, {}) for key in numbered(26)), Update(B, add={"n": 1})])  # 27
    table.transact([Delete(B), Put(C, {})])  # 4
    table.get(A)  # 2 read units
    table.get_many(numbered(101))  # 101
    list(table.query("p"))  # 2
    assert (table.usage.write_units, table.usage.read_units) == (36, 105)
    assert +table.usage.requests == {
        "PutItem": 1,
        "BatchWriteItem": 2,
        "UpdateItem": 1,
        "TransactWriteItems": 1,
        "GetItem": 1,
        "BatchGetItem": 2,
        "Query": 1,
    }


def test_concurrent_transactions_count_exactly_once_each(table):
    def vote(attempt):
        voter = Key("voters", str(attempt // 3))
        with suppress(ConflictError):
            table.transact([Put(voter, {"n": 1}, expect={"n": None}), Update(A, add={"n": 1})])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(vote, range(90)))
    assert table.get(A) == {"n": 30}


def test_one_of_many_contenders_wins_a_swap(table):
    def contend(number):
        return table.write_many([Put(A, {"winner": number}, expect={"winner": None})])

    with ThreadPoolExecutor(8) as threads:
        refused = list(threads.map(contend, range(16)))
    assert refused.count(set()) == 1
    assert table.get(A) == {"winner": refused.index(set())}
