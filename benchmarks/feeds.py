"""Texts as the feeds that publishers would make of them, on loopback."""

from collections.abc import Iterable
from email.utils import formatdate
from html import escape

from benchmarks.texts import Text
from shared.core.batches import batched
from shared.core.records import MAX_SUMMARY_LENGTH
from shared.core.times import DAY
from shared.storage.content.feeds import Subscription
from tests.support.feed_server import FeedServer, rss

ARTICLES_A_DAY = 5_000
CATEGORIES = "world", "politics", "business", "science", "culture"
ENTRIES_IN_A_FEED = 50


def publish(
    server: FeedServer, texts: Iterable[Text], *, first: int, until: int, full: bool = True
) -> list[Subscription]:
    """Numbers the texts from `first`, and dates them at ARTICLES_A_DAY. There are no validators."""
    numbered = list(enumerate(texts, first))
    feeds = []
    for feed, entries in enumerate(batched(numbered, ENTRIES_IN_A_FEED)):
        items = [
            _item(f"https://site{feed}.example/news/{number}", *text, full=full)
            | {"pubDate": formatdate(until - (numbered[-1][0] - number) * DAY // ARTICLES_A_DAY)}
            for number, text in reversed(entries)
        ]
        body = rss(*items, title=f"Site {feed}").replace(
            "<rss ", '<rss xmlns:content="http://purl.org/rss/1.0/modules/content/" ', 1
        )
        headers = {"Content-Type": "application/rss+xml; charset=utf-8"}
        url = server.serve(f"/feeds/{feed}", body, headers=headers)
        feeds.append(Subscription(url, category=CATEGORIES[feed % len(CATEGORIES)]))
    return feeds


def _item(link: str, title: str, text: str, *, full: bool) -> dict[str, str]:
    teaser = " ".join(text[:MAX_SUMMARY_LENGTH].split()[:-1])
    item = {"title": title, "link": link, "guid": link, "description": f"<p>{escape(teaser)}</p>"}
    if full:
        paragraphs = "\n".join(f"<p>{escape(part, quote=False)}</p>" for part in text.split("\n\n"))
        picture = f'<figure><img src="{link}.jpg" alt="" class="lead"></figure>'
        item["content:encoded"] = f'{picture}{paragraphs}<p><a href="{link}">Comments</a></p>'
    return item
