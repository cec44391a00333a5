import subprocess
import time

from functions.aggregate import polling
from shared.storage.jobs.pending import Work
from tests.support.bad_servers import behave, misbehave
from tests.support.command import EXECUTABLE, Command


def waiting_ids(store):
    return [article_id for entry in store.pending.entries(Work.SCORE) for article_id in entry.ids]


def test_bad_servers_keep_no_other_feed_from_arriving(server, subscribe, poll, store, monkeypatch):
    def fetch_briefly(address, **options):
        seconds = 0.3 if address.endswith(("stall", "drip")) else 20
        return fetch_feed(address, seconds=seconds, **options)

    fetch_feed = polling.fetch_feed
    monkeypatch.setattr(polling, "fetch_feed", fetch_briefly)
    causes, (good, articles) = misbehave(server, patience=2), behave(server, feeds=5)
    for url in [*causes, *good]:
        subscribe(url)
    assert poll()["articles added"] == articles
    for url, cause in causes.items():
        assert cause in store.feeds.at(url).state.error


def test_the_run_after_kill_9_completes_the_set(server, subscribe, poll, store, settings, stored):
    urls, articles = behave(server, feeds=5)
    for url in urls:
        subscribe(url)
    environment = Command(settings.data_dir).environment
    with subprocess.Popen([EXECUTABLE, "run", "aggregate"], env=environment) as running:
        while running.poll() is None and len(waiting_ids(store)) < 1000:
            time.sleep(0.005)
        running.kill()
    assert 1000 <= len(waiting_ids(store)) < articles
    poll()
    assert len(waiting_ids(store)) == len({article.url for article in stored()}) == articles
