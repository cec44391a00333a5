import pytest
from msgspec import structs

from functions.score.backfill import backfill
from functions.score.job import score
from shared.models.features.features import read_features
from shared.storage.backends.protocols import Delete
from shared.storage.content.articles import article_key
from tests.support.samples import about, publish


@pytest.fixture
def analysed_today(run, clock):
    """Stores articles as they were before the embedding. Gives their current arrivals."""
    store = run.store
    ids = [card.id for card in publish(store, (about("space", n, clock()) for n in range(7)))]
    score(run)
    arrivals = store.articles.arrivals(ids)
    store.table.write_many(store.articles.features_writes(ids, without_embedding))
    store.heads.commit(store.heads.read("score"), clock(), parts={}, notes={"analysis": 1})
    assert store.articles.arrivals(ids) != arrivals
    return arrivals


def without_embedding(_, stored):
    return structs.replace(read_features(stored), embedding=b"", schema=1).to_bytes()


def test_the_backfill_resumes_and_changes_nothing_but_the_analysis(
    run, analysed_today, monkeypatch
):
    monkeypatch.setattr("functions.score.backfill._BATCH", 3)
    assert backfill(run, run.store.heads.resume("score")) == {"articles analysed again": 3}
    assert not run.store.profiles.rebuild_request()

    assert score(run) == {"articles analysed again": 4}

    assert run.store.articles.arrivals(analysed_today) == analysed_today
    assert run.store.profiles.rebuild_request()
    assert score(run) == {}


def test_a_late_write_does_not_revive_a_deleted_article(run, analysed_today):
    store, gone = run.store, next(iter(analysed_today))
    writes = store.articles.features_writes([gone], lambda *_: analysed_today[gone].features)
    store.table.write(Delete(article_key(gone, "arrival")))
    store.table.write_many(writes)
    assert writes
    assert store.articles.arrivals([gone]) == {}
