"""A stack on the emulator, driven as its operator and its readers would drive it."""

import json
import secrets
import time
from urllib.parse import urljoin, urlsplit

import boto3
import urllib3

from infra.emulators import LOCALSTACK_HOST, Emulator, identify
from infra.stack import Stack
from tests.support.command import Command


class Deployed:
    def __init__(self, emulator_url, folder, name=None):
        self.name = name or f"test-{secrets.token_hex(4)}"
        self._emulator_url = emulator_url
        self._folder = folder
        self.cloudformation = self.client("cloudformation")

    def client(self, service):
        return boto3.client(service, endpoint_url=self._emulator_url)

    def command(self, **variables):
        given = {"AWS_ENDPOINT_URL": self._emulator_url, "NEWSVANE_STACK": self.name}
        return Command(self._folder, **given, **variables)

    def deploy(self, *options, **variables):
        done = self.command(**variables)("deploy", "--yes", *options)
        self.address = done.stdout.strip()
        return done

    @property
    def on_localstack(self):
        return identify(Stack(self.name)) is Emulator.LOCALSTACK

    def store(self):
        return Stack(self.name).site().open_store()

    def resource(self, name):
        found = self.cloudformation.describe_stack_resource(
            StackName=self.name, LogicalResourceId=name
        )
        return found["StackResourceDetail"]["PhysicalResourceId"]

    def invoke(self, function, **detail):
        """Sends what a schedule sends, and returns the answer or the error."""
        event = {
            "version": "0",
            "id": secrets.token_hex(16),
            "detail-type": "Scheduled Event",
            "source": "aws.events",
            "account": "000000000000",
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "region": "us-east-1",
            "resources": [],
            "detail": detail,
        }
        answer = self.client("lambda").invoke(
            FunctionName=self.resource(function), Payload=json.dumps(event)
        )
        return json.load(answer["Payload"])

    def request(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.visit(method, f"{self.address}/api/v1{path}", headers=headers, **options)

    def json(self, path, token, **fields):
        answer = self.request("GET", path, token, fields=fields)
        assert answer.status == 200, answer.data
        return answer.json()

    def visit(self, method, link, **options):
        """Follows a link of the site's own, whole or from its root."""
        url = urljoin(self.address, link)
        assert url.startswith(self.address), url
        parts, emulator = urlsplit(url), urlsplit(self._emulator_url)
        assert parts.netloc == emulator.netloc or parts.hostname.endswith(f".{LOCALSTACK_HOST}")
        # LocalStack finds the function by the host's name, which need not be looked up.
        options["headers"] = {"Host": parts.netloc, **options.get("headers", {})}
        direct = parts._replace(netloc=emulator.netloc).geturl()
        return urllib3.request(method, direct, timeout=60, retries=False, **options)

    def logs(self):
        pages = self.client("logs").get_paginator("filter_log_events")
        found = pages.paginate(logGroupName=self.resource("Logs"))
        return "\n".join(event["message"] for page in found for event in page["events"])
