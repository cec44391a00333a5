"""feedparser is the oracle for the fast parser, and the fast parser for the lenient one."""

from html import escape
from io import BytesIO
from pathlib import Path

import feedparser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.feeds.content import read_body
from shared.feeds.parsing import parse_feed

URL = "https://example.org/feed"
ATOM = 'xmlns="http://www.w3.org/2005/Atom"'
MODULES = (
    'xmlns:c="http://purl.org/rss/1.0/modules/content/" xmlns:d="http://purl.org/dc/elements/1.1/"'
)
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"'
# Each format's document, and its entry.
FORMATS = [
    (
        '<rss version="2.0"><channel><title>Notes</title>{}</channel></rss>',
        '<item><title>{title}</title><link>{link}</link><guid isPermaLink="false">{guid}</guid>'
        "<pubDate>{date}</pubDate><description>{escaped}</description></item>",
    ),
    (
        f"<rdf:RDF {RDF} {MODULES}><channel><title>Notes</title></channel>{{}}</rdf:RDF>",
        '<item rdf:about="{guid}"><title>{title}</title><link>{link}</link><d:date>{date}</d:date>'
        "<c:encoded><![CDATA[{html}]]></c:encoded></item>",
    ),
    (
        f"<feed {ATOM}><title>Notes</title>{{}}</feed>",
        '<entry><title>{title}</title><link rel="edit" href="/edit"/><link href="{link}"/>'
        '<id>{guid}</id><updated>{date}</updated><content type="html">{escaped}</content></entry>',
    ),
    (
        f"<feed {ATOM}><title>Notes</title>{{}}</feed>",
        '<entry><source><title>Other</title></source><title>{title}</title><link href="{link}"/>'
        '<id>{guid}</id><published>{date}</published><content type="xhtml">'
        '<div xmlns="http://www.w3.org/1999/xhtml">{html}</div></content></entry>',
    ),
]
WORDS = ["owl", "fête", "山谷", "🦉", "R&D", "1 < 2", "it's", '"so"', "a > b"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join).map(escape)


@st.composite
def documents(draw):
    document, entry = draw(st.sampled_from(FORMATS))
    entries = []
    for number in range(draw(st.integers(1, 3))):
        html = f"<p>{draw(phrases)}</p><p><b>{draw(phrases)}</b><br/>{draw(phrases)}</p>"
        fields = {
            "title": draw(phrases),
            "link": f"https://example.org/{number}" + draw(st.sampled_from(["", "?a=1&amp;b=2"])),
            "guid": f"urn:post:{number}",
            "date": f"2025-03-0{number + 1}T09:30:00Z",
        }
        entries.append(entry.format(html=html, escaped=escape(html), **fields))
    return document.format("".join(entries))


def ours(document):
    return [
        (entry.guid, entry.link, entry.title, entry.date, read_body(entry.content, URL).text)
        for entry in parse_feed(document.encode(), URL).entries
    ]


def damaged(document):
    """The same feed, no longer well-formed."""
    return document.replace("</title>", "\x0b</title>", 1)


@settings(max_examples=60)
@given(documents())
def test_both_parsers_agree_with_feedparser(document):
    parsed = feedparser.parse(BytesIO(document.encode()))
    assert not parsed.bozo
    expected = [
        (
            entry.id,
            entry.link,
            entry.title,
            entry.get("published") or entry.updated,
            read_body(entry.summary, URL).text,
        )
        for entry in parsed.entries
    ]
    assert ours(document) == ours(damaged(document)) == expected


@pytest.mark.parametrize("name", ["link-relative.atom", "link-only-enclosure.xml", "bom.xml"])
def test_damage_in_one_place_changes_no_entry(name):
    document = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8")
    assert ours(damaged(document)) == ours(document) != []
