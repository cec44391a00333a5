"""Time, memory and what AWS would bill, and the tables that show them."""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

from newsvane.terminal import print_table
from shared.storage.store import Store
from tests.support.command import EXECUTABLE, Command

BILLED = "Round trips", "Read units", "Write units"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the process and its children
    megabytes: float  # at the peak


class Newsvane(Command):
    """The real command, on one folder's store. It fetches no pages."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, NEWSVANE_FULL_TEXT="off")
        self.environment = environment() | {
            name: self.environment[name] for name in ("NEWSVANE_DATA_DIR", "NEWSVANE_FULL_TEXT")
        }

    def cost(self, *arguments: object) -> Cost:
        return cost_of([EXECUTABLE, *arguments], self.environment)


def environment() -> dict[str, str]:
    """Default settings, with bytecode cached as it is for any installed program."""
    left_out = "NEWSVANE_", "PYTHONDONTWRITEBYTECODE"
    return {name: value for name, value in os.environ.items() if not name.startswith(left_out)}


def cost_of(command: Sequence[object], variables: dict[str, str]) -> Cost:
    metered = [sys.executable, "-I", Path(__file__).with_name("meter.py"), *map(str, command)]
    done = subprocess.run(metered, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stdout.split()))


@contextmanager
def counting(store: Store, spent: Counter[str]) -> Iterator[None]:
    """Adds the block's "CPU", in milliseconds, and each of BILLED to `spent`."""

    def so_far() -> dict[str, float]:
        usage = store.table.usage
        billed = usage.requests.total(), usage.read_units, usage.write_units
        return {"CPU": 1000 * time.process_time(), **dict(zip(BILLED, billed, strict=True))}

    spent.subtract(so_far())
    yield
    spent.update(so_far())


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - started)


def p50_and_p99(times: Iterable[float]) -> tuple[float, float]:
    percentiles = quantiles(times, n=100, method="inclusive")
    return percentiles[49], percentiles[98]


def against(figure: float, other: float, target: float | None = None) -> tuple[object, ...]:
    """A report's cells: both figures, their ratio, and the most that it should be."""
    ratio = figure / other
    verdict = f"{target:.2f}, {'met' if ratio <= target else 'MISSED'}" if target else ""
    return figure, other, ratio, verdict


def report(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"{title} (load {os.getloadavg()[0]:.1f})")
    print_table(columns, ([_three_figures(cell) for cell in row] for row in rows))
    sys.stdout.flush()


def _three_figures(cell: object) -> object:
    if not isinstance(cell, float):
        return cell
    return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
