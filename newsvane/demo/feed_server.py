"""Serves the invented outlets' feeds on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import format_datetime
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from xml.etree.ElementTree import Element, SubElement, tostring

from newsvane.demo.samples import Outlet, Sample
from shared.core.times import to_datetime

# How soon the server notices that it should stop.
_POLL_SECONDS = 0.05


class FeedServer(ThreadingHTTPServer):
    def __init__(self, outlets: tuple[Outlet, ...]) -> None:
        super().__init__(("127.0.0.1", 0), _FeedHandler)
        self._outlets = {f"/{outlet.host}.xml": outlet for outlet in outlets}
        self._published: list[tuple[Sample, int]] = []

    def addresses(self) -> dict[str, Outlet]:
        base = f"http://127.0.0.1:{self.server_port}"
        return {base + path: outlet for path, outlet in self._outlets.items()}

    def publish(self, sample: Sample, published: int) -> None:
        self._published.append((sample, published))

    def feed(self, path: str) -> bytes | None:
        if not (outlet := self._outlets.get(path)):
            return None
        rss = Element("rss", version="2.0")
        channel = _element(
            rss, "channel", title=outlet.name, link=f"https://{outlet.host}/", description="Fiction"
        )
        for sample, published in reversed(self._published):
            if sample.host == outlet.host:
                _element(
                    channel,
                    "item",
                    title=sample.title,
                    link=sample.url,
                    guid=sample.url,
                    pubDate=format_datetime(to_datetime(published)),
                    description="".join(f"<p>{escape(text)}</p>" for text in sample.paragraphs),
                )
        return bytes(tostring(rss, encoding="utf-8"))


@contextmanager
def serving_feeds(outlets: tuple[Outlet, ...]) -> Iterator[FeedServer]:
    with FeedServer(outlets) as feed_server:
        Thread(target=feed_server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield feed_server
        finally:
            feed_server.shutdown()


class _FeedHandler(BaseHTTPRequestHandler):
    server: FeedServer

    def do_GET(self) -> None:
        feed = self.server.feed(self.path)
        if feed is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/rss+xml; charset=utf-8")
        self.send_header("Content-Length", str(len(feed)))
        self.end_headers()
        self.wfile.write(feed)

    def log_message(self, format: str, *args: object) -> None:
        """Silences the request log."""


def _element(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        SubElement(element, child).text = text
    return element
