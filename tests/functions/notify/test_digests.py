"""Digests, through the pages and a real SMTP server. Titles are model-written."""

import re
from dataclasses import replace
from datetime import datetime

import lxml.html
import pytest
import urllib3
from aiosmtpd.smtp import AuthResult

from functions.api.http.calls import Site
from functions.notify.job import notify
from functions.score.job import score
from functions.search.job import index
from shared.core.errors import SettingsError
from shared.core.settings import load_settings
from shared.core.times import DAY, HOUR, MINUTE
from shared.models.notifications.digests import DigestOptions
from tests.functions.api.pages.visitor import Visitor
from tests.support import public_web
from tests.support.faults import interrupted
from tests.support.http import serving
from tests.support.reading import events, report
from tests.support.receivers import mail_server
from tests.support.samples import article, publish

ADDRESS = "ann@example.org"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:aiosmtpd", "ignore:Session.login_data")


@pytest.fixture
def mailbox():
    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"news", b"p/w"), handled=False)

    with mail_server(authenticator=authenticate, auth_require_tls=False) as running:
        yield running


@pytest.fixture
def settings(settings, mailbox):
    url = mailbox.url.replace("//", "//news:p%2Fw@")
    return settings.model_copy(update={"smtp_url": url, "mail_from": "Τα νέα <news@example.org>"})


@pytest.fixture
def api(store, settings, clock):
    with serving(Site(store, settings, clock)) as client:
        yield client.with_token(store.readers.add("ann", clock())[1])


@pytest.fixture
def subscribe(api, mailbox):
    """The clock starts at noon UTC, so the first digest is due in an hour."""

    def put_and_confirm(**options):
        body = {"address": ADDRESS, "hour": 16, "time_zone": "Europe/Athens", **options}
        assert api.request("PUT", "/me/digest", json=body).status == 200
        link = link_in(mailbox.messages.pop())
        assert "Confirmed" in Visitor(api.origin).open(link).press("Confirm").text

    return put_and_confirm


def link_in(message):
    return re.search(r"http\S+", message.get_body("plain").get_content())[0]


def titles_in(message):
    tree = lxml.html.fromstring(message.get_body("html").get_content())
    return sorted(heading.text_content() for heading in tree.xpath("//h3"))


def bring(run, *titles, **fields):
    cards = publish(run.store, (article(title, run.clock(), **fields) for title in titles))
    score(run)
    index(run)
    return cards


def after(run, seconds):
    run.clock.advance(seconds)
    return notify(run)


@pytest.mark.parametrize("listed", ["for-you", "community"])
def test_a_digest_comes_once_at_the_readers_hour(run, api, mailbox, subscribe, listed):
    subscribe(list=listed)
    api.request("PUT", "/me/mutes", json={"words": ["horoscope"]})
    read, *_ = bring(run, "Read already", "Comet seen", "Bakery closes", "Your horoscope")
    bring(run, "From the archive", published=run.clock() - 30 * DAY)
    report(api, events("open", read))
    after(run, HOUR - MINUTE)
    assert not mailbox.messages
    after(run, MINUTE)
    after(run, 10 * MINUTE)
    assert list(map(titles_in, mailbox.messages)) == [["Bakery closes", "Comet seen"]]

    after(run, DAY)
    assert len(mailbox.messages) == 1, "an empty digest was sent"
    bring(run, "Ferry strike ends")
    after(run, DAY)
    assert titles_in(mailbox.messages[1]) == ["Ferry strike ends"]
    assert set(mailbox.recipients) == {ADDRESS}


def test_saved_searches_alert_when_every_word_matches(run, api, mailbox, subscribe):
    subscribe(list="none")
    api.request("POST", "/me/queries", json={"q": "comet bay"})
    bring(run, "Comets over the bay", "Bay bakery closes")
    after(run, HOUR)
    assert list(map(titles_in, mailbox.messages)) == [["Comets over the bay"]]


def test_a_strangers_link_is_mailed_only_once_a_trusted_reader_votes_for_it(
    run, api, server, mailbox, subscribe
):
    subscribe()
    api.request("POST", "/me/queries", json={"q": "pills"})
    stranger, token = run.store.readers.add("sam", run.clock())
    run.store.readers.change(stranger.id, on_probation=True)
    with public_web.public_web(server):
        links = [
            {"url": f"{public_web.LINK}/{title}", "title": title} for title in ("Pills", "Owls")
        ]
        _, owls = (
            api.with_token(token).request("POST", "/articles", json=it).json() for it in links
        )
    trusted = api.with_token(run.store.readers.add("tom", run.clock())[1])
    trusted.request("PUT", f"/articles/{owls['id']}/vote", json={"value": 1})
    bring(run, "Comet seen")
    after(run, HOUR)
    assert list(map(titles_in, mailbox.messages)) == [["Comet seen", "Owls"]]


