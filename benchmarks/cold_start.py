"""Times the API function's cold start beside importing boto3 and making a client.

Usage, with the variables that `make emulator` prints: python -m benchmarks.cold_start

They run by turns in new processes, with bytecode. The API runs from the unzipped package alone, and
its time covers its import and its first list, for a reader with a token, from DynamoDB and S3.
"""

import argparse
import os
import statistics
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from functions.score.job import score
from infra.package import Target, build_package
from shared.core.settings import Settings
from shared.core.times import system_clock
from shared.runtime.jobs import Run
from shared.storage.store import open_aws
from tests.support.emulator import create_data
from tests.support.gateway import gateway_event
from tests.support.samples import about, publish

_TIMED = """
import time
wall, cpu = time.perf_counter(), time.process_time()
{}
print(time.perf_counter() - wall, time.process_time() - cpu)
"""
_BOTO3 = "import boto3; boto3.client('dynamodb')"
_INSTALLED = sysconfig.get_path("purelib")
_FIRST_LIST = "/api/v1/articles"
_API = """
from functions.api.handler import api
answer = api({!r}, None)
assert answer["statusCode"] == 200 and "title" in answer["body"], answer
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=15)
    given = parser.parse_args()
    if "AWS_ENDPOINT_URL" not in os.environ:
        parser.error("AWS_ENDPOINT_URL must name an emulator.")

    table, bucket, queue_url = create_data()
    store, now = open_aws(table, bucket, queue_url), system_clock()
    publish(store, (about("space", number, now) for number in range(given.articles)))
    score(Run(store, Settings()))
    programs = {
        "boto3 as installed": f"import sys; sys.path[0] = {_INSTALLED!r}; {_BOTO3}",
        "the package's trimmed boto3": _BOTO3,
        "api": _API.format(gateway_event(store.readers.add("ada", now)[1], "GET", _FIRST_LIST)),
    }
    variables = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    variables |= {
        "NEWSVANE_TABLE": table,
        "NEWSVANE_BUCKET": bucket,
        "NEWSVANE_QUEUE_URL": queue_url,
    }

    with TemporaryDirectory() as scratch:
        build_package(Target.local_processes(), package := Path(scratch, "package.zip"), print)
        with ZipFile(package) as archive:
            archive.extractall(scratch)
        rounds = [
            {name: _time(program, scratch, variables) for name, program in programs.items()}
            for _ in range(given.repeats)
        ]
    for index, clock in enumerate(("wall", "CPU")):
        medians = {name: statistics.median(run[name][index] for run in rounds) for name in programs}
        api = medians.pop("api")
        print(f"{clock}: API {api:.3f} s")
        for name, seconds in medians.items():
            print(f"  {api / seconds:.2f} times {name}, {seconds:.3f} s")


def _time(program: str, folder: str, variables: dict[str, str]) -> list[float]:
    command = [sys.executable, "-S", "-c", _TIMED.format(program)]
    printed = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    return [float(seconds) for seconds in printed.split()]


if __name__ == "__main__":
    main()
