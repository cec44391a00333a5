"""Three feeds that publish and edit over a few rounds, and what three readers do about it."""

import io
from hashlib import sha256

from shared.core.times import HOUR, to_iso
from shared.net.fetching import Download, Response
from tests.support.clock import NOON
from tests.support.feed_server import rss
from tests.support.samples import about

ROUNDS = 6
FEEDS = {"space": "sky", "baking": "kitchen", "mirror": "sky"}  # and their categories
READERS = ("ada", "bo", "cy")
QUERIES = ("comet", "oven OR orbit", "corrected", '"second thoughts"', "+loaf -page", "page")

_PER_ROUND = 2  # new entries in each feed
_TEASERS = (3, 8)


def address(feed):
    return f"https://{feed}.example/feed"


def link(subject, number):
    return f"https://{subject}.example/{number}"


class Newsroom:
    """Stands in for the network, whose timing a seed could not control."""

    def __init__(self):
        self.round = 0

    def fetch_feed(self, url, *, given, may_be_private, etag=None, last_modified=None):
        feed = next(name for name in FEEDS if address(name) == url)
        content = rss(*self._entries(feed), title=feed)
        version = sha256(content.encode()).hexdigest()
        return Response(version, None, None if etag == version else _download(url, content), url)

    def fetch_page(self, url, *, given):
        return _download(url, f"The whole page of {url}. " * 30)

    def _entries(self, feed):
        numbers = reversed(range((self.round + 1) * _PER_ROUND))
        if feed == "mirror":  # it carries links that another feed has too, and are never edited
            return [self._entry("space", number) for number in numbers if number % 4 == 2]
        return [self._entry(feed, number) for number in numbers]

    def _entry(self, subject, number):
        article, body = about(subject, number, NOON)
        title, text = article.title, body.text * (1 if number in _TEASERS else 6)
        if number % 4 == 1 and (edits := min(self.round - number // _PER_ROUND, 2)):
            title, text = f"{title}, corrected {edits}", f"{text} {'Second thoughts. ' * edits}"
        published = to_iso(NOON - 20 * HOUR + number * HOUR)
        return {
            "title": title,
            "link": link(subject, number),
            "pubDate": published,
            "description": text,
        }


def _download(url, content):
    digest = sha256(content.encode()).digest()
    return Download(url, "application/rss+xml", digest, io.BytesIO(content.encode()))


def script(reader):
    """Each request: a link with a vote, or with the kinds of event to report."""
    turn = READERS.index(reader)
    return [
        (link("space", turn % 2), 1),
        (link("baking", 0), ["seen", "open", "read", "dislike"]),
        (link("space", 2), ["open", "like", "bookmark"]),
        (link("baking", 3), -1 if turn else 1),
        (link("space", turn % 2), 0 if turn else -1),
        (link("space", 2), ["read", "share", "unbookmark" if turn else "read"]),
        (link("baking", 0), ["unvote" if turn else "like"]),
        (link("space", 5 + turn), 1),
    ]