def test_only_a_confirmed_address_gets_a_digest(run, api, mailbox, subscribe):
    subscribe()
    changed = api.request("PUT", "/me/digest", json={"address": "bob@example.org"}).json()
    assert not changed["confirmed"]
    link = link_in(mailbox.messages.pop())
    assert Visitor(api.origin).open(link).status == 200  # as a mail scanner would
    assert Visitor(api.origin).open(f"{link}0", "POST").status == 404
    bring(run, "Comet seen")
    after(run, DAY)
    assert not mailbox.messages
    run.clock.advance(2 * DAY)
    assert Visitor(api.origin).open(link, "POST").status == 404


def test_one_click_unsubscribes(run, api, mailbox, subscribe):
    subscribe()
    bring(run, "Comet seen")
    after(run, HOUR)
    assert mailbox.messages[0]["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    link = re.search(rb"\nList-Unsubscribe: <(\S+)>\r\n", mailbox.raw[-1])[1].decode()
    click = {"fields": {"List-Unsubscribe": "One-Click"}, "retries": False}
    assert urllib3.request("GET", link).status == 200
    assert urllib3.request("POST", f"{link}0", **click).status == 404
    assert api.request("GET", "/me/digest").json()["frequency"] == "daily"
    assert urllib3.request("POST", link, **click).status == 200
    bring(run, "Bakery closes")
    after(run, DAY)
    assert len(mailbox.messages) == 1


def test_a_title_injects_no_header_or_markup(run, mailbox, subscribe):
    subscribe()
    title = "Κομήτης\r\nBcc: eve@example.org =?utf-8?q?a=0D=0ACc:_eve?= <img src=x>"
    bring(run, title, summary="<script>alert(1)</script>")
    after(run, HOUR)
    [message] = mailbox.messages
    assert message["Subject"].startswith("Κομήτης Bcc: eve@example.org")
    assert not {"Bcc", "Cc"} & set(message)
    assert not re.search("<img|<script", message.get_body("html").get_content())
    assert mailbox.raw[-1].isascii()


def test_a_digest_is_retried_and_overlapping_runs_send_one(run, api, mailbox, subscribe):
    subscribe()
    bring(run, "Comet seen")
    mailbox.refusal = "451 Later"
    assert after(run, HOUR)["digests failed"] == 1
    assert "451" in api.request("GET", "/me/digest").json()["error"]
    mailbox.refusal = None
    run.clock.advance(MINUTE)
    notify(replace(run, store=interrupted(run.store, 1, lambda: notify(run))))
    assert len(mailbox.messages) == 1


def test_export_and_erasure_cover_the_address(run, api, subscribe):
    subscribe()
    assert api.request("GET", "/me/export").json()["digest"]["address"] == ADDRESS
    assert api.request("DELETE", "/me").status == 204
    assert ADDRESS not in str(list(run.store.table.scan()))


def test_the_site_cannot_be_used_to_pester_or_mislead(api, mailbox):
    def put(address, **options):
        return api.request("PUT", "/me/digest", json={"address": address, **options}).status

    for bad in ("ann", f"{ADDRESS}, bob@example.org", f"{ADDRESS}\r\nBcc: bob@example.org"):
        assert put(bad) == 400
    assert put(ADDRESS, time_zone="../Athens") == 400
    assert not mailbox.messages
    assert [put(ADDRESS, resend=True) for _ in range(6)] == [200] * 5 + [429]


@pytest.mark.parametrize(
    ("options", "now", "expected"),
    [
        ({"hour": 7}, "2025-03-30T12:00Z", "2025-03-30T04:00Z"),  # summer time has begun
        ({"hour": 7}, "2025-03-30T03:59Z", "2025-03-29T05:00Z"),
        ({"hour": 3}, "2025-03-30T12:00Z", "2025-03-30T01:00Z"),  # an hour that is skipped
        ({"hour": 3}, "2025-10-26T01:30Z", "2025-10-26T00:00Z"),  # and one that comes twice
        ({"hour": 7, "frequency": "weekly"}, "2025-06-16T03:59Z", "2025-06-09T04:00Z"),
    ],
)
def test_the_hour_is_the_readers_own(options, now, expected):
    now, expected = (int(datetime.fromisoformat(time).timestamp()) for time in (now, expected))
    assert DigestOptions(time_zone="Europe/Athens", **options).last_time(now) == expected


def test_a_bad_server_address_is_refused_without_its_password():
    with pytest.raises(SettingsError, match="%2F") as refusal:
        load_settings({"NEWSVANE_SMTP_URL": "smtp://news:quixotic/1@localhost"})
    assert "quixotic" not in str(refusal.value)
