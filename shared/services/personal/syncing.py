"""The site as a feed-reading app sees it: folders of feeds, and each article in one of them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap

from shared.core.batches import batched, grouped
from shared.core.records import Article, Body, category_key, stable_id
from shared.models.lists.streams import Entry
from shared.models.reader.events import Event, Kind
from shared.models.reader.marks import ReaderView
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.storage.content.directory import PublicFeed
from shared.storage.store import Store

# The most that the known apps ask for at once, so that it takes them one round of reads.
_ARTICLES_A_READ = 250
_EVENTS_A_BATCH = 500


class SyncedArticle(NamedTuple):
    entry: Entry
    article: Article
    body: Body
    feed: PublicFeed
    is_read: bool
    is_saved: bool


class Sync:
    """One request's view.

    Apps drop an article whose feed they do not have. So each category gets a stand-in feed for its
    submitted and imported articles, and for bookmarks from feeds that are removed or muted.
    """

    def __init__(self, store: Store, lists: Lists, view: ReaderView) -> None:
        self._store, self._lists, self._view = store, lists, view
        self.selection = lists.selection(view)
        self._streams = self.selection.streams

    @cached_property
    def feeds(self) -> dict[str, PublicFeed]:
        return self._subscribed | {feed.id: feed for feed in self._stand_ins.values()}

    @property
    def folders(self) -> list[str]:
        return sorted({feed.category for feed in self.feeds.values()}, key=category_key)

    @cached_property
    def everything(self) -> AbstractBitMap:
        return self._carried | self._strays

    def of_feed(self, feed_id: str) -> AbstractBitMap:
        if feed_id in self._subscribed:
            return self._streams.feeds.get(feed_id, BitMap())
        if stand_in := self.feeds.get(feed_id):
            return self._strays & self._streams.categories[category_key(stand_in.category)]
        return BitMap()

    def of_folder(self, name: str) -> AbstractBitMap:
        return BitMap.union(BitMap(), *map(self.of_feed, self._filed.get(category_key(name), ())))

    def arrived(self, *, since: int | None = None, until: int | None = None) -> AbstractBitMap:
        """Both ends are included. By publication, apps would miss an article that came late."""
        before = self._streams.arrived_before
        numbers = self._streams.listed if until is None else before(until + 1)
        return numbers if since is None else numbers - before(since)

    def entries(self, numbers: Iterable[int]) -> list[Entry]:
        """Those that are listed."""
        return [self._streams.entry(number) for number in numbers if number in self._streams.listed]

    def articles(self, entries: Iterable[Entry], preferred_feed: str) -> Iterator[SyncedArticle]:
        """Reads them a batch at a time. One that several feeds carried is given under one."""
        unread, saved = self.selection.unread, self._view.marks.saved
        for batch in batched(entries, _ARTICLES_A_READ):
            by_id = {entry.id: entry for entry in batch}
            for article, body in self._store.articles.with_bodies(list(by_id)):
                entry = by_id[article.id]
                feed = self._feed_of(article, entry.number, preferred_feed)
                is_read, is_saved = entry.number not in unread, entry.number in saved
                yield SyncedArticle(entry, article, body, feed, is_read, is_saved)

    def save(self, numbers: AbstractBitMap, now: int, *, saved: bool) -> None:
        """Bookmarks them, or takes their bookmarks away, with the events that the site sends."""
        assert self._view.reader is not None
        changed = numbers - self.selection.saved if saved else numbers & self.selection.saved
        kind = Kind.BOOKMARK if saved else Kind.UNBOOKMARK
        for batch in batched(self.entries(changed), _EVENTS_A_BATCH):
            events = [Event(entry.id, kind, now) for entry in batch]
            record(self._store, self._lists, self._view.reader.id, events, now)

    def _feed_of(self, article: Article, number: int, preferred: str) -> PublicFeed:
        if carriers := [id_ for id_ in article.feeds if id_ in self._subscribed]:
            return self._subscribed[preferred if preferred in carriers else carriers[0]]
        key = next(key for key, stream in self._streams.categories.items() if number in stream)
        return self._stand_ins.get(key) or self._stand_in(key)

    @cached_property
    def _subscribed(self) -> dict[str, PublicFeed]:
        feeds, topics = set(self._view.mutes.feeds), set(self._view.mutes.topics)
        return {
            id_: feed
            for id_, feed in self._lists.known_feeds().items()
            if id_ not in feeds and category_key(feed.category) not in topics
        }

    @cached_property
    def _filed(self) -> dict[str, list[str]]:
        return grouped((category_key(feed.category), feed.id) for feed in self.feeds.values())

    @cached_property
    def _carried(self) -> BitMap:
        return BitMap.union(BitMap(), *map(self.of_feed, self._subscribed))

    @cached_property
    def _strays(self) -> AbstractBitMap:
        from_no_feed = self._streams.listed - BitMap.union(BitMap(), *self._streams.feeds.values())
        for topic in self._view.mutes.topics:
            from_no_feed = from_no_feed - self._streams.categories.get(topic, BitMap())
        return from_no_feed | (self.selection.saved - self._carried)

    @cached_property
    def _stand_ins(self) -> dict[str, PublicFeed]:
        """By category key."""
        categories = self._streams.categories.items()
        return {key: self._stand_in(key) for key, stream in categories if stream & self._strays}

    def _stand_in(self, key: str) -> PublicFeed:
        spellings = (feed.category for feed in self._subscribed.values())
        name = next((n for n in spellings if category_key(n) == key), self._streams.spellings[key])
        return PublicFeed(stable_id("other articles", key), f"Other articles in {name}", name)
