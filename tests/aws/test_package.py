"""The Lambda package at work on Lambda's Python, with nothing installed but what it holds."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from infra.package import LAMBDA_PYTHON, Target, build_package
from shared.core.times import system_clock
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_aws
from tests.support.emulator import create_data
from tests.support.feed_server import rss
from tests.support.gateway import gateway_event

_PATH = os.pathsep.join([str(Path(__file__).parents[2] / ".venv-lambda/bin"), os.environ["PATH"]])
PYTHON = shutil.which(f"python{LAMBDA_PYTHON}", path=_PATH)
# A version manager's shim is on the PATH even where that version is not chosen.
_RUNS = PYTHON and subprocess.run([PYTHON, "--version"], capture_output=True).returncode == 0

# Stands in for Lambda's runtime: calls each handler with its event, and keeps the answers.
RUNTIME = """
import importlib, json, pathlib, sys, types
context = types.SimpleNamespace(aws_request_id="1", get_remaining_time_in_millis=lambda: 120_000)
answers = []
for handler, event in json.load(sys.stdin):
    module, _, name = handler.rpartition(".")
    answers.append(getattr(importlib.import_module(module), name)(event, context))
pathlib.Path("answers.json").write_text(json.dumps(answers))
"""
SCHEDULED = {
    **dict.fromkeys(("version", "account", "region", "detail-type", "source", "time", "id"), ""),
    "resources": [],
    "detail": {"force": True},
}


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", _PATH)
    target = Target.local_processes()._replace(python=LAMBDA_PYTHON)
    build_package(target, tmp_path / "package.zip", print)
    with ZipFile(tmp_path / "package.zip") as archive:
        archive.extractall(tmp_path / "task")
    return tmp_path / "task"


@pytest.mark.skipif(not _RUNS, reason=f"Needs python{LAMBDA_PYTHON}. See .ci/run")
def test_the_handlers_take_an_article_from_its_feed_to_a_reader(emulator, server, task):
    table, bucket, queue = create_data()
    store = open_aws(table, bucket, queue)
    environment = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    environment |= {"NEWSVANE_TABLE": table, "NEWSVANE_BUCKET": bucket}
    environment |= {"NEWSVANE_QUEUE_URL": queue, "NEWSVANE_FULL_TEXT": "off"}

    def invoke(*calls):
        calls = json.dumps([(f"functions.{handler}", event) for handler, event in calls])
        command = [PYTHON, "-S", "-c", RUNTIME]
        subprocess.run(command, input=calls, text=True, cwd=task, env=environment, check=True)
        return json.loads((task / "answers.json").read_text())

    entry = {"title": "A comet nears the sun", "link": "https://example.org/comet"}
    store.feeds.add([Subscription(server.serve("/feed", rss(entry)), "space")])
    _, token = store.readers.add("ada", system_clock())

    invoke(("aggregate.handler.dispatch", SCHEDULED))
    messages = store.queue.receive(hide_for=60)
    records = [{"messageId": "1", "receiptHandle": "1", "body": sent.body} for sent in messages]
    paths = "/api/v1/articles", "/api/v1/search", "/api/v1/me/for-you", "/", "/for-you"
    queries = ({"q": "comets"} if path.endswith("search") else {} for path in paths)
    polled, *answers = invoke(
        ("aggregate.handler.poll", {"Records": records}),
        ("score.handler.score", SCHEDULED),
        ("search.handler.index", SCHEDULED),
        ("notify.handler.notify", SCHEDULED),
        ("adapt.handler.adapt", SCHEDULED),
        *(
            ("api.handler.api", gateway_event(token, "GET", path, **query))
            for path, query in zip(paths, queries, strict=True)
        ),
    )
    assert polled == {"batchItemFailures": []}
    assert {"score", "search", "adapt", "notify"} <= store.runs.last_successes().keys()
    for path, answer in zip(paths, answers[-len(paths) :], strict=True):
        assert (answer["statusCode"], entry["title"] in answer["body"]) == (200, True), path
