from urllib.parse import urlencode

import pytest

from tests.functions.api.pages.visitor import Visitor
from tests.support.public_web import LINK, TITLE, public_web


@pytest.fixture(autouse=True)
def web(server):
    with public_web(server):
        yield server


def test_the_form_leads_to_the_article_and_is_safe_to_send_twice(reader, web, tick):
    form = reader.open("/saved").follow("Submit a link")
    first, again = (form.press("Submit", url=LINK) for _ in range(2))
    assert first.path == again.path
    assert TITLE in first.text
    assert "within a minute" in first.text
    tick()
    assert "already here" in reader.open("/submit").press("Submit", url=LINK).text
    assert web.paths == ["/comet"]


def test_a_refused_link_keeps_what_was_typed(reader):
    page = reader.open("/submit").press("Submit", url=f"{LINK}/gone")
    assert "404" in page.problem
    assert page.value("url") == f"{LINK}/gone"
    assert "By hand" in page.press("Submit", title="By hand").text


@pytest.mark.parametrize(
    ("shared", "url", "title"),
    [
        ({"url": LINK, "title": 'A "comet" <b>'}, LINK, 'A "comet" <b>'),
        ({"text": LINK, "title": "Comet"}, LINK, "Comet"),
        ({"text": f"Look at this ({LINK})."}, LINK, ""),
        ({"text": f"“As on https://a.example”\n{LINK}_(film)"}, f"{LINK}_(film)", ""),
        ({"title": f"Comet {LINK}"}, LINK, "Comet"),
        ({"text": "No link"}, "", ""),
    ],
)
def test_a_share_sheet_only_fills_in_the_form(reader, web, shared, url, title):
    page = reader.open(f"/submit?{urlencode(shared)}")
    assert (page.value("url"), page.value("title")) == (url, title)
    assert not web.requests


def test_a_shared_link_outlasts_signing_in(reader, origin):
    page = Visitor(origin).sign_in("Ines", at=f"/submit?{urlencode({'url': f'{LINK}?a=1&b=2'})}")
    assert page.value("url") == f"{LINK}?a=1&b=2"
