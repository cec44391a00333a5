"""Times unread counts and lists, and prices marking, on a large archive in the embedded store.

The articles are stored as score would leave them, without analysing them. Score builds the streams.

Usage: python -m benchmarks.unread [--feeds N] [--articles N]
"""

import argparse
import json
import random
import tempfile
from functools import partial
from itertools import count, islice
from pathlib import Path

from pyroaring import BitMap

from benchmarks.connection import Connection
from benchmarks.for_you import measure
from benchmarks.measuring import BILLED, report
from benchmarks.texts import generated
from functions.api.http.calls import Site
from functions.api.http.routing import API_ROOT
from functions.score.backfill import analysis_note
from functions.score.job import score
from functions.score.numbering import numbering_note
from shared.core.batches import batched
from shared.core.records import MAX_SUMMARY_LENGTH, Arrival, Article, Listing, stable_id
from shared.core.settings import Settings
from shared.core.times import DAY, system_clock
from shared.models.lists.board import Board, worth_keeping
from shared.models.reader.marks import Change
from shared.runtime.jobs import Run
from shared.storage.backends.protocols import Put, Write
from shared.storage.content.articles import CARD, article_key, first_listing
from shared.storage.content.feeds import Subscription
from shared.storage.snapshots.boards import JOB
from shared.storage.store import Store, open_embedded
from tests.support.http import serving

_CATEGORIES = 20
_SPAN = 60 * DAY
_BATCH = 2000
_TEXTS = 5000  # distinct ones, used in turn
_FEATURE_BYTES = 1000  # about what an article's take, so that reading one costs as much


def fill(store: Store, sizes: argparse.Namespace, now: int, rng: random.Random) -> list[Listing]:
    feeds = store.feeds.add(
        [
            Subscription(f"https://site{n}.example/feed", f"subject {n % _CATEGORIES}")
            for n in range(sizes.feeds)
        ]
    )
    texts, listings = list(islice(generated(), _TEXTS)), []

    def article(n: int) -> Article:
        (title, text), feed = texts[n % _TEXTS], rng.randrange(sizes.feeds)
        arrived = now - _SPAN + n * _SPAN // sizes.articles
        return Article(
            stable_id(str(n)),
            title,
            f"subject {feed % _CATEGORIES}",
            first_seen=arrived,
            published=arrived - rng.randrange(DAY),
            source=f"site{feed}.example",
            summary=text[:MAX_SUMMARY_LENGTH],
            feed=feeds[feed].id,
        )

    for batch in batched(map(article, range(sizes.articles)), _BATCH):
        numbers, pages = store.numbers.append_writes(batch)
        writes: list[Write] = [*pages]
        for card in batch:
            features = rng.randbytes(_FEATURE_BYTES)
            arrival = Arrival(card.id, rng.uniform(0, 100), features, number=numbers[card.id])
            writes.append(Put(article_key(card.id, "card"), CARD.to_item(card)))
            writes += store.articles.arrival_writes(card, arrival)
            listings.append(first_listing(card, arrival))
        store.table.write_many(writes)
    head, board = store.heads.read(JOB), Board(worth_keeping(listings, now), now)
    notes: dict[str, str | int] = {**numbering_note(head), **analysis_note(head)}
    store.heads.commit(head, now, parts=store.boards.parts(board), notes=notes)
    return listings


def main(sizes: argparse.Namespace, folder: Path) -> None:
    store, settings, now = open_embedded(folder), Settings(data_dir=folder), system_clock()
    rng, run = random.Random(0), Run(store, settings, lambda: now)
    listings = fill(store, sizes, now, rng)
    rows = [["Building the streams", *measure(store, partial(score, run), 1)]]

    # Half is read, at random, which is the most that a bitmap can cost.
    reader, token = store.readers.add("reader", now - _SPAN)
    read = BitMap(listing.number for listing in rng.sample(listings, len(listings) // 2))
    store.marks.change(reader.id, [(Change.READ, read)])
    unread = (listing.article for listing in listings[::-1] if listing.number not in read)
    sample, event_ids = next(unread), count()

    with serving(Site(store, settings, run.clock)) as site:
        ask = Connection.of_readers(site.origin, [token]).ask

        def mark_one() -> None:
            event = {"id": next(event_ids), "article": next(unread).id, "kind": "mark_read"}
            ask("POST", f"{API_ROOT}/events", {"events": [event]})

        counts = partial(ask, "GET", f"{API_ROOT}/me/unread")
        rows.append(["A process's first counts", *measure(store, counts, 1)])
        assert json.loads(counts())["total"] == len(listings) - len(read)
        rows.append(["Unread counts", *measure(store, counts)])
        for label, query in {
            "Newest": "sort=new",
            "Unread, newest": "sort=new&unread=true",
            "Unread, newest, of a feed": f"sort=new&unread=true&feed={sample.feed}",
            "Unread, hot": "unread=true",
        }.items():
            page = partial(ask, "GET", f"{API_ROOT}/articles?{query}")
            assert json.loads(page())["items"]
            rows.append([label, *measure(store, page)])
        rows.append(["Marking one read", *measure(store, mark_one, 20)])
        for label, body in {
            "Marking a feed read": {"feed": sample.feed},
            "Marking a category read": {"category": sample.category},
            "Marking all read": {},
        }.items():
            rows.append(
                [label, *measure(store, partial(ask, "POST", f"{API_ROOT}/me/read", body), 1)]
            )
        assert json.loads(counts())["total"] == 0
    title = f"{sizes.feeds:,} feeds and {sizes.articles:,} articles"
    report(title, ["", "p50, ms", "p99, ms", "CPU, ms", *BILLED], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=int, default=1000)
    parser.add_argument("--articles", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
