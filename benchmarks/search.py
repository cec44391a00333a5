"""Search beside SQLite FTS5, and what indexing costs.

    python -m benchmarks.search speed --articles 10000 [--data FOLDER] [--keep FOLDER]
    python -m benchmarks.search cost --batch 3 [--data FOLDER]

FOLDER holds articles/english.jsonl.gz, in the import format. Without it, text is generated.
"""

import argparse
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.connection import Connection
from benchmarks.measuring import Newsvane, counting, milliseconds, p50_and_p99, report
from benchmarks.texts import Text, grown, originals, queries
from functions.search.job import index
from functions.search.manifest import IndexStore
from functions.search.query import search
from shared.core.batches import batched
from shared.core.records import Arrival, Article, Body, stable_id
from shared.core.settings import Settings
from shared.core.times import DAY, MINUTE
from shared.runtime.jobs import Run, perform
from shared.services.lists import Lists
from shared.storage.backends.limits import item_size
from shared.storage.backends.protocols import Write
from shared.storage.jobs.pending import Entry, Work
from shared.storage.store import Store, open_embedded
from tests.support.round_trips import DistantStore

START = 1_700_000_000


def publish(store: Store, texts: Sequence[tuple[int, Text]], now: int) -> None:
    """Stores articles as the score job would, but without scoring them."""
    cards = [
        Article(
            stable_id(str(n)), title, "general", START + n, url=f"https://s{n % 99}.example/{n}"
        )
        for n, (title, _) in texts
    ]
    store.articles.add(zip(cards, (Body(text) for _, (_, text) in texts), strict=True))
    writes: list[Write] = [entry.delete() for entry in store.pending.entries(Work.SCORE)]
    for card in cards:
        writes += store.articles.arrival_writes(card, Arrival(card.id, 50, bytes(600)))
    writes.append(Entry.of(Work.INDEX, [card.id for card in cards], now).put())
    store.table.write_many(writes)


def run_in(folder: Path, clock: Callable[[], int] = lambda: START) -> Run:
    return Run(open_embedded(folder), Settings(data_dir=folder), clock)


def speed(texts: Sequence[Text], articles: int, batch_size: int, folder: Path) -> None:
    run, peer = run_in(folder), sqlite3.connect(folder / "fts5.db")
    if not peer.execute("SELECT * FROM sqlite_master").fetchall():
        peer.execute("CREATE VIRTUAL TABLE texts USING fts5(title, text, tokenize=porter)")
        for batch in batched(enumerate(islice(grown(texts), articles)), batch_size):
            publish(run.store, batch, START)
            index(run)
            peer.executemany("INSERT INTO texts VALUES (?, ?)", [text for _, text in batch])
        peer.execute("INSERT INTO texts(texts) VALUES ('optimize')")
        peer.commit()
        index(run_in(folder, lambda: START + DAY))

    def ask_peer(query: str) -> None:
        peer.execute(
            "SELECT title, snippet(texts, 1, '<mark>', '</mark>', '…', 32) FROM texts "
            "WHERE texts MATCH ? ORDER BY rank LIMIT 20",
            [query],
        ).fetchall()

    with Newsvane(folder).serving() as site:
        ask = Connection(site.origin).search
        ask(texts[0][0])
        time.sleep(2)  # for the scheduler beside it to start
        # Alternating, so that both see the same load on the machine.
        times = [
            (milliseconds(ask, ours), milliseconds(ask_peer, theirs))
            for ours, theirs in queries(texts[:articles])
        ]
    segments = len(IndexStore(run.store.table).manifest().segments)
    ours, theirs = map(p50_and_p99, zip(*times, strict=True))
    report(
        f"{articles:,} articles in {segments} segments",
        ["", "Newsvane, ms", "FTS5, ms", "Ratio"],
        [(*row, row[1] / row[2]) for row in zip(("p50", "p99"), ours, theirs, strict=True)],
    )


def cost(texts: Sequence[Text], batch_size: int, folder: Path) -> None:
    """Runs the job once a simulated minute, and counts all its writes, including sweeps."""
    now, spent = START, Counter[str]()
    run = run_in(folder, lambda: now)
    table = run.store.table
    for batch in [*batched(enumerate(texts), batch_size), []]:
        now += MINUTE if batch else DAY
        if batch:
            publish(run.store, batch, now)
        with counting(run.store, spent):
            perform("search", index, run)
    stored = sum(item_size(key, item) for key, item in table.scan() if "segment#" in key.partition)
    size = len(texts)
    units, cpu = (spent[column] / size for column in ("Write units", "CPU"))
    print(f"An article: {units:.2f} write units, {cpu:.2f} ms of CPU, {stored // size:,} bytes.")
    query = next(ours for ours, _ in queries(texts) if ours.count(" ") == 2 and '"' not in ours)
    cold = DistantStore(run.settings.data_dir)
    trace = cold.trace(lambda: search(cold, Lists(cold), query))
    print(f"Round trips in turn for a cold three-word query: {len(trace.rounds)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "cost"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--articles", type=int, default=10_000)
    parser.add_argument("--batch", type=int, default=20, help="articles in a tick")
    parser.add_argument("--keep", type=Path, help="where speed keeps its stores for another run")
    given = parser.parse_args()
    texts = originals(given.data)
    with TemporaryDirectory() as scratch:
        if given.measure == "speed":
            speed(texts, given.articles, given.batch, given.keep or Path(scratch))
        else:
            cost(list(islice(grown(texts), given.articles)), given.batch, Path(scratch))


if __name__ == "__main__":
    main()
