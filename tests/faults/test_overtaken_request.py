"""A client gives up on a request that is still running, sends it again and goes on."""

from itertools import count

from functions.score.job import score
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from tests.support.faults import interrupted
from tests.support.samples import about, publish


def test_a_stalled_request_undoes_nothing_that_followed_its_retry(run):
    store, now = run.store, run.clock()
    [article] = publish(store, [about("space", 1, now)])
    score(run)

    def send(store, reader, *kinds):
        events = [Event(article.id, kind, now, id=kind) for kind in kinds]
        record(store, Lists(store), reader.id, events, now)

    for at_write in count(1):
        reader, happened = store.readers.add(f"reader {at_write}", now)[0], []

        def overtake(reader=reader, happened=happened):
            happened.append(True)
            send(store, reader, Kind.LIKE, Kind.BOOKMARK)
            send(store, reader, Kind.UNVOTE, Kind.UNBOOKMARK)

        send(interrupted(store, at_write, overtake), reader, Kind.LIKE, Kind.BOOKMARK)
        if not happened:
            break
        assert not store.votes.of_reader(reader.id, [article.id]), f"at write {at_write}"
        assert not store.bookmarks.of(reader.id), f"at write {at_write}"
    assert at_write > 3
