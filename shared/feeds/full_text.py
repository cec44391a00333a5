"""Fetches a teaser's page, and joins the two."""

import re
import threading
import time
from collections import Counter, defaultdict
from functools import lru_cache, partial
from html import unescape
from http import HTTPStatus
from urllib.parse import urljoin

from msgspec.structs import replace
from protego import Protego

from shared.core.errors import FeedError, StatusError
from shared.core.records import MAX_TEXT_LENGTH, Body
from shared.feeds.content import markup_of
from shared.feeds.media import is_shown
from shared.net.addresses import Resolver, system_resolver
from shared.net.fetching import Download, fetch
from shared.net.links import site_of
from shared.net.sites import domain_of
from shared.text.languages import detect_language
from shared.text.terms import content_terms

PAGE_SECONDS = 10
# Nearly all news pages have under 1 MB.
MAX_PAGE_BYTES = 4 * 1024 * 1024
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
# A picture, a player or an embed in sanitised HTML, with its first address.
_MEDIA = re.compile(
    r'(?=<[^>]*?(?:>\s*<source[^>]*?)? (?:src|href)="(?P<url>[^"]*)")'
    r'(?:<img [^>]*>|<(?P<tag>audio|video|a(?=[^>]* class="embed"))\b.*?</(?P=tag)>)',
    re.DOTALL,
)


def is_teaser(text: str) -> bool:
    if len(text) < _TEASER_LENGTH:
        return True
    return len(text) < _LONG_TEASER_LENGTH and bool(_MORE.search(text[-_CLOSING_LENGTH:]))


def with_page(supplied: Body, page: Body) -> Body:
    """The page's body, after whatever words, pictures and players of the feed's it lacks."""
    # An excerpt may end in half a word, and then in "Read more".
    more = _MORE.search(supplied.text, max(len(supplied.text) - _CLOSING_LENGTH, 0))
    excerpt = supplied.text[: more.start()].rstrip().rpartition(" ")[0] if more else supplied.text
    language = detect_language(page.text)
    page = replace(page, enclosures=supplied.enclosures)
    if set(content_terms(excerpt, language)) <= set(content_terms(page.text, language)):
        media = _MEDIA.finditer(supplied.html)
        absent = "".join(tag[0] for tag in media if not is_shown(unescape(tag["url"]), page))
        return replace(page, html=absent + markup_of(page)) if absent else page
    opening = _MEDIA.sub(
        lambda tag: "" if is_shown(unescape(tag["url"]), page) else tag[0], markup_of(supplied)
    )
    text = f"{supplied.text}\n\n{page.text}"[:MAX_TEXT_LENGTH]
    return replace(page, text=text, html=(supplied.html or page.html) and opening + markup_of(page))


class PageFetcher:
    """Fetches pages, remembering each site's robots.txt and strikes for one run. Thread-safe."""

    def __init__(self, resolve: Resolver = system_resolver) -> None:
        self._resolve = resolve
        self._strikes: Counter[str] = Counter()
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._rules = lru_cache(_ROBOTS_KEPT)(self._fetch_rules)

    def fetch(self, link: str, *, given: str) -> Download:
        """Downloads a page. Only the feed's host (`given`) may be private. Raises FeedError."""
        site, started = domain_of(link), time.monotonic()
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
