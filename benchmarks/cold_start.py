"""Times the API function's cold start beside importing boto3 and making a client.

They run by turns in new processes, with bytecode, against an emulator on loopback. The API's time
covers its import and its first answer, for a reader with a token, from DynamoDB and S3.

Usage: python -m benchmarks.cold_start, which runs the API from the Lambda package and times deploy
"""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest import mock
from zipfile import ZipFile

from benchmarks.measuring import against, cost_of, environment, report
from functions.score.job import score
from infra.package import Target, build_package, stage_sources
from shared.core.settings import Settings
from shared.core.times import system_clock
from shared.runtime.jobs import Run
from shared.storage.store import open_aws
from tests.support.command import EXECUTABLE
from tests.support.deployed import Deployed
from tests.support.emulator import create_data, ministack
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
_TARGET = 2
_AWS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
_API = """
from functions.api.handler import api
answer = api({!r}, None)
assert answer["statusCode"] == 200 and "title" in answer["body"], answer
"""


def compare(*, packaged: bool = False, articles: int = 2000, repeats: int = 5) -> None:
    """Unless `packaged`, the package's code runs on the installed libraries, as boto3 does."""
    with TemporaryDirectory() as scratch, _emulated(Path(scratch)) as url:
        table, bucket, queue_url = create_data()
        store, now = open_aws(table, bucket, queue_url), system_clock()
        publish(store, (about("space", number, now) for number in range(articles)))
        score(Run(store, Settings()))
        token = store.readers.add("ada", now)[1]
        programs = {
            "boto3": f"import sys; sys.path[0] = {_INSTALLED!r}; {_BOTO3}",
            "A list": _API.format(gateway_event(token, "GET", "/api/v1/articles")),
            "A page": _API.format(gateway_event(token, "GET", "/", sort="hot")),
        }
        variables = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        variables |= {"NEWSVANE_TABLE": table, "NEWSVANE_BUCKET": bucket}
        variables["NEWSVANE_QUEUE_URL"] = queue_url
        if packaged:
            build_package(Target.local_processes(), package := Path(scratch, "package.zip"), print)
            with ZipFile(package) as archive:
                archive.extractall(scratch)
        else:
            stage_sources(scratch)
            variables["PYTHONPATH"] = _INSTALLED
        runs = [
            {name: _time(program, scratch, variables) for name, program in programs.items()}
            for _ in range(repeats + 1)
        ][1:]  # the first may write bytecode
        rows = []
        for index, clock in enumerate(("elapsed", "CPU")):
            medians = {name: median(run[name][index] for run in runs) for name in programs}
            boto3 = medians.pop("boto3")
            rows += [
                (f"{name}, {clock}", *against(seconds, boto3, _TARGET))
                for name, seconds in medians.items()
            ]
        report("Cold start", ["Seconds", "The API", "boto3", "Ratio", "Target"], rows)
        if packaged:
            _time_deployment(Deployed(url, Path(scratch, "data")).command().environment)


@contextmanager
def _emulated(folder: Path) -> Iterator[str]:
    """Points boto3 at a new emulator, with no credentials but made-up ones."""
    others = {name: value for name, value in environment().items() if not name.startswith("AWS_")}
    with (
        ministack(folder / "emulator.log") as url,
        mock.patch.dict(os.environ, others | _AWS | {"AWS_ENDPOINT_URL": url}, clear=True),
    ):
        yield url


def _time_deployment(variables: dict[str, str]) -> None:
    lines = "deploy --yes", "deploy --yes", "destroy --yes --delete-data"
    rows = [(line, *cost_of([EXECUTABLE, *line.split()], variables)) for line in lines]
    report("Deploying to the emulator", ["newsvane", "Seconds", "Of CPU", "Peak MB"], rows)


def _time(program: str, folder: str, variables: dict[str, str]) -> list[float]:
    command = [sys.executable, "-S", "-c", _TIMED.format(program)]
    printed = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    return [float(seconds) for seconds in printed.split()]


if __name__ == "__main__":
    compare(packaged=True)
