"""Turns the entries of one document into articles and popularity ratings."""

from collections.abc import Sequence

from msgspec.structs import replace

from shared.core.records import Article, Body
from shared.feeds.conversion import as_article
from shared.feeds.entries import Document
from shared.feeds.identity import Identified
from shared.feeds.popularity import Counted, Rating, rate
from shared.storage.content.feeds import Feed
from shared.text.dates import FeedDates


class EntryConverter:
    def __init__(self, feed: Feed, document: Document, now: int) -> None:
        self._document = document
        self._dates = FeedDates(now, document.country)
        self._feed = feed
        self._now = now

    def article(self, identified: Identified) -> tuple[Article, Body]:
        entry, feed = identified.entry, self._feed
        published = self._dates.parse(entry.date)
        article, body = as_article(identified.id, entry, self._document, published, self._now)
        category, is_news = feed.subscription.category, bool(feed.state.digest)
        return replace(article, category=category, feed=feed.id, is_news=is_news), body

    def ratings(self, identified: Sequence[Identified]) -> dict[str, Rating]:
        ids, counted = [], []
        for item in identified:
            if item.entry.popularity is not None:
                published = self._dates.parse(item.entry.date)
                age = None if published is None else self._now - published
                ids.append(item.id)
                counted.append(Counted(item.entry.popularity, age))
        return {ids[index]: rating for index, rating in rate(counted).items()}
