"""Events are recorded on a half-price read of the reader's snapshot, which may be out of date."""

from unittest import mock

import pytest

from functions.score.job import score
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import latest_state, record
from tests.support.samples import about, publish


@pytest.mark.parametrize("snapshots_behind", [1, 2, 3])
def test_an_earlier_snapshot_or_none_logs_the_same(run, snapshots_behind, monkeypatch):
    monkeypatch.setattr("shared.services.personal.events._LONGEST_TAIL", 0)
    store, now = run.store, run.clock()
    articles = publish(store, [about("space", number, now) for number in range(4)])
    score(run)
    reader, logs, snapshots = store.readers.add("Ada", now)[0].id, store.event_logs, []
    likes = [Event(article.id, Kind.LIKE, now, id=article.id) for article in articles]
    for like in likes[:3]:
        snapshots.append(logs.get(reader))
        record(store, Lists(store), reader, [like], now)

    with mock.patch.object(
        logs, "glance", side_effect=[snapshots[-snapshots_behind], logs.get(reader)]
    ):
        record(store, Lists(store), reader, likes[2:], now)

    logged = [action.event for _, batch in logs.log(reader) for action in batch.actions]
    assert logged == likes
    readings = latest_state(store, logs.get(reader)).state.readings
    assert readings.keys() == {article.id for article in articles}
