import pytest

from shared.core.records import Tally
from shared.services.accounts.moderation import change_reader, erase_reader
from shared.storage.jobs.pending import Work, distinct_ids
from tests.support.samples import article, publish


@pytest.mark.parametrize(
    "remove", [erase_reader, lambda *given: change_reader(*given, banned=True)]
)
def test_many_votes_are_taken_back_in_few_requests(store, clock, remove):
    """One by one, some 900 would take longer than the gateway allows."""
    reader, _ = store.readers.add("ada", clock())
    # Each is judged at a time of its own, which makes for the largest transactions.
    articles = publish(store, (article(f"News {n}", clock() - n) for n in range(300)))
    for voted in articles:
        store.votes.cast(reader.id, voted, 1, clock(), weight=500)
    for work in Work.RELIST, Work.LEARN:
        store.pending.apply([entry.delete() for entry in store.pending.entries(work)])
    before = store.table.usage.requests.total()

    remove(store, reader, clock())

    assert store.table.usage.requests.total() - before < 50
    ids = {voted.id for voted in articles}
    assert set(store.votes.tallies(ids).values()) == {Tally()}
    for work in Work.RELIST, Work.LEARN:
        assert set(distinct_ids(list(store.pending.entries(work)))) == ids
