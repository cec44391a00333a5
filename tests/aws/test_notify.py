"""The notify function on an emulator that enforces its role."""

import time

import pytest
from standardwebhooks import Webhook

from tests.support.feed_server import posts, rss
from tests.support.receivers import Receiver

PROMISED_SECONDS = 180


@pytest.mark.slow
def test_a_new_article_reaches_a_webhook_and_a_phone_by_the_schedules_alone(stack, server):
    if stack.on_localstack:
        pytest.skip("Its functions run in containers, which cannot reach a receiver on loopback")
    stack.deploy()
    newsvane = stack.command()
    newsvane("feeds", "add", server.serve("/feed", rss(*posts([1]))))
    newsvane("run", "aggregate")
    with Receiver() as receiver:
        secret = newsvane.json("webhooks", "add", receiver.url("/hook?key=quixotic"))["secret"]
        newsvane("webhooks", "add", f"ntfy://127.0.0.1:{receiver.port}/news", "--query", "post")
        server.serve("/feed", rss(*posts([2, 1])))
        newsvane("run", "aggregate", "--force")
        stored = time.monotonic()
        while len(receiver.requests) < 2:
            assert time.monotonic() - stored < PROMISED_SECONDS, stack.logs()
            time.sleep(0.5)
        assert "errorMessage" not in stack.invoke("NotifyFunction")

    push, call = sorted(receiver.requests, key=lambda request: request.path)
    assert Webhook(secret).verify(call.body, call.headers)["data"]["title"] == "Post 2"
    assert push.json["title"] == "Post 2"
    assert [hook["waiting"] for hook in newsvane.json("webhooks", "list")] == [0, 0]
    assert "quixotic" not in stack.logs()
