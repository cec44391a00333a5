"""Counts the storage round trips that each route waits for in turn, which is what AWS will feel.

Usage: python -m benchmarks.round_trips [TEXT], to see each call of the routes that contain the text
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import report
from tests.support.busy_site import REQUESTS, busy_site, most_round_trips


def main(only: str = "") -> None:
    rows = []
    with TemporaryDirectory() as folder, busy_site(Path(folder)) as site:
        for line in filter(lambda line: only in line, REQUESTS):
            first, trace = site.traces(line, in_new_process=True)
            count, target = len(trace.rounds), most_round_trips(line)
            verdict = f"{target}, {'met' if count <= target else 'MISSED'}" if target else ""
            units = trace.read_units, trace.write_units
            rows.append((line, count, verdict, len(first.rounds), *units))
            if only:
                print(line, *("  " + " | ".join(calls) for calls in trace.rounds), sep="\n")
    columns = ["", "In turn", "Target", "In a new process", "Read units", "Write units"]
    report("Round trips, signed in, with everything on", columns, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
