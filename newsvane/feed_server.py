"""Serves RSS feeds on loopback, so that a simulation's articles arrive as real ones do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.utils import format_datetime
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from shared.core.times import to_datetime

# How soon the server notices that it should stop.
_POLL_SECONDS = 0.05


class Item(NamedTuple):
    title: str
    url: str
    published: int
    paragraphs: Sequence[str]


class Channel(NamedTuple):
    address: str
    title: str
    items: list[Item]  # the oldest first; change the list to publish


class FeedServer(ThreadingHTTPServer):
    request_queue_size = 128  # the poller connects many times at once, and a retry takes a second

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _FeedHandler)
        self.channels: dict[str, Channel] = {}  # by path

    def add(self, title: str) -> Channel:
        path = f"/{len(self.channels) + 1}.xml"
        self.channels[path] = Channel(f"http://127.0.0.1:{self.server_port}{path}", title, [])
        return self.channels[path]


@contextmanager
def serving_feeds() -> Iterator[FeedServer]:
    with FeedServer() as feed_server:
        Thread(target=feed_server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield feed_server
        finally:
            feed_server.shutdown()


class _FeedHandler(BaseHTTPRequestHandler):
    server: FeedServer

    def do_GET(self) -> None:
        if self.path not in self.server.channels:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        feed = rss_document(self.server.channels[self.path])
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/rss+xml; charset=utf-8")
        self.send_header("Content-Length", str(len(feed)))
        self.end_headers()
        self.wfile.write(feed)

    def log_message(self, format: str, *args: object) -> None:
        """Silences the request log."""


def rss_document(channel: Channel) -> bytes:
    rss = Element("rss", version="2.0")
    parent = _element(rss, "channel", title=channel.title)
    for item in reversed(channel.items):
        _element(
            parent,
            "item",
            title=item.title,
            link=item.url,
            guid=item.url,
            pubDate=format_datetime(to_datetime(item.published)),
            description="".join(f"<p>{escape(text)}</p>" for text in item.paragraphs),
        )
    return bytes(tostring(rss, encoding="utf-8"))


def _element(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        SubElement(element, child).text = text
    return element
