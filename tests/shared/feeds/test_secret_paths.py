"""Readers see an article's links, so none may be built from a private feed's address."""

import json

import pytest

from shared.feeds.content import read_body
from shared.feeds.parsing import parse_feed

ADDRESS = "https://example.org/private/hush/feed.xml"
CONTENT = '<a href="#fn1">1</a> <a href="more">2</a> <img src="./a.png">'
ITEMS = (
    "<item><link>post</link></item><item><link>#top</link></item>"
    f"<item><description><![CDATA[{CONTENT}]]></description></item>"
)
JSON_ITEMS = [{"url": "post"}, {"url": "#top"}, {"content_html": CONTENT}]


@pytest.mark.parametrize(
    "document",
    [
        f"<rss><channel>{ITEMS}</channel></rss>",
        f"<rss><channel>&{ITEMS}</channel></rss>",
        f'<rss xml:base="{ADDRESS}"><channel xml:base="./">{ITEMS}</channel></rss>',
        *(
            f"<rss><channel><link>{home}</link>{ITEMS}</channel></rss>"
            for home in (".", ADDRESS, "https://example.org/private/")
        ),
        json.dumps({"version": "jsonfeed", "home_page_url": ".", "items": JSON_ITEMS}),
    ],
)
def test_no_link_shows_the_feeds_path(document):
    entries = parse_feed(document.encode(), ADDRESS).entries
    shown = " ".join(entry.link or read_body(entry.content, entry.base).html for entry in entries)
    assert shown.count("https://example.org/") == 5
    assert "hush" not in shown


@pytest.mark.parametrize(
    ("folder", "home", "kept"),
    [("/blog/", "/blog", "/blog/"), ("/blog/feed/", "/blog/", "/blog/"), ("/x7Kq/", "/x7Kq/", "/")],
)
def test_a_plain_folder_that_the_home_page_is_in_is_kept(folder, home, kept):
    document = f"<rss><channel><link>https://example.org{home}</link>{ITEMS}</channel></rss>"
    entries = parse_feed(document.encode(), f"https://example.org{folder}rss").entries
    assert entries[0].link == f"https://example.org{kept}post"
