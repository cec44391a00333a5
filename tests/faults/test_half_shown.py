"""DynamoDB may show a transaction's pending entry before its cards."""

import pytest

from functions.score.job import score
from shared.core.errors import StorageError
from shared.core.times import HOUR
from shared.storage.backends.protocols import Delete, Put
from shared.storage.content.articles import article_key
from shared.storage.jobs.pending import Work
from tests.support.samples import about, publish


@pytest.fixture
def show_card(run):
    first, _ = publish(run.store, (about("space", number, run.clock()) for number in range(2)))
    key = article_key(first.id, "card")
    card = Put(key, run.store.table.get(key))
    run.store.table.write(Delete(key))
    return lambda: run.store.table.write(card)


def test_an_article_whose_card_is_late_is_scored_at_the_next_tick(run, show_card):
    with pytest.raises(StorageError, match="cannot be read yet"):
        score(run)
    show_card()
    score(run)
    assert len(list(run.store.articles.newest(None))) == 2


def test_a_card_that_never_comes_holds_up_nothing(run, clock, show_card):
    clock.advance(HOUR)
    score(run)
    assert len(list(run.store.articles.newest(None))) == 1
    assert not list(run.store.pending.entries(Work.SCORE))
