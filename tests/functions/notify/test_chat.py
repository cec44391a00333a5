"""Every chat and push service, through Apprise's real plugins. Requests end at a stand-in."""

import json
import re
from urllib.parse import unquote, unquote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.errors import DeliveryError
from shared.models.notifications.chat_text import inert_link, inert_text
from shared.net import chat
from shared.net.sending import Answer
from shared.services.notifications.rules import read_log
from tests.support.receivers import Receiver
from tests.support.samples import article

ADDRESSES = {
    "Slack": "https://hooks.slack.com/services/T0000000A/B0000000B/quixotic0000000000000000",
    "Discord": "https://discord.com/api/webhooks/1234567890/quixotic000000000000",
    "Teams": "https://prod-1.westeurope.logic.azure.com:443/workflows/0a1b2c/triggers/manual"
    "/paths/invoke?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=quixotic",
    "Matrix": "matrixs://quixotic@matrix.internal/!room:matrix.internal",
    "ntfy": "ntfy://quixotic",
    "Gotify": "gotifys://push.internal/quixotic",
    "Pushover": "pover://user@quixotic",
    "Telegram": "tgram://123456789:quixotic/1234",
}
HOSTILE = (
    "# Zebra @everyone @room <!channel> <@U1> <at>ann</at> *bold* _it_ ~~gone~~ `code` ||hid|| "
    "[click](https://evil.example) :tada: &lt;b&gt; {{DATE(2020)}}\r\nX-Tags: skull"
)
MARKUP = r"@everyone|@room|<[!@]|<at>|\*bold|_it_|~~|`|\|\||\[click|https://evil|:tada:|\{\{DATE"


@pytest.fixture
def sent(monkeypatch):
    requests = []

    def send(method, url, headers, body, *, may_be_private):
        requests.append((url, headers, body or b"", may_be_private))
        answer = {"room_id": "!room:matrix.internal", "user_id": "@bot:matrix.internal", "ok": True}
        if ".well-known" in url or "m.room.encryption" in url:
            return Answer(404, {}, b"{}")
        return Answer(200, {}, b"ok" if "slack" in url else json.dumps(answer).encode())

    monkeypatch.setattr(chat, "send", send)
    return requests


@pytest.mark.parametrize("service", [service.name for service in chat.SERVICES])
def test_feed_text_stays_text(run, add, arrive, sent, service):
    hook = add(ADDRESSES[service])
    assert (hook.service, hook.secret) == (service, None)
    assert "quixotic" not in hook.model_dump_json()
    link = "https://news.example/a_it_/@everyone"
    arrive(article(HOSTILE, run.clock(), is_news=True, url=link, source="@room"))

    assert [it.outcome for it in read_log(run.store, hook.id, run.clock())] == ["delivered"]
    [(_, headers, body, _)] = [request for request in sent if b"Zebra" in request[2]]
    is_json = body.startswith(b"{")
    text = str(json.loads(body)) if is_json else unquote_plus(body.decode())
    assert not re.search(MARKUP, text)
    assert "https://news.example/a%5Fit%5F/%40everyone" in text
    assert "Zebra" not in str(headers)
    assert all(("internal" in url) == may_be_private for url, _, _, may_be_private in sent)


def test_a_server_cannot_steer_apprise_to_another_private_port(receiver):
    with Receiver() as elsewhere:
        receiver.answer = lambda path, body: 307
        receiver.headers = {"Location": elsewhere.url()}
        with pytest.raises(DeliveryError, match="307"):
            chat.post(f"ntfy://127.0.0.1:{receiver.port}/news", "A", "B", may_be_private=True)
        assert not elsewhere.requests


def test_apprise_reaches_no_private_address_that_was_not_trusted(receiver):
    with pytest.raises(DeliveryError, match="not a public address"):
        chat.post(f"ntfy://127.0.0.1:{receiver.port}/news", "A", "B", may_be_private=False)
    assert not receiver.requests


def test_an_ordinary_headline_is_unchanged():
    headline = "Rates rise 0.5%: what it means for R & D, and for “you”"
    assert inert_text(headline) == headline


@given(st.text(), st.text(st.characters(codec="utf-8", exclude_characters="%")))
def test_no_text_or_link_keeps_a_character_of_markup(text, path):
    link = inert_link(f"https://news.example/{path}")
    assert not re.search(r"[@<>*_~`|\\\[\]{}\r\n]", inert_text(text) + link)
    assert unquote(link) == f"https://news.example/{path}"


def test_matrix_signs_in_and_out_at_a_server_on_loopback(receiver):
    known = {"access_token": "t", "user_id": "@bot:hall", "room_id": "!room:hall"}
    receiver.content = lambda path: json.dumps(known).encode()
    receiver.answer = lambda path, body: 404 if "m.room.encryption" in path else 200
    address = f"matrix://bot:password@127.0.0.1:{receiver.port}/!room:hall"
    chat.post(address, "Comet", "Seen", may_be_private=True)
    assert [b"Comet" in request.body for request in receiver.requests].count(True) == 1
    assert receiver.requests[-1].path.endswith("/logout")
