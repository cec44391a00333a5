"""An AWS emulator for the tests that ask for one, and no AWS at all for the rest."""

import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from shared.storage.store import Store, open_aws

LAUNCHER = Path(__file__).parents[2] / "localstack" / "run_ministack.py"
GIVEN_URL = os.environ.get("AWS_ENDPOINT_URL")


def pytest_addoption(parser):
    parser.addoption(
        "--without-dynamodb",
        action="store_true",
        help="Pair S3 and SQS with the embedded table, for LocalStack installed with pip.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "emulator_url" in item.fixturenames or item.get_closest_marker("aws"):
            item.add_marker(pytest.mark.aws)
            item.add_marker(pytest.mark.xdist_group("aws"))  # one worker, and so one emulator


@pytest.fixture(scope="session", autouse=True)
def _no_aws():
    """Sends stray AWS requests, from child processes too, to a port of ours that refuses them."""
    with socket.socket() as deaf, pytest.MonkeyPatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield


@pytest.fixture(scope="session")
def emulator_url(tmp_path_factory):
    if GIVEN_URL:
        yield GIVEN_URL
        return
    with ministack(tmp_path_factory.mktemp("ministack") / "log.txt") as url:
        yield url


@contextmanager
def ministack(log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, LAUNCHER, "--port", str(port)]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as launcher,
    ):
        try:
            assert launcher.stdout.readline(), log.read_text()
            yield f"http://127.0.0.1:{port}"
        finally:
            launcher.terminate()


@pytest.fixture
def emulator(emulator_url, monkeypatch):
    """Points boto3, and the commands that a test runs, at the emulator."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", emulator_url)
    return emulator_url


@pytest.fixture
def aws_store(emulator, request):
    if not request.config.getoption("without_dynamodb"):
        return open_aws(*create_data())
    remote = open_aws(*create_data(with_table=False))
    return Store(request.getfixturevalue("store").table, remote.blobs, remote.queue)


def create_data(*, with_table=True):
    """A new table, bucket and queue, as open_aws() takes them."""
    import boto3

    name = f"test-{secrets.token_hex(8)}"
    if with_table:
        boto3.client("dynamodb").create_table(
            TableName=name,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": k, "AttributeType": "S"} for k in ("pk", "sk")],
            KeySchema=[
                {"AttributeName": "pk", "KeyType": "HASH"},
                {"AttributeName": "sk", "KeyType": "RANGE"},
            ],
        )
    boto3.client("s3").create_bucket(Bucket=name)
    return name, name, boto3.client("sqs").create_queue(QueueName=name)["QueueUrl"]


@pytest.fixture(params=["embedded", pytest.param("aws", marks=pytest.mark.aws)])
def any_store(request):
    return request.getfixturevalue("aws_store" if request.param == "aws" else "store")
