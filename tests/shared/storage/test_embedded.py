"""What the embedded table does in DynamoDB's stead."""

from contextlib import suppress

import pytest

from functions.score.job import score
from shared.core.errors import ConflictError
from shared.storage.backends.protocols import Delete, Key, Put, Update

A, B, C, D = (Key("p", sort) for sort in "abcd")


def test_score_deletes_what_has_expired_and_nothing_else(run, clock):
    table, soon = run.store.table, {"expires": clock() + 60}
    table.write_many([Put(A, soon), Put(B, soon), Put(C, soon), Put(D, {"expires": "never"})])
    table.write_many([Update(B, add={"expires": 60}), Put(C, {})])
    score(run)
    assert len(table.get_many([A, B, C, D])) == 4
    clock.advance(61)
    score(run)
    assert list(table.get_many([A, B, C, D])) == [B, C, D]


@pytest.mark.parametrize(
    ("write", "units"),
    [
        (Delete(A), 5),
        (Delete(B), 1),
        (Put(A, {}), 5),
        (Put(A, {"data": bytes(7000)}), 7),
        (Update(A, add={"n": 1}), 5),
        (Update(A, set={"more": bytes(2000)}), 7),
        (Update(A, add={"n": 1}, expect={"n": 1}), 5),
    ],
)
@pytest.mark.parametrize(("method", "factor"), [("write_many", 1), ("transact", 2)])
def test_a_write_is_billed_by_the_larger_of_before_and_after(store, write, units, method, factor):
    store.table.write(Put(A, {"data": bytes(5000)}))
    with suppress(ConflictError):
        getattr(store.table, method)([write])
    assert store.table.usage.write_units == 5 + units * factor
