"""Any sequence of calls leaves a table equal to a dictionary that was told the same."""

import secrets

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import ConflictError
from shared.storage.backends.protocols import Delete, Key, Put, Update

SORTS = ["a", "ab", "b", "é"]

keys = st.sampled_from(SORTS)
values = st.sampled_from([0, 1, "1", b"1", ""])
items = st.dictionaries(st.sampled_from(["data", "name"]), values)
counters = st.fixed_dictionaries({"count": st.integers(-1, 1)})
expectations = st.dictionaries(
    st.sampled_from(["data", "name", "count"]), st.none() | values, max_size=2
)
writes = st.one_of(
    st.tuples(st.just(Put), keys, items, expectations),
    st.tuples(st.just(Update), keys, counters, items, expectations),
    st.tuples(st.just(Delete), keys, expectations),
)
calls = st.tuples(
    st.sampled_from(["write", "write_many", "transact"]),
    st.lists(writes, min_size=1, max_size=3, unique_by=lambda write: write[1]),
)
bounds = st.sampled_from([None, "", "aa", "z", *SORTS])
queries = st.fixed_dictionaries(
    {
        "first": bounds,
        "last": bounds,
        "descending": st.booleans(),
        "limit": st.none() | st.integers(0, 3),
    }
)


class Model(dict):
    def refuses(self, write):
        item = self.get(write.key, {})
        return any(item.get(name) != value for name, value in write.expect.items())

    def apply(self, write):
        item = self.pop(write.key, {})
        if isinstance(write, Put):
            self[write.key] = write.item
        elif isinstance(write, Update):
            self[write.key] = (
                item | write.set | {"count": item.get("count", 0) + write.add["count"]}
            )

    def query(self, first, last, descending, limit):
        within = [key for key in self if first is None or key.sort >= first]
        within = [key for key in within if last is None or key.sort <= last]
        return [(key, self[key]) for key in sorted(within, reverse=descending)][:limit]


@settings(max_examples=50)
@given(st.lists(calls, min_size=3, max_size=8), st.lists(queries, min_size=2, max_size=4))
def test_a_table_behaves_as_its_model(any_store, calls, queries):
    table, model, partition = any_store.table, Model(), secrets.token_hex(8)
    for method, drawn in calls:
        batch = [kind(Key(partition, sort), *fields) for kind, sort, *fields in drawn]
        batch = batch[:1] if method == "write" else batch
        argument = batch[0] if method == "write" else batch
        refused = {write.key for write in batch if model.refuses(write)}
        if refused and method != "write_many":
            with pytest.raises(ConflictError):
                getattr(table, method)(argument)
        else:
            result = getattr(table, method)(argument)
            for write in batch:
                if write.key not in refused:
                    model.apply(write)
            if method == "write_many":
                assert result == refused
            elif isinstance(argument, Update):
                assert result == model[argument.key]
        assert table.get_many(Key(partition, sort) for sort in SORTS) == model
    for query in queries:
        assert list(table.query(partition, **query)) == model.query(**query)
