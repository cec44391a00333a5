import pytest
from standardwebhooks import Webhook

from shared.core.times import system_clock
from tests.support.clock import FakeClock
from tests.support.receivers import Receiver, mail_server


@pytest.fixture
def clock():
    return FakeClock(system_clock())  # a signature holds the time


@pytest.fixture
def mailbox():
    with mail_server() as running:
        yield running


@pytest.fixture
def settings(settings, mailbox):
    return settings.model_copy(update={"smtp_url": mailbox.url, "mail_from": "news@example.org"})


def test_an_administrator_adds_tests_and_removes_a_webhook(admin):
    page = admin.open("/admin/feeds").follow("Webhooks")
    refused = page.press("Add the webhook", url="localhost", query="comet", min_votes="2")
    assert "starts with" in refused.problem
    with Receiver() as receiver:
        added = refused.press("Add the webhook", url=receiver.url("/quixotic"))
        assert "matching “comet”, with 2 or more votes" in added.text
        assert "quixotic" not in added.html
        assert "The test was delivered" in added.press("Send a test").text
        receiver.answer = lambda path, body: 500
        log = admin.open("/admin/webhooks").press("Send a test")
    assert "500 Internal Server Error" in log.text
    request = receiver.requests[0]
    assert Webhook(added.secret).verify(request.body, request.headers)["type"] == "test"
    assert "comet" not in log.press("Remove it, with its waiting messages").text


def test_a_reader_sets_a_digest_and_forgets_it(reader, mailbox):
    page = reader.open("/account").follow("Set up or change your digest")
    refused = page.press("Save", address="ines", frequency="weekly", weekday="4", searches=[])
    assert "one mail address" in refused.problem
    saved = refused.press("Save", address=" Ines@Bücher.example ", time_zone="Asia/Tokyo")
    assert "Not confirmed yet" in saved.text
    kept = [saved.value(name) for name in ("frequency", "weekday", "time_zone", "searches")]
    assert kept == ["weekly", "4", "Asia/Tokyo", None]
    saved.press("Save", hour="9").press("Send the link again")
    assert mailbox.recipients == ["Ines@xn--bcher-kva.example"] * 2
    assert saved.press("Forget my address").value("address") == ""
