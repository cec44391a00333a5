"""`make bench`: Newsvane beside `reader`, then every job, route and command as an archive grows."""

import argparse
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.archive import ROUND, grow, time_jobs
from benchmarks.commands import time_commands
from benchmarks.routes import load, time_routes
from benchmarks.side_by_side import compare
from benchmarks.texts import Text, grown, originals, queries

PARTS = "peer", "jobs", "routes", "load", "commands"


def main() -> None:
    given = _options()
    parts, texts = set(given.parts or PARTS), originals(given.data)
    if "peer" in parts:
        compare(texts[: given.entries], given.repeats)
    for size in given.sizes if parts - {"peer"} else ():
        _measure_at(size, parts, texts, given)


def _measure_at(
    size: int, parts: set[str], texts: Sequence[Text], given: argparse.Namespace
) -> None:
    stream, asked = grown(texts), [ours for ours, _ in queries(texts[:size])]
    measures = {
        "jobs": lambda folder: time_jobs(folder, size, stream),
        "routes": lambda folder: time_routes(folder, size, asked, given.only),
        "load": lambda folder: load(folder, size, stream),
        "commands": lambda folder: time_commands(folder, size, stream, asked[0]),
    }
    with TemporaryDirectory() as scratch:
        archive = (given.keep or Path(scratch)) / f"archive-of-{size}"
        if archive.exists():
            stream = islice(stream, size, None)
        else:
            # Grown elsewhere and then renamed, so that an interruption leaves no partial archive.
            with TemporaryDirectory(dir=archive.parent) as growing:
                grow(Path(growing, "store"), stream, size)
                Path(growing, "store").rename(archive)
        for part, measure in measures.items():
            if part in parts:
                with TemporaryDirectory() as own:
                    measure(shutil.copytree(archive, Path(own, "store")))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="a folder with articles/english.jsonl.gz")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--entries", type=int, default=10_000, help="taken in beside reader")
    parser.add_argument("--repeats", type=int, default=3, help="beside reader; the median counts")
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
