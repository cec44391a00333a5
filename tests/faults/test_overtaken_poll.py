"""A poll stalls at each of its writes in turn, while the feed changes and is polled again."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

from functions.aggregate.job import aggregate
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import open_embedded
from tests.support.faults import Killed, die, interrupted
from tests.support.feed_server import FeedServer, posts, rss


def die_at_the_end(save_state, feed, state):
    return save_state(feed, state) if state.is_being_read else die()


def test_a_stalled_poll_never_puts_old_words_back(run, tmp_path):
    with FeedServer() as server:

        def publish(words, numbers):
            return server.serve("/feed", rss(*posts(numbers, description=words)))

        def overtake(run, happened):
            happened.append(True)
            publish("Third", [2, 1])
            aggregate(run)

        for at_write in count(1):
            store, happened = open_embedded(tmp_path / str(at_write)), []
            run = replace(run, store=store, force=True)
            store.feeds.add([Subscription(publish("First", [1]))])
            aggregate(run)
            publish("Second", [2, 1])
            stalled = interrupted(store, at_write, lambda r=run, h=happened: overtake(r, h))
            stalled.feeds.save_state = partial(die_at_the_end, stalled.feeds.save_state)
            with suppress(Killed):
                aggregate(replace(run, store=stalled))
            if not happened:
                break
            aggregate(run)
            ids = distinct_ids(list(store.pending.entries(Work.SCORE)))
            texts = [body.text for body in store.articles.bodies(ids).values()]
            assert texts == ["Third", "Third"], f"at write {at_write}"
    assert at_write > 5
