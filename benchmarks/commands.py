"""Times whole commands, from the start of Python to its exit."""

import json
import shlex
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.archive import ROUND, newest_ids, unsubscribe
from benchmarks.feeds import CATEGORIES, publish
from benchmarks.measuring import Cost, Newsvane, environment, report
from benchmarks.miniflux import cpu_seconds
from benchmarks.texts import Text
from shared.core.times import HOUR, system_clock
from shared.storage.store import open_embedded
from tests.support.command import EXECUTABLE
from tests.support.feed_server import FeedServer

# Commands that go through the whole archive would take minutes on a larger one.
_MAX_WALKED = 10_000
_READS = (
    *("--help", "articles list", "articles list --sort new", "feeds list", "feeds export"),
    *("profiles show", "profiles versions", "readers list", "search {query}"),
)
_EDITS = (
    *("readers add newcomer", "readers export 'voter 0'", "readers change 'voter 0' --banned"),
    *("readers erase 'voter 1' --yes", "articles moderate {article} --hidden"),
    *("feeds rename {feed} Renamed", "categories rename science nature"),
)


def time_commands(folder: Path, size: int, texts: Iterator[Text], query: str) -> None:
    store, newsvane, costs = open_embedded(folder), Newsvane(folder), {}
    history, backup = folder.with_name("history.jsonl"), folder.with_name("backup")

    with FeedServer() as server:
        feeds = publish(server, islice(texts, ROUND), first=size, until=system_clock())
        costs["feeds add"] = newsvane.cost("feeds", "add", feeds[0].url)
        store.feeds.add(feeds)
        for job in ("aggregate", "score", "search"):
            costs[f"run {job}, {ROUND:,} new articles"] = newsvane.cost("run", job)
        costs["run adapt --force"] = newsvane.cost("run", "adapt", "--force")
        costs["run score, rescoring"] = newsvane.cost("run", "score")
        costs["run, with nothing to do"] = newsvane.cost("run")
        values = {"query": query, "feed": feeds[0].url, "article": newest_ids(store, 1)[0]}
        for line in (*_READS, "status", *_EDITS):
            costs[line] = newsvane.cost(*(word.format(**values) for word in shlex.split(line)))
        unsubscribe(store)

    _write(history, ({"title": title, "text": text} for title, text in islice(texts, ROUND)))
    costs[f"articles import, {ROUND:,} rows"] = newsvane.cost("articles", "import", history)
    if size <= _MAX_WALKED:
        for whole_archive in ("articles export", "reindex", "run adapt --rebuild", "repair"):
            costs[whole_archive] = newsvane.cost(*whole_archive.split())
        costs["backup"] = newsvane.cost("backup", backup)
        costs["restore"] = Newsvane(folder.with_name("restored")).cost("restore", backup)
    _report(f"Commands at {size:,} articles", costs)


def time_commands_without_a_store(folder: Path, texts: Iterable[Text]) -> None:
    labelled, start = folder / "labelled.jsonl", system_clock() - ROUND * HOUR
    rows = (
        {"title": title, "text": text, "published": start + number * HOUR, "votes": len(text) % 20}
        | {"category": CATEGORIES[number % len(CATEGORIES)], "story": str(number // 2)}
        for number, (title, text) in enumerate(islice(texts, ROUND))
    )
    _write(labelled, rows)
    costs = {
        f"eval {model}, {ROUND:,} rows": Newsvane(folder).cost("eval", model, labelled)
        for model in ("popularity", "stories", "topics")
    }
    _report("Commands without a store", costs | {"demo, until it serves": _demo()})


def _demo() -> Cost:
    """Its memory is what it holds by then, and not its peak."""
    started, command = time.perf_counter(), [EXECUTABLE, "demo", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with psutil.Popen(command, env=environment(), **pipes) as demo:
        try:
            assert any(line.startswith("Try the API") for line in demo.stdout), "The demo failed."
            seconds = time.perf_counter() - started
            return Cost(seconds, cpu_seconds(demo), demo.memory_info().rss / 2**20)
        finally:
            demo.send_signal(signal.SIGINT)
            demo.communicate()


def _write(file: Path, rows: Iterable[Mapping[str, object]]) -> None:
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def _report(title: str, costs: Mapping[str, Cost]) -> None:
    rows = ((name, *cost) for name, cost in costs.items())
    report(title, ["newsvane", "Seconds", "Of CPU", "Peak MB"], rows)
