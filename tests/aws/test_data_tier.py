"""The template's bucket and queues alone, which is what LocalStack can run without Docker."""

import json
import secrets
from dataclasses import replace

import boto3
import pytest
from cfnlint.decode import cfn_yaml

from functions.adapt.job import adapt
from functions.aggregate.job import dispatch, drain
from functions.score.job import score
from infra import changes
from infra.deployment import TEMPLATE
from infra.stack import Stack
from newsvane.dead_letters import SqsDeadLetters
from shared.storage.backends.embedded.queue import MAX_DELIVERIES
from shared.storage.content.feeds import Subscription
from shared.storage.store import Store, open_aws
from tests.support.feed_server import FeedServer, posts, rss

TIER = ("Bucket", "FeedQueue", "DeadLetterQueue")


def deploy(stack, **more):
    resources = cfn_yaml.load(str(TEMPLATE))["Resources"]
    template = {"Resources": {name: resources[name] for name in TIER} | more}
    changes.execute(stack, changes.propose(stack, json.dumps(template), {}))
    made = stack.client.describe_stack_resources(StackName=stack.name)["StackResources"]
    return {item["LogicalResourceId"]: item["PhysicalResourceId"] for item in made}


@pytest.fixture
def tier(emulator, store):
    stack = Stack(f"tier-{secrets.token_hex(4)}")
    names = deploy(stack)
    remote = open_aws("unused", names["Bucket"], names["FeedQueue"])
    yield stack, names, Store(store.table, remote.blobs, remote.queue)
    if stack.describe():
        changes.delete(stack)


def test_the_loop_runs_and_its_blobs_outlive_an_update_and_the_stack(tier, run):
    stack, names, store = tier
    run = replace(run, store=store)
    with FeedServer() as server:
        store.feeds.add([Subscription(server.serve("/feed", rss(*posts(range(5)))))])
        dispatch(run)
        assert drain(run)["articles added"] == 5
    score(run)
    board = store.boards.load(store.boards.name())
    store.votes.cast("ada", board.listings[0].article, 1, run.clock())
    assert adapt(replace(run, force=True))["articles learned"] == 5
    profiles = dict(store.profiles.serving(run.settings.ranker))
    assert profiles

    blocked = boto3.client("s3").get_public_access_block(Bucket=names["Bucket"])
    assert list(blocked["PublicAccessBlockConfiguration"].values()) == [True] * 4

    assert "Another" in deploy(stack, Another={"Type": "AWS::SQS::Queue"})
    changes.delete(stack)
    assert dict(store.profiles.serving(run.settings.ranker)) == profiles


def test_a_message_that_keeps_failing_is_set_aside_and_can_be_redriven(tier):
    _, names, store = tier
    letters = SqsDeadLetters(names["DeadLetterQueue"], store.queue)
    store.queue.send(["0a"])
    deliveries = [len(store.queue.receive(hide_for=0)) for _ in range(MAX_DELIVERIES + 1)]
    assert deliveries == [1] * MAX_DELIVERIES + [0]
    assert (letters.count(), letters.redrive(), letters.count()) == (1, 1, 0)
    assert [message.body for message in store.queue.receive(hide_for=60)] == ["0a"]
