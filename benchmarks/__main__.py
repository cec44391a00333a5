"""`make bench`: Newsvane beside Miniflux, then every job, route and command as an archive grows."""

import argparse
import runpy
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote_plus

from benchmarks import app_sync, cold_start, miniflux, reading_race, round_trips, side_by_side
from benchmarks.archive import ROUND, grow, report_growth, time_jobs
from benchmarks.commands import time_commands, time_commands_without_a_store
from benchmarks.lists import load, time_lists
from benchmarks.routes import time_routes
from benchmarks.texts import Text, grown, originals, queries
from tests.support.emulator import LAUNCHER

_BESIDE_MINIFLUX = "intake", "sync", "reading"
_ON_ARCHIVES = "jobs", "lists", "reading", "routes", "load", "commands"
_ON_THE_LARGEST = "reading", "routes", "load"
PARTS = "intake", "sync", "round-trips", "cold-start", *_ON_ARCHIVES
_SYNCED = 2_000

# A part that runs on an archive may return figures that must not grow with it.
Figures = Mapping[str, float]


def main() -> None:
    given = _options()
    parts = set(given.parts or PARTS)
    if "cold-start" in parts:
        runpy.run_path(str(LAUNCHER))["install"]()  # while the package index can be reached
    if parts.intersection(_BESIDE_MINIFLUX):
        miniflux.prepare()
    texts = originals(given.data)
    if "intake" in parts:
        with _timed("intake"):
            side_by_side.compare(texts[: ROUND + given.entries], given.repeats)
    if "sync" in parts:
        with _timed("sync"):
            # At least three, as the first shares the server with its warming up.
            app_sync.compare(texts[:_SYNCED], max(given.repeats, 3), full=True)
    for part, measure in ("round-trips", round_trips.main), ("cold-start", cold_start.compare):
        if part in parts:
            with _timed(part):
                measure()
    if "commands" in parts:
        with TemporaryDirectory() as folder, _timed("commands"):
            time_commands_without_a_store(Path(folder), texts)
    if parts.intersection(_ON_ARCHIVES):
        report_growth({size: _measure_at(size, parts, texts, given) for size in given.sizes})


def _measure_at(
    size: int, parts: set[str], texts: Sequence[Text], given: argparse.Namespace
) -> Figures:
    """Grows one archive, and gives each part a copy of it."""
    stream, asked = grown(texts), [ours for ours, _ in queries(texts[:size])]
    measures: dict[str, Callable[[Path], Figures | None]] = {
        "jobs": lambda folder: time_jobs(folder, size, stream),
        "lists": lambda folder: time_lists(folder, size, asked),
        "reading": lambda folder: reading_race.compare(folder, size, texts, asked),
        "routes": lambda folder: time_routes(folder, size, quote_plus(asked[0]), given.only),
        "load": lambda folder: load(folder, size, stream),
        "commands": lambda folder: time_commands(folder, size, stream, asked[0]),
    }
    figures: dict[str, float] = {}
    with TemporaryDirectory() as scratch:
        archive = (given.keep or Path(scratch)) / f"archive-of-{size}"
        if archive.exists():
            stream = islice(stream, size, None)
        else:
            # Grown elsewhere and then renamed, so that an interruption leaves no partial archive.
            with TemporaryDirectory(dir=archive.parent) as growing, _timed(archive.name):
                grow(Path(growing, "store"), stream, size)
                Path(growing, "store").rename(archive)
        for part, measure in measures.items():
            if part in parts and (part not in _ON_THE_LARGEST or size == max(given.sizes)):
                with TemporaryDirectory() as own, _timed(part):
                    figures |= measure(shutil.copytree(archive, Path(own, "store"))) or {}
    return figures


@contextmanager
def _timed(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{name} took {time.perf_counter() - started:.0f} s.\n", flush=True)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="a folder with articles/english.jsonl.gz")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--entries", type=int, default=9_000, help="taken in beside Miniflux")
    parser.add_argument("--repeats", type=int, default=1, help="beside Miniflux; the median counts")
    parser.add_argument("--only", default="", help="time the routes whose names contain this")
    parser.add_argument("--keep", type=Path, help="a folder that keeps archives for the next run")
    given = parser.parse_args()
    if unknown := set(given.parts).difference(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if any(size < ROUND or size % ROUND for size in given.sizes):
        parser.error(f"sizes are multiples of {ROUND}")
    if given.keep:
        given.keep.mkdir(parents=True, exist_ok=True)
    return given


if __name__ == "__main__":
    main()
