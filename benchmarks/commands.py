"""Times whole commands, from the start of Python to its exit."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.archive import ROUND, unsubscribe
from benchmarks.feeds import publish
from benchmarks.measuring import Newsvane, report
from benchmarks.texts import Text
from shared.core.times import system_clock
from shared.storage.store import open_embedded
from tests.support.feed_server import FeedServer

# Commands that go through the whole archive would take minutes on a larger one.
_MAX_WALKED = 10_000
_READ_ONLY = (
    *("--help", "articles list", "articles list --sort new", "feeds list", "feeds export"),
    *("profiles show", "profiles versions", "readers list"),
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
        read_only = {line: line.split() for line in _READ_ONLY} | {"search": ["search", query]}
        for name, arguments in read_only.items():
            costs[name] = newsvane.cost(*arguments)
        unsubscribe(store)
    costs["status"] = newsvane.cost("status")
    costs["readers add"] = newsvane.cost("readers", "add", "newcomer")

    with history.open("w", encoding="utf-8") as lines:
        for title, text in islice(texts, ROUND):
            print(json.dumps({"title": title, "text": text}), file=lines)
    costs[f"articles import, {ROUND:,} rows"] = newsvane.cost("articles", "import", history)
    if size <= _MAX_WALKED:
        for whole_archive in ("articles export", "reindex", "run adapt --rebuild", "repair"):
            costs[whole_archive] = newsvane.cost(*whole_archive.split())
        costs["backup"] = newsvane.cost("backup", backup)
        costs["restore"] = Newsvane(folder.with_name("restored")).cost("restore", backup)
    report(
        f"Commands at {size:,} articles",
        ["newsvane", "Seconds", "Of CPU", "Peak MB"],
        ((name, *cost) for name, cost in costs.items()),
    )
