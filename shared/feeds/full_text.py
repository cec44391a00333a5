"""An article's full text, from its page."""

import re
import threading
import time
import warnings
from collections import Counter, defaultdict
from functools import lru_cache, partial
from http import HTTPStatus
from urllib.parse import urljoin

from protego import Protego

from shared.core.errors import FeedError, StatusError
from shared.core.records import Body
from shared.feeds.content import read_body
from shared.feeds.decoding import charset_of, decode
from shared.net.addresses import Resolver, system_resolver
from shared.net.fetching import Download, fetch
from shared.net.links import site_of

PAGE_SECONDS = 10
# Nearly all news pages have under 1 MB and 10,000 tags.
MAX_PAGE_BYTES = 4 * 1024 * 1024
_MAX_PAGE_TAGS = 50_000
# RFC 9309 lets a crawler ignore the rest of a robots.txt.
_ROBOTS_BYTES = 500 * 1024
_ROBOTS_KEPT = 256
_AGENT = "Newsvane"
# Protego matches any prefix of our name, such as "news". RFC 9309 matches the whole name.
_OTHER_AGENT = re.compile(
    rf"^([ \t]*+user[- ]?agent[ \t:]++)(?!\*|{_AGENT}(?![\w-]))", re.IGNORECASE | re.MULTILINE
)
_NOTHING_ALLOWED = "User-agent: *\nDisallow: /"
# A slow or rate-limited answer is a strike. A site with _MAX_STRIKES is skipped for the run.
_SLOW_SECONDS = 5
_MAX_STRIKES = 3

# WordPress's excerpts have some 350 characters. A longer teaser must end in "read more" or similar.
_TEASER_LENGTH = 600
_LONG_TEASER_LENGTH = 3000
_MORE = re.compile(
    r"\[(?:…|\.\.\.)\]|(?:…|\.\.\.|[→»›])\W*$|read (?:more|the (?:full|rest))|continue reading"
    r"|weiterlesen|lire la suite|leer más|leia mais|читать дал|阅读全文|続きを読む",
    re.IGNORECASE,
)
_CLOSING_LENGTH = 200


def is_teaser(text: str) -> bool:
    if len(text) < _TEASER_LENGTH:
        return True
    return len(text) < _LONG_TEASER_LENGTH and bool(_MORE.search(text[-_CLOSING_LENGTH:]))


def read_page(page: Download) -> Body:
    """Extracts the article from a web page. The body is empty if none is found."""
    # Imported late: it takes 0.2 s and most polls need no page. It warns that PySocks is absent.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract

    with page.file as file:
        content = file.read()
    if content.count(b"<") > _MAX_PAGE_TAGS:
        return Body()
    article = extract(
        # Without a charset in the header, trafilatura looks for one in the page.
        decode(content, page.content_type) if charset_of(page.content_type) else content,
        fast=True,
        include_comments=False,
        include_formatting=True,
        include_links=True,
        output_format="html",
    )
    return read_body(article or "", page.url)


class PageFetcher:
    """Fetches pages, remembering each site's robots.txt and strikes for one run. Thread-safe."""

    def __init__(self, resolve: Resolver = system_resolver) -> None:
        self._resolve = resolve
        self._strikes: Counter[str] = Counter()
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._rules = lru_cache(_ROBOTS_KEPT)(self._fetch_rules)

    def fetch(self, link: str, *, given: str) -> Download:
        """Downloads a page. Only the feed's host (`given`) may be private. Raises FeedError."""
        site, started = site_of(link), time.monotonic()
        if self._strikes[site] >= _MAX_STRIKES:
            raise FeedError("Its site is slow, or has asked for a rest.")
        trusted = _origin(given)  # without its password, which is for the feed alone
        try:
            page = fetch(
                link,
                given=trusted,
                seconds=PAGE_SECONDS,
                max_bytes=MAX_PAGE_BYTES,
                only_pages=True,
                check=partial(self._check, trusted),
                resolve=self._resolve,
            ).download
        except StatusError as error:
            self._strikes[site] += error.is_rate_limit
            raise
        finally:
            self._strikes[site] += time.monotonic() - started > _SLOW_SECONDS
        assert page is not None
        return page

    def _check(self, trusted: str, url: str) -> None:
        origin = _origin(url)
        with self._robots_locks[origin]:
            rules = self._rules(origin, trusted if site_of(trusted) == site_of(url) else "")
        if not rules.can_fetch(url, _AGENT):
            raise FeedError("The site's robots.txt does not allow it.")

    def _fetch_rules(self, origin: str, trusted: str) -> Protego:
        """Fetches robots.txt. Per RFC 9309, a missing file allows all, an unreachable one none."""
        address = urljoin(origin, "robots.txt")
        try:
            found = fetch(address, given=trusted, seconds=_SLOW_SECONDS, resolve=self._resolve)
        except StatusError as error:
            is_missing = error.status < 500 and error.status != HTTPStatus.TOO_MANY_REQUESTS
            return Protego.parse("" if is_missing else _NOTHING_ALLOWED)
        except FeedError:
            return Protego.parse(_NOTHING_ALLOWED)
        assert found.download is not None
        with found.download.file as file:
            rules = file.read(_ROBOTS_BYTES).decode("utf-8-sig", errors="replace")
        return Protego.parse(_OTHER_AGENT.sub(r"\1other-", "\n".join(rules.splitlines())))


def _origin(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", urljoin(url, "/"))
