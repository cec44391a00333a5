"""The site as a feed-reading app sees it: folders of feeds, and each article in one of them."""

import heapq
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap

from shared.core.batches import batched, grouped
from shared.core.records import DEFAULT_CATEGORY, Article, Body, category_key, stable_id
from shared.models.lists.streams import Entry
from shared.models.reader.events import Event, Kind
from shared.models.reader.marks import ReaderView
from shared.services.lists import Lists
from shared.services.personal.copies import own_copies
from shared.services.personal.events import record
from shared.storage.content.directory import PublicFeed
from shared.storage.store import Store

# The most that the known apps ask for at once, so that it takes them one round of reads.
_ARTICLES_A_READ = 250
_EVENTS_A_BATCH = 500
_IMPORTED = PublicFeed(stable_id("imported stars"), "Imported stars", DEFAULT_CATEGORY)


class SyncedArticle(NamedTuple):
    entry: Entry
    article: Article
    body: Body
    feed: PublicFeed
    is_read: bool
    is_saved: bool

    @property
    def is_private(self) -> bool:
        return self.feed is _IMPORTED


class Sync:
    """One request's view.

    Apps drop an article whose feed they do not have. So each category gets a stand-in feed for its
    submitted and imported articles, and for bookmarks from feeds that are removed or muted. The
    reader's private copies have another.
    """

    def __init__(self, store: Store, lists: Lists, view: ReaderView) -> None:
        self._store, self._lists, self._view = store, lists, view
        self.selection = lists.selection(view)
        self._streams = self.selection.streams
        self._copies = own_copies(store, view)

    @cached_property
    def feeds(self) -> dict[str, PublicFeed]:
        stand_ins = [*self._stand_ins.values(), *([_IMPORTED] if self._copies.saved else [])]
        return self._subscribed | {feed.id: feed for feed in stand_ins}

    @property
    def folders(self) -> list[str]:
        return sorted({feed.category for feed in self.feeds.values()}, key=category_key)

    @cached_property
    def everything(self) -> AbstractBitMap:
        return self._carried | self._strays | self._copies.saved

    @property
    def starred(self) -> AbstractBitMap:
        return self.selection.saved | self._copies.saved

    def of_feed(self, feed_id: str) -> AbstractBitMap:
        if feed_id in self._subscribed:
            return self._streams.feeds.get(feed_id, BitMap())
        if feed_id == _IMPORTED.id:
            return self._copies.saved
        if stand_in := self.feeds.get(feed_id):
            return self._strays & self._streams.categories[category_key(stand_in.category)]
        return BitMap()

    def of_folder(self, name: str) -> AbstractBitMap:
        return BitMap.union(BitMap(), *map(self.of_feed, self._filed.get(category_key(name), ())))

    def arrived(self, *, since: int | None = None, until: int | None = None) -> AbstractBitMap:
        """Both ends are included. By publication, apps would miss an article that came late."""
        before = self._streams.arrived_before
        numbers = self._streams.listed if until is None else before(until + 1)
        numbers = numbers if since is None else numbers - before(since)
        times = ((n, self._copies.article(n).arrived_at) for n in self._copies.saved)
        return numbers | BitMap(n for n, time in times if (since or 0) <= time <= (until or time))

    def entries(self, numbers: Iterable[int]) -> list[Entry]:
        """Those that are listed, or are the reader's copies."""
        streams, copies = self._streams, self._copies.by_number
        return [
            Entry.of(copies[number].article, number) if number in copies else streams.entry(number)
            for number in numbers
            if number in copies or number in streams.listed
        ]

    def ordered(
        self, numbers: AbstractBitMap, count: int, *, start: str | None, newest: bool, muting: bool
    ) -> Iterator[Entry]:
        """By their time in lists, from the position `start` on. About `count` will be taken."""
        listed = (
            self.selection.shown(numbers, count, start=start, newest_first=newest)
            if muting
            else self._streams.ordered(numbers, start=start, newest_first=newest)
        )
        copies = sorted(self.entries(numbers & self._copies.saved), reverse=newest)
        if start is not None:
            copies = [e for e in copies if (e.position <= start if newest else e.position >= start)]
        return heapq.merge(listed, copies, reverse=newest)

    def articles(self, entries: Iterable[Entry], preferred_feed: str) -> Iterator[SyncedArticle]:
        """Reads them a batch at a time. One that several feeds carried is given under one."""
        unread, saved, copies = self.selection.unread, self.starred, self._copies.by_number
        for batch in batched(entries, _ARTICLES_A_READ):
            own = {e.id: copies[e.number].article for e in batch if e.number in copies}
            stored = self._store.articles.with_bodies([e.id for e in batch if e.id not in own])
            found = {article.id: (article, body) for article, body in stored}
            bodies = self._copies.bodies(list(own))
            found |= {id_: (article, bodies.get(id_, Body())) for id_, article in own.items()}
            for entry in (entry for entry in batch if entry.id in found):
                article, body = found[entry.id]
                feed = self._feed_of(article, entry.number, preferred_feed)
                is_read, is_saved = entry.number not in unread, entry.number in saved
                yield SyncedArticle(entry, article, body, feed, is_read, is_saved)

    def save(self, numbers: AbstractBitMap, now: int, *, saved: bool) -> None:
        """Bookmarks them, or takes their bookmarks away, with the events that the site sends."""
        assert self._view.reader is not None
        changed = numbers - self.starred if saved else numbers & self.starred
        kind = Kind.BOOKMARK if saved else Kind.UNBOOKMARK
        for batch in batched(self.entries(changed), _EVENTS_A_BATCH):
            events = [Event(entry.id, kind, now) for entry in batch]
            record(self._store, self._lists, self._view.reader.id, events, now)

    def _feed_of(self, article: Article, number: int, preferred: str) -> PublicFeed:
        if number in self._copies.by_number:
            return _IMPORTED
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
        from_no_feed = self._streams.from_no_feed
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
