"""Operating a stack: updates, dead letters, restoring a community into it, and destroying it."""

import json
import re
import subprocess
from dataclasses import replace

import pytest

from functions.api.http.calls import Site
from infra.stack import Stack
from newsvane.home import home_settings
from newsvane.runner import run_jobs
from shared.core.errors import StorageError
from shared.core.times import system_clock
from tests.support.command import EXECUTABLE, Command
from tests.support.gateway import Gateway
from tests.support.reading import two_subjects
from tests.support.samples import publish

SEARCH_URL = "https://search.example/feed?key=key-41d9&q={query}"


def search_url_of(stack):
    function = stack.resource("ApiFunction")
    found = stack.client("lambda").get_function_configuration(FunctionName=function)
    return found["Environment"]["Variables"]["NEWSVANE_SEARCH_URL"]


def test_a_stack_is_updated_and_destroyed_and_its_data_goes_only_when_asked(
    stack, tmp_path, monkeypatch
):
    created = stack.deploy(NEWSVANE_SEARCH_URL=SEARCH_URL)
    assert "Add     Table" in created.stderr
    assert "key-41d9" not in created.stderr + str(Stack(stack.name).describe())
    assert Stack(stack.name).site().address == stack.address
    newsvane, store = stack.command(), stack.store()
    monkeypatch.setenv("NEWSVANE_STACK", stack.name)
    assert home_settings().base_url == stack.address
    assert home_settings(served_here=True).base_url is None
    reader, token = store.readers.add("first", now=0, admin=True)
    store.blobs.put("adapt/kept", b"profile")
    assert stack.request("GET", "/articles").status == 401

    updated = stack.deploy("--alarm-email", "ops@example.org", NEWSVANE_PUBLIC="true")
    assert "Modify  ApiFunction" in updated.stderr
    assert stack.resource("AlarmTopic").startswith("arn:aws:sns:")
    assert "invitation" not in updated.stderr
    assert stack.request("GET", "/articles").status == 200
    assert search_url_of(stack) == SEARCH_URL
    assert "up to date" in stack.deploy().stderr

    reverting = stack.command(NEWSVANE_PUBLIC="")("deploy", "--dry-run")
    assert "Modify  ApiFunction" in reverting.stderr
    assert Stack(stack.name).site().environment["NEWSVANE_PUBLIC"] == "true"
    assert stack.json("/me", token)["name"] == "first"

    check_dead_letters(stack)
    if not stack.on_localstack:  # whose free edition enforces no IAM
        check_roles_are_enforced(stack)

    farewell = newsvane("destroy", "--yes").stderr
    assert Stack(stack.name).describe() is None
    assert store.readers.named("first") == reader
    assert store.blobs.get("adapt/kept") == b"profile"
    # The way to take the data out is followed as it is printed.
    variables = dict(re.findall(r"(NEWSVANE_\w+)=(\S*)", farewell))
    assert "Saved" in Command(tmp_path, **variables)("backup", tmp_path / "kept.backup").stderr
    assert "--delete-data deletes" in newsvane("destroy", "--yes", succeeds=False).stderr

    newsvane("destroy", "--delete-data", "--yes")
    assert_gone(store)


def test_a_community_moves_in_from_a_laptop_and_is_destroyed_with_its_data(stack, run, tmp_path):
    run = replace(run, clock=system_clock)
    _, token = run.store.readers.add("ada", run.clock(), admin=True)
    articles = publish(run.store, two_subjects(run.clock()))
    run_jobs(run, "score")
    for article in articles[:4]:
        run.store.votes.cast("ben", article, 1, run.clock())
    run_jobs(replace(run, force=True))
    laptop, file = Gateway(Site(run.store, run.settings)), tmp_path / "community.backup"
    Command(run.settings.data_dir)("backup", file)

    stack.deploy()
    newsvane, store = stack.command(), stack.store()
    newsvane("restore", file)
    asked = [("/articles", {"sort": sort}) for sort in ("hot", "predicted", "top", "new")]
    for path, query in [*asked, ("/search", {"q": articles[0].title.split()[0]})]:
        before = json.loads(laptop.request(token, "GET", f"/api/v1{path}", **query)["body"])
        assert before["items"]
        assert stack.json(path, token, **query)["items"] == before["items"]
    profiles = dict(run.store.profiles.serving(run.settings.ranker))
    assert profiles
    assert dict(store.profiles.serving(run.settings.ranker)) == profiles

    refused = subprocess.run(
        [EXECUTABLE, "destroy", "--delete-data"],
        env=newsvane.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert "Add --yes" in refused.stderr
    newsvane("destroy", "--delete-data", "--yes")
    assert Stack(stack.name).describe() is None
    assert_gone(store)


def check_dead_letters(stack):
    newsvane = stack.command()
    stack.client("sqs").send_message(QueueUrl=stack.resource("DeadLetterQueue"), MessageBody="0a")
    stack.client("cloudwatch").set_alarm_state(
        AlarmName=stack.resource("LoggedErrorsAlarm"), StateValue="ALARM", StateReason="A test"
    )
    troubled = json.loads(newsvane("status", "--json", succeeds=False).stdout)
    assert troubled["dead_letters"] == 1
    assert "three or more errors" in troubled["problems"][0]

    stack.client("cloudwatch").set_alarm_state(
        AlarmName=stack.resource("LoggedErrorsAlarm"), StateValue="OK", StateReason="A test"
    )
    assert "put back: 1" in newsvane("status", "--redrive").stderr


def check_roles_are_enforced(stack):
    assert stack.invoke("SearchFunction") == {}
    stack.client("iam").detach_role_policy(
        RoleName=stack.resource("SearchFunctionRole"), PolicyArn=stack.resource("UseTable")
    )
    assert "AccessDenied" in stack.invoke("SearchFunction")["errorMessage"]


def assert_gone(store):
    with pytest.raises(StorageError, match="ResourceNotFound"):
        store.runs.last_successes()
    with pytest.raises(StorageError, match="NoSuchBucket"):
        list(store.blobs.names())
