"""A month's AWS bill, from a simulated day. docs/reference/cost.md explains it.

    python -m benchmarks.cost [--data FOLDER] [--hours 4] [--only busy|small|idle]

FOLDER holds articles/english.jsonl.gz, in the import format. Without it, text is generated.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Mapping
from itertools import filterfalse
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from benchmarks.cost import strangers
from benchmarks.cost.archive import extrapolate, stored_bytes
from benchmarks.cost.bill import GIGABYTE, Line, monthly
from benchmarks.cost.day import Stack, UsedStack, separate_caches
from benchmarks.cost.meter import Used, gigabyte_seconds
from benchmarks.cost.publishers import publishing
from benchmarks.cost.template import Template, read_template
from benchmarks.cost.workloads import BUSY, SMALL, Workload
from benchmarks.texts import originals
from functions.aggregate import schedule
from shared.core.times import DAY, HOUR, MINUTE
from shared.storage.content.packs import is_pack

# The most dollars a month: at list prices, and with the free tier.
TARGETS = {"busy": (12, 7.50), "small": (inf, 1), "idle": (3, 3)}
NOTIFY_TARGET = 0.10
# Warm-up before measuring: until every feed has been polled and old blobs are being deleted.
_LEAD_IN = 80 * MINUTE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--hours", type=int, default=4, choices=range(2, 23), metavar="2..22")
    parser.add_argument("--only", choices=TARGETS, help="Price this site alone.")
    arguments, template = parser.parse_args(), read_template()

    bills = {}
    for site in [arguments.only] if arguments.only else TARGETS:
        print(f"\nThe {site} site", flush=True)
        with TemporaryDirectory() as folder:
            bills[site] = _bill(site, Path(folder), template, arguments.data, arguments.hours)
        _show_bill(bills[site])
    missed = [
        f"${target:.2f} for the {site} site {prices}"
        for site, bill in bills.items()
        for (prices, total), target in zip(_totals(bill).items(), TARGETS[site], strict=True)
        if total > target
    ]
    if not (arguments.only or strangers.report(template)):
        missed.append(f"${strangers.TARGET} for strangers")
    if missed:
        sys.exit(f"That misses a target: {'; '.join(missed)}.")


def _bill(site: str, folder: Path, template: Template, data: Path | None, hours: int) -> list[Line]:
    if site == "busy":
        return _used(folder, template, BUSY, data, hours * HOUR)
    if site == "small":
        # It takes longer for one reader to make each kind of request.
        return _used(folder, template, SMALL, data, min(3 * hours, 22) * HOUR)
    return _idle(folder, template)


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


def _totals(bill: list[Line]) -> dict[str, float]:
    return {
        "at list prices": _total(bill),
        "with the free tier": _total([line.beyond_free_tier for line in bill]),
    }


def _used(
    folder: Path, template: Template, workload: Workload, data: Path | None, seconds: int
) -> list[Line]:
    hourly = mock.patch.multiple(schedule, MIN_INTERVAL=HOUR, MAX_INTERVAL=HOUR)
    with publishing(originals(data), workload.feeds) as publishers, hourly, separate_caches():
        stack, scale = UsedStack(folder, template, workload, publishers), DAY / seconds
        print("Filling the feeds and the board", file=sys.stderr)
        stack.settle()
        print("Running", file=sys.stderr)
        stack.run_for(_LEAD_IN)
        before = stored_bytes(stack.store)
        stack.start_counting()
        stack.run_for(seconds)
        daily = {name: _scaled(used, scale) for name, used in stack.readings().items()}
        counts, writes = _scaled(stack.counts, scale), _scaled(stack.meter.units_by_kind, scale)
        growth = _scaled(stored_bytes(stack.store) - before, scale)
        derived = filterfalse(is_pack, stack.store.blobs.names())
        blobs = sum(len(stack.store.blobs.get(name)) for name in derived)
        stack.midnight()

    searches = stack.by_request["search"]["invocations"] * scale
    views = min(searches, len(stack.batches) * scale)
    terms = _scaled(Counter(stack.audience.sought), scale)
    archive = extrapolate(stack.store, workload.articles, growth, stack.batches, terms, views)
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
    return monthly(daily, template, sum(archive.table_bytes.values()), blobs + archive.pack_bytes)


def _scaled(used: Counter[str], scale: float) -> Used:
    return Used({name: amount * scale for name, amount in used.items()})


def _show_bill(bill: list[Line]) -> None:
    print(f"\n{'A month':28}{'Amount':>14}{'List':>8}{'Free tier':>11}")
    for line in bill:
        amount = f"{line.amount:,.{2 if line.amount % 1 > 0 and line.amount < 100 else 0}f}"
        print(f"{line.name:28}{amount:>14}{line.dollars:8.2f}{line.beyond_free_tier.dollars:11.2f}")
    listed, with_free_tier = _totals(bill).values()
    print(f"{'Dollars':42}{listed:8.2f}{with_free_tier:11.2f}", flush=True)


def _show(title: str, amounts: Mapping[str, float]) -> None:
    largest_first = sorted(amounts.items(), key=lambda pair: -pair[1])
    print(f"{title}:", ", ".join(f"{name} {n:,.0f}" for name, n in largest_first if n >= 1))


if __name__ == "__main__":
    main()
