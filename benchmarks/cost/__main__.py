"""A month's AWS bill, from a simulated day. docs/reference/cost.md explains it.

    python -m benchmarks.cost [--data FOLDER] [--hours 4]

FOLDER holds articles/english.jsonl.gz, in the import format. Without it, text is generated.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from benchmarks.cost import strangers
from benchmarks.cost.archive import extrapolate, stored_bytes
from benchmarks.cost.bill import GIGABYTE, Line, monthly
from benchmarks.cost.day import BusyStack, Stack
from benchmarks.cost.meter import Used, gigabyte_seconds
from benchmarks.cost.publishers import publishing
from benchmarks.cost.template import Template, read_template
from benchmarks.texts import originals
from functions.aggregate import schedule
from shared.core.times import DAY, HOUR, MINUTE

BUSY_TARGET, IDLE_TARGET, NOTIFY_TARGET = 10, 3, 0.10
# Warm-up before measuring: until every feed has been polled and old blobs are being deleted.
_LEAD_IN = 80 * MINUTE
# A feed that is due waits for half a tick on average.
_INTERVAL = HOUR - 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--hours", type=int, default=4, choices=range(2, 23), metavar="2..22")
    arguments, template = parser.parse_args(), read_template()
    with TemporaryDirectory() as folder:
        idle = _idle(Path(folder, "idle"), template)
        busy = _busy(Path(folder, "busy"), template, arguments.data, arguments.hours * HOUR)

    print(f"\n{'A month':28}{'Amount':>14}{'Busy':>8}{'Idle':>8}")
    for line, quiet in zip(busy, idle, strict=True):
        amount = f"{line.amount:,.{2 if line.amount % 1 > 0 and line.amount < 100 else 0}f}"
        print(f"{line.name:28}{amount:>14}{line.dollars:8.2f}{quiet.dollars:8.2f}")
    totals = _total(busy), _total(idle)
    print(f"{'Dollars':42}{totals[0]:8.2f}{totals[1]:8.2f}")
    if not strangers.report(template):
        sys.exit(f"That misses the target of ${strangers.TARGET}.")
    if totals[0] > BUSY_TARGET or totals[1] > IDLE_TARGET:
        sys.exit(f"That misses a target: ${BUSY_TARGET} busy, ${IDLE_TARGET} idle.")


def _idle(folder: Path, template: Template) -> list[Line]:
    stack = Stack(folder, template)
    stack.run_for(DAY)
    daily = stack.readings()
    bill = monthly(daily, template, 0, 0)
    del daily["notify"]
    share = _total(bill) - _total(monthly(daily, template, 0, 0))
    print(f"With no rules or digests, notify costs ${share:.3f} a month.")
    if share > NOTIFY_TARGET:
        sys.exit(f"That misses the target of ${NOTIFY_TARGET:.2f}.")
    return bill


def _total(lines: list[Line]) -> float:
    return sum(line.dollars for line in lines)


def _busy(folder: Path, template: Template, data: Path | None, seconds: int) -> list[Line]:
    hourly = mock.patch.multiple(schedule, MIN_INTERVAL=_INTERVAL, MAX_INTERVAL=_INTERVAL)
    with publishing(originals(data)) as publishers, hourly:
        stack, scale = BusyStack(folder, template, publishers), DAY / seconds
        print("Filling the feeds and the board", file=sys.stderr)
        stack.settle()
        print("Running", file=sys.stderr)
        stack.run_for(_LEAD_IN)
        history = stored_bytes(stack.store)["readers' history"]
        stack.start_counting()
        stack.run_for(seconds)
        daily = {name: _scaled(used, scale) for name, used in stack.readings().items()}
        counts, writes = _scaled(stack.counts, scale), _scaled(stack.meter.units_by_kind, scale)
        history = (stored_bytes(stack.store)["readers' history"] - history) * scale
        blobs = sum(path.stat().st_size for path in (folder / "blobs").rglob("*"))
        stack.midnight()

    searches = stack.by_request["search"]["invocations"] * scale
    views = min(searches, len(stack.batches) * scale)
    terms = _scaled(Counter(stack.audience.sought), scale)
    archive = extrapolate(stack.store, history, stack.batches, terms, views)
    # A few hours hold too few merges to measure, so all segment writes come from the extrapolation.
    daily["search"]["write units"] -= writes.pop("segment")
    for name, used in (*stack.readings().items(), *archive.daily.items()):
        daily[name] += used

    _show("A day's work", counts)
    _show("Write units a day, before midnight's and the archive's", writes)
    _show(
        "Most write units of one key in one invocation, of which only learn's is paced",
        dict(stack.busiest.most_common(8)),
    )
    _show("MB in the table", {k: v * 1024 / GIGABYTE for k, v in archive.table_bytes.items()})
    for name, used in archive.daily.items():
        _show(f"What the archive, of {archive.segments} full segments, adds to {name}", used)
    for kind, used in stack.by_request.items():
        _show(f"A day's requests: {kind}", _scaled(used, scale))
    for name, used in daily.items():
        seconds_billed = gigabyte_seconds(used, template.functions[name].megabytes)
        _show(f"A day of {name}", {**used, "GB-seconds": seconds_billed})
    return monthly(daily, template, sum(archive.table_bytes.values()), blobs)


def _scaled(used: Counter[str], scale: float) -> Used:
    return Used({name: amount * scale for name, amount in used.items()})


def _show(title: str, amounts: Mapping[str, float]) -> None:
    largest_first = sorted(amounts.items(), key=lambda pair: -pair[1])
    print(f"{title}:", ", ".join(f"{name} {n:,.0f}" for name, n in largest_first if n >= 1))


if __name__ == "__main__":
    main()
