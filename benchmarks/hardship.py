"""The real command against bad servers, killed and run again: `python -m benchmarks.hardship`."""

import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Newsvane
from benchmarks.meter import peak_megabytes
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.pending import Work
from shared.storage.store import Store, open_embedded
from tests.support.bad_servers import behave, misbehave
from tests.support.command import EXECUTABLE
from tests.support.feed_server import FeedServer

# Makes the feed of 10,000 entries 12 MB.
WORDS = 200


def stored_ids(store: Store) -> list[str]:
    return [article_id for entry in store.pending.entries(Work.SCORE) for article_id in entry.ids]


def main() -> None:
    with FeedServer() as server, TemporaryDirectory() as scratch:
        store = open_embedded(Path(scratch))
        causes = misbehave(server, patience=60)
        good, articles = behave(server, feeds=50, words=WORDS)
        store.feeds.add(map(Subscription, [*causes, *good]))
        command = [EXECUTABLE, "run", "aggregate"]
        environment = Newsvane(Path(scratch)).environment
        for share in (0.1, 0.5):
            with subprocess.Popen(command, env=environment) as running:
                while running.poll() is None and len(stored_ids(store)) < share * articles:
                    time.sleep(0.02)
                running.kill()
            print(f"Killed with {len(stored_ids(store)):,} articles stored")
        started = time.monotonic()
        subprocess.run(command, env=environment, check=True)
        ids = stored_ids(store)
        urls = {article.url for article in store.articles.get_many(ids).values()}
        megabytes = peak_megabytes(resource.RUSAGE_CHILDREN)
        print(f"{len(ids):,} stored, {len(urls):,} distinct, of {articles:,}")
        print(f"Last run {time.monotonic() - started:.0f} s; peak memory {megabytes:.0f} MB")
        for feed in store.feeds.all():
            if feed.state.error:
                print(feed.address.rpartition("/")[2], feed.state.error, sep=": ")


if __name__ == "__main__":
    main()
