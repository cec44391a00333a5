"""Finds the feed at an address, which may be that of a site's page."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from urllib.parse import urljoin, urlsplit

from lxml import etree

from shared.core.errors import FeedError, InvalidInputError, NoFeedOnPageError
from shared.feeds.parsing import kind_of
from shared.net.addresses import Resolver, system_resolver
from shared.net.fetching import MAX_SECONDS, Download, Response, fetch
from shared.net.links import feed_address, site_of

# Enough for a page's head and, nearly always, its footer.
_PAGE_BYTES = 1024 * 1024
_MAX_CANDIDATES = 10
_FEED_TYPE = re.compile(r"(?:application|text)/(?:(?:rss|atom|rdf)\+xml|feed\+json|xml|json)", re.I)
_FEED_LIKE = re.compile(r"\b(?:feeds?|rss2?|atom|rdf|xml|json)\b", re.IGNORECASE)
# Where WordPress, Ghost, Jekyll, Hugo and their kind put a feed.
_USUAL_PLACES = "feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json"


def fetch_feed(
    address: str,
    *,
    given: str,
    may_be_private: bool = True,
    etag: str | None = None,
    last_modified: str | None = None,
    seconds: float = MAX_SECONDS,
    resolve: Resolver = system_resolver,
) -> Response:
    """Like fetch, but goes on from a web page to the feed that it offers. Raises FeedError."""
    deadline = time.monotonic() + seconds
    get = partial(fetch, given=given, may_be_private=may_be_private, resolve=resolve)
    response = get(address, etag=etag, last_modified=last_modified, seconds=seconds)
    if (page := response.download) is None or kind_of(_opening(page)) != "page":
        return response
    with page.file:
        candidates = dict.fromkeys(_candidates(address, page))
    for candidate in islice(candidates, _MAX_CANDIDATES):
        if (left := deadline - time.monotonic()) <= 0:
            raise FeedError(f"Its feed was not found within {seconds:g} seconds.")
        with suppress(FeedError):
            found = get(candidate, seconds=left)
            assert found.download is not None
            if kind_of(_opening(found.download)) == "feed":
                return replace(found, is_discovered=True)
            found.download.file.close()
    raise NoFeedOnPageError


def looks_like_feed(address: str) -> bool:
    return _FEED_LIKE.search(urlsplit(address)._replace(netloc="").geturl()) is not None


def _opening(download: Download) -> bytes:
    opening = download.file.read(_PAGE_BYTES)
    download.file.seek(0)
    return opening


def _candidates(address: str, page: Download) -> Iterator[str]:
    """Addresses that may be the page's feed, the likeliest first."""
    root = etree.fromstring(_opening(page), etree.HTMLParser())
    base = page.url
    if root is not None:
        for element in root.iterfind(".//base[@href]"):
            base = _absolute(element.get("href", ""), page.url) or base
        offers = [tag for tag in root.iter("link") if _offers_feed(tag)]
        offers.sort(key=lambda tag: "comment" in f"{tag.get('title')}{tag.get('href')}".lower())
        yield from filter(None, (_absolute(tag.get("href", ""), base) for tag in offers))
        written = (tag.get("href", "") for tag in root.iter("a"))
        for link in (_absolute(href, base) for href in written if _FEED_LIKE.search(href)):
            # A page links to other people's feeds too.
            if link and site_of(link) == site_of(page.url) and looks_like_feed(link):
                yield link
    if not looks_like_feed(address) and "." not in urlsplit(address).path.rpartition("/")[2]:
        folder = address.partition("?")[0].rstrip("/")
        yield from (f"{folder}/{place}" for place in _USUAL_PLACES)


def _offers_feed(link: etree._Element) -> bool:
    relations = link.get("rel", "").lower().split()
    is_typed = _FEED_TYPE.match(link.get("type", "").strip()) is not None
    return "feed" in relations or ("alternate" in relations and is_typed)


def _absolute(written: str, base: str) -> str | None:
    try:
        return feed_address(urljoin(base, written.strip()))
    except (InvalidInputError, ValueError):
        return None
