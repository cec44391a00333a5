"""Reads any kind of feed."""

import re
from typing import Literal

from msgspec.structs import replace

from shared.core.errors import FeedError
from shared.feeds.decoding import decode
from shared.feeds.entries import Document, FeedEntry
from shared.feeds.json_feed import read_json_feed
from shared.feeds.link_posts import with_target
from shared.feeds.markup import feed_tree
from shared.feeds.popularity import take_points
from shared.feeds.xml_feed import read_xml_feed

# Raising this has every feed read again once, and the stored articles of its entries corrected.
PARSER_VERSION = 1
# Limit on tags, attributes and JSON containers. A feed at the limit takes about 200 MB to parse.
MAX_PARTS = 700_000

_BEFORE_START = b"\xef\xbb\xbf \t\r\n"
_FEED = re.compile(rb"<(?:\w+:)?(?:rss|feed|RDF)[\s>]|<RSS[\s>]")
# feedparser's convert_to_utf8 puts an XML declaration before whatever it converts.
_JSON_START = re.compile(r"(?:<\?xml[^<>]*>\s*)?(?={)")
_PAGE = re.compile(rb"<(?:!doctype html|html|head|body|link|meta)\b", re.IGNORECASE)


def kind_of(opening: bytes) -> Literal["feed", "page", "other"]:
    """Guesses what kind of document this is from its first bytes, without parsing it."""
    if opening[:1024].lstrip(_BEFORE_START).startswith(b"{"):
        return "feed" if b"jsonfeed" in opening else "other"
    if _FEED.search(opening):
        return "feed"
    return "page" if _PAGE.search(opening) else "other"


def parse_feed(content: bytes, url: str, content_type: str = "") -> Document:
    """Parses an RSS, RDF, Atom or JSON feed, dropping empty entries. Raises FeedError."""
    text = decode(content, content_type).lstrip("\ufeff \t\r\n")
    if not text:
        raise FeedError("It is empty.")
    start = _JSON_START.match(text)
    if len(text) > MAX_PARTS and sum(map(text.count, "{[:" if start else "<=")) > MAX_PARTS:
        raise FeedError(f"It has more than {MAX_PARTS:,} parts.")
    if start:
        document = read_json_feed(text[start.end() :], url)
    else:
        document = read_xml_feed(feed_tree(text), url)
    entries = (entry for entry in document.entries if entry.title or entry.link or entry.content)
    return replace(document, entries=[with_target(_with_points(entry)) for entry in entries])


def _with_points(entry: FeedEntry) -> FeedEntry:
    points, content = take_points(entry.content)
    if points is None:
        return entry
    return replace(entry, popularity=points, content=content, teaser=take_points(entry.teaser)[1])
