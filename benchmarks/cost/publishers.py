"""Many sites on one loopback server. Half of the feeds hold teasers, and half have ETags."""

import random
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler
from itertools import cycle
from typing import NamedTuple
from unittest import mock

from benchmarks.texts import Text
from shared.core.times import to_iso
from shared.net import fetching
from shared.storage.content.feeds import Subscription
from tests.support.feed_server import FeedServer, rss

CATEGORIES = ("world", "business", "science", "technology", "culture", "sport", "health", "local")
_ENTRIES = 10  # in a feed
_TEASER_LENGTH = 300


class _Post(NamedTuple):
    number: int
    time: int
    title: str
    text: str


class Publishers:
    def __init__(self, server: FeedServer, texts: Sequence[Text], sites: int) -> None:
        self.cpu = 0.0  # the server's own, which is no part of the bill
        self._server, self._texts = server, enumerate(cycle(texts))
        self._posts = [deque[_Post](maxlen=_ENTRIES) for _ in range(sites)]
        self._pages: dict[str, _Post] = {}
        for path in ("/feed", "/robots.txt"):
            server.route(path, self._respond)

    def subscription(self, site: int) -> Subscription:
        return Subscription(self._url(site, "/feed"), CATEGORIES[site // 4 % len(CATEGORIES)])

    def publish(self, site: int, now: int, *, whole: bool = False) -> None:
        number, (title, text) = next(self._texts)
        post = _Post(number, now, title, text)
        if site % 2 and not whole:
            self._pages[path := _path(post)] = post
            self._server.route(path, self._respond)
        self._posts[site].appendleft(post)

    def _url(self, site: int, path: str) -> str:
        return f"http://site-{site}.example:{self._server.port}{path}"

    def _respond(self, request: BaseHTTPRequestHandler) -> None:
        site = int(request.headers["Host"].removeprefix("site-").partition(".")[0])
        status, kind, body = 200, "text/plain", ""
        etag = f'"{self._posts[site][0].number}"' if site % 4 < 2 else None
        if post := self._pages.get(request.path):
            kind, body = "text/html; charset=utf-8", _page(post)
        elif request.path == "/feed" and etag and request.headers["If-None-Match"] == etag:
            status = 304
        elif request.path == "/feed":
            kind, body = "application/rss+xml", self._feed(site)
        request.send_response(status)
        headers = {"Content-Type": kind, "Content-Length": str(len(body.encode())), "ETag": etag}
        for name, value in headers.items():
            if value:
                request.send_header(name, value)
        request.end_headers()
        self.cpu += time.thread_time()  # each request has a thread of its own
        request.wfile.write(body.encode())

    def _feed(self, site: int) -> str:
        entries = (
            {
                "title": post.title,
                "link": self._url(site, _path(post)),
                "pubDate": to_iso(post.time),
                "description": escape(post.text[:_TEASER_LENGTH])
                if _path(post) in self._pages
                else _paragraphs(post),
            }
            for post in self._posts[site]
        )
        return rss(*entries, title=f"Site {site}")


@contextmanager
def publishing(texts: Sequence[Text], sites: int) -> Iterator[Publishers]:
    """While it lasts, every host name leads to the server."""
    to_loopback = mock.patch.object(fetching, "permitted_addresses", _loopback)
    with FeedServer() as server, to_loopback:
        yield Publishers(server, texts, sites)


def _loopback(host: str, port: int, **options: object) -> list[str]:
    return ["127.0.0.1"]


def _path(post: _Post) -> str:
    words = ("".join(filter(str.isalnum, word)) for word in post.title.lower().split()[:8])
    return f"/{post.number}/{'-'.join(word for word in words if word.isascii())}"


def _paragraphs(post: _Post) -> str:
    """Every fifth has a link."""
    rng, paragraphs = random.Random(post.number), []
    for at, paragraph in enumerate(filter(None, post.text.split("\n"))):
        first, _, rest = escape(paragraph, quote=False).partition(" ")
        link = f"https://elsewhere.example/{rng.randbytes(12).hex()}"
        paragraphs.append(
            f'<a href="{link}">{first}</a> {rest}' if at % 5 == 4 else f"{first} {rest}"
        )
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def _page(post: _Post) -> str:
    menu = "".join(f'<li><a href="/section/{n}">Section {n}</a></li>' for n in range(200))
    title = escape(post.title)
    return (
        f"<html><head><title>{title}</title></head><body><nav><ul>{menu}</ul></nav>"
        f"<article><h1>{title}</h1>{_paragraphs(post)}</article></body></html>"
    )
