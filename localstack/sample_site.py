"""Deploys Newsvane to the emulator at AWS_ENDPOINT_URL, with the demo's fictional feeds.

It prints the site's address. Running it again deploys the code as it is now.
"""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import boto3
from botocore.config import Config

from infra.emulators import LOCALSTACK_HOST, Emulator, identify
from infra.stack import Stack
from newsvane.demo.samples import Outlet, Samples, load_samples
from newsvane.feed_server import Channel, Item, rss_document
from shared.core.times import DAY, MINUTE, system_clock

_BUCKET = "newsvane-sample-feeds"
_BETWEEN_ARTICLES = 11 * MINUTE


def publish(stack: Stack, name: str, feed: bytes) -> str:
    """Puts a feed in the emulator's S3, since a function's container cannot reach our loopback.

    Returns an address that works for the functions and for this machine.
    """
    endpoint = str(stack.emulator_url)
    s3 = boto3.client("s3", endpoint_url=endpoint)
    s3.create_bucket(Bucket=_BUCKET)
    s3.put_object(Bucket=_BUCKET, Key=name, Body=feed, ContentType="application/rss+xml")
    if identify(stack) is Emulator.LOCALSTACK:
        return f"http://s3.{LOCALSTACK_HOST}:{urlsplit(endpoint).port}/{_BUCKET}/{name}"
    # MiniStack enforces IAM.
    signer = boto3.client("s3", endpoint_url=endpoint, config=Config(signature_version="s3v4"))
    return signer.generate_presigned_url("get_object", {"Bucket": _BUCKET, "Key": name}, 7 * DAY)


def sample_feed(samples: Samples, outlet: Outlet, now: int) -> bytes:
    items = [
        Item(
            sample.title,
            sample.url,
            now - sample.day * DAY - n * _BETWEEN_ARTICLES,
            sample.paragraphs,
        )
        for n, sample in enumerate(samples.articles)
        if sample.host == outlet.host
    ]
    return rss_document(Channel("", outlet.name, items))


def main() -> None:
    stack = Stack(os.environ.get("NEWSVANE_STACK") or "newsvane")
    if stack.emulator_url is None:
        sys.exit("AWS_ENDPOINT_URL must name an emulator.")
    # The fictional articles have no pages to fetch.
    os.environ.update(NEWSVANE_STACK=stack.name, NEWSVANE_FULL_TEXT="off")
    address = _newsvane("deploy", "--yes", "--function-url")
    if _newsvane("feeds", "list", "--json") == "[]":
        samples, now = load_samples(), system_clock()
        for outlet in samples.outlets:
            url = publish(stack, f"{outlet.host}.xml", sample_feed(samples, outlet, now))
            _newsvane("feeds", "add", url, "--category", outlet.category)
        _newsvane("run")  # sooner than the schedules would
    print(address)


def _newsvane(*arguments: str) -> str:
    command = [str(Path(sys.executable).with_name("newsvane")), *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout.strip()


if __name__ == "__main__":
    main()
