"""Subscriptions, the polling state of each, and the hosts that have asked us to back off."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import AlreadyExistsError, ConflictError, NotFoundError
from shared.core.records import (
    AUTO_CATEGORY,
    DEFAULT_CATEGORY,
    Record,
    category_key,
    clean_name,
    stable_id,
)
from shared.core.times import HOUR
from shared.net.addresses import is_private_by_name
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Update, Write
from shared.storage.content.icons import Icons
from shared.storage.content.moves import Move, Moves
from shared.storage.content.probes import Probes
from shared.storage.content.seen_entries import SeenEntries
from shared.storage.holdings import Backup, Holding, Origin

FEEDS = "feeds"
# More partitions spread the writes of a forced poll, but listing the feeds queries each.
_PARTITIONS = 4
_BACK_OFFS = "refusals"
# Rewritten after each change that readers can see, so that a process knows when to list them again.
DIRECTORY_STAMP = Key("directory", "stamp")
_NO_SUCH_FEED = "There is no such feed. It may have been removed."
# A whole site rests once this many of its feeds are rate-limited; fewer may be per-feed limits.
SITE_LIMIT_FEEDS = 3
_FORMER_TITLES = 3


class Subscription(Record, frozen=True):
    url: str  # as an administrator gave it; only its host and port may be on a private network
    category: str = DEFAULT_CATEGORY
    title: str = ""  # from the list that it was imported from
    paused: bool = False
    name: str = ""  # given by an administrator, and shown in place of any title
    full_text: bool = True  # whether its teasers' pages are fetched

    @property
    def id(self) -> str:
        """The id of a new feed. A feed keeps its id when its URL changes."""
        return stable_id("feed", self.url)


class PollState(Record, frozen=True):
    due: int = 0
    interval: int = HOUR
    not_before: int = 0  # asked for by the server, and obeyed even by a forced poll
    polled_at: int | None = None
    succeeded_at: int | None = None
    failures: int = 0  # in a row
    error: str | None = None
    retired: bool = False
    title: str = ""
    location: str | None = None  # where a permanent redirect or the site's page has led
    etag: str | None = None
    last_modified: str | None = None
    downloaded_at: int = 0  # when the server last sent a body, and not a 304
    digest: bytes = b""  # of the last body whose articles are all stored
    revision: int = 0  # of the feed's seen entries, when that body was stored
    parser_version: int = 0  # that read that body
    page_sample: tuple[int, ...] = ()  # hashes of paragraphs on its last page, to know a wall again
    is_being_read: bool = False  # if a later poll finds this set, the process died meanwhile
    is_private: bool | None = None  # its host, when it was added; None until a poll has looked
    home: str | None = None  # the page that the feed names as its own
    icon: str | None = None  # a hash of the stored icon
    icon_sought_at: int = 0
    former_titles: tuple[str, ...] = ()  # the latest first; saved searches may still use them

    @property
    def shown(self) -> tuple[str | None, ...]:
        """The parts that the directory of feeds is made from."""
        return self.title, self.home, self.icon


class Feed(NamedTuple):
    id: str
    subscription: Subscription
    state: PollState
    edition: int = 1  # optimistic lock: each change or claim increments it, so stale polls fail

    @property
    def title(self) -> str:
        return self.subscription.name or self.subscription.title or self.state.title

    @property
    def address(self) -> str:
        return self.state.location or self.subscription.url


class HostBackOffs(Record, frozen=True):
    """The feeds that a host has rejected since its last success, and when to try it again."""

    feeds: Sequence[str] = ()
    until: int = 0

    def is_in_force(self, now: int) -> bool:
        return len(self.feeds) >= SITE_LIMIT_FEEDS and now < self.until


_SUBSCRIPTION = Codec(Subscription, version=1)
_STATE = Codec(PollState, version=1)
_BACK_OFF = Codec(HostBackOffs, version=1)


class Feeds:
    """Methods that take one feed's id raise NotFoundError, and return the feed as it now is."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.seen_entries = SeenEntries(table)
        self.probes = Probes(table)

    def holdings(self) -> Iterator[Holding]:
        yield Holding(FEEDS, Origin.PRECIOUS, Backup.LAST, live=True)
        yield from self.probes.holdings()
        yield Holding(_BACK_OFFS, Origin.TRANSIENT, Backup.COPY)
        yield Holding(DIRECTORY_STAMP.partition, Origin.TRANSIENT, Backup.LAST)

    def all(self) -> list[Feed]:
        return self._listed(self._table.query)

    def glance(self) -> list[Feed]:
        """Like all() at half the price, but it may be a second out of date."""
        return self._listed(lambda partition: self._table.glance(partition).items())

    def _listed(self, read: Callable[[str], Iterable[tuple[Key, Item]]]) -> list[Feed]:
        def of_partition(number: int) -> list[Feed]:
            return [_feed(key, item) for key, item in read(f"{FEEDS}#{number}")]

        parts = self._table.at_once(*(partial(of_partition, n) for n in range(_PARTITIONS)))
        return [feed for part in parts for feed in part]

    def get(self, feed_id: str) -> Feed:
        with suppress(ValueError):  # the id is not hexadecimal
            for feed in self.get_many([feed_id[:64]]):
                return feed
        raise NotFoundError(_NO_SUCH_FEED)

    def get_many(self, ids: Iterable[str]) -> list[Feed]:
        return [_feed(key, item) for key, item in self._table.get_many(map(_key, ids)).items()]

    def at(self, address: str) -> Feed | None:
        """The feed that was subscribed to at an address, or has moved there."""
        found = (feed for feed in self.all() if address in (feed.subscription.url, feed.address))
        return next(found, None)

    def add(
        self,
        offered: Iterable[Subscription],
        *,
        location: str | None = None,
        is_private: Callable[[str], bool | None] = is_private_by_name,
    ) -> list[Subscription]:
        """Stores and returns the new subscriptions. A category keeps its first spelling."""
        existing = self.all()
        spellings = _spellings(existing)
        known = {url for feed in existing for url in (feed.subscription.url, feed.address)}
        taken = {feed.id for feed in existing}
        new: dict[Key, Subscription] = {}
        for subscription in offered:
            category = clean_name(subscription.category, "category")
            if subscription.url not in known:
                known.add(subscription.url)
                feed_id = subscription.id
                while feed_id in taken:  # by a feed that has moved away from this address
                    feed_id = stable_id(feed_id)
                spelling = _spelling(spellings, category)
                new[_key(feed_id)] = replace(subscription, category=spelling)
        writes = []
        for key, subscription in new.items():
            state = PollState(location=location, is_private=is_private(subscription.url))
            writes.append(Put(key, _item(subscription, state, 1), expect={"edition": None}))
        raced = self._table.write_many(writes)
        if writes:
            self._restamp()
        return [subscription for key, subscription in new.items() if key not in raced]

    def pause(self, feed_id: str) -> Feed:
        feed = self.get(feed_id)
        return self._change(feed, replace(feed.subscription, paused=True), feed.state)

    def resume(self, feed_id: str) -> Feed:
        feed = self.get(feed_id)
        state = replace(feed.state, due=0, retired=False)
        return self._change(feed, replace(feed.subscription, paused=False), state)

    def set_full_text(self, feed_id: str, *, is_on: bool) -> Feed:
        feed = self.get(feed_id)
        return self._change(feed, replace(feed.subscription, full_text=is_on), feed.state)

    def retry(self, feed_id: str) -> Feed:
        """Makes a whole download due now, even if the feed is retired or was asked to wait."""
        feed = self.get(feed_id)
        state = replace(feed.state, due=0, not_before=0, retired=False, downloaded_at=0)
        return self._change(feed, feed.subscription, state)

    def rename(self, feed_id: str, name: str) -> Feed:
        """With an empty name, the feed goes by its own title again."""
        feed = self.get(feed_id)
        name = name.strip() and clean_name(name, "feed")
        return self._change(feed, replace(feed.subscription, name=name, title=""), feed.state)

    def move(
        self,
        feed_id: str,
        *,
        category: str | None = None,
        url: str | None = None,
        location: str | None = None,
    ) -> Feed:
        """Changes the feed's URL or category. Its seen entries stay, and its articles follow."""
        feed = self.get(feed_id)
        subscription, state = feed.subscription, feed.state
        if category is not None:
            category = clean_name(category, "category")
            others = _spellings(other for other in self.all() if other.id != feed.id)
            subscription = replace(subscription, category=_spelling(others, category))
        if url is not None:
            for address in filter(None, (url, location)):
                if (other := self.at(address)) and other.id != feed.id:
                    raise AlreadyExistsError("Another feed has that address.")
            subscription = replace(subscription, url=url, title="")
            state = PollState(revision=state.revision, location=location)
        return self._change(feed, subscription, state, *_follow_writes(feed, subscription))

    def refile(self, feeds: Sequence[Feed], move: Move) -> None:
        """Puts the feeds in the move's target, and has a whole category's articles follow."""
        assert move.target is not None
        while feeds:
            writes = []
            for feed in feeds:
                moved = replace(feed.subscription, category=move.target)
                item = _item(moved, feed.state, feed.edition + 1)
                writes.append(Put(_key(feed.id), item, expect={"edition": feed.edition}))
            feeds = self.get_many(key.sort for key in self._table.write_many(writes))
        self._table.write(Moves.add_write(move))
        self._restamp()

    def remove(self, feed_id: str) -> Feed:
        """Deletes the feed and its seen entries, but not its articles."""
        feed = self.get(feed_id)
        self._table.write(Delete(_key(feed.id)))
        self._restamp()
        self.seen_entries.forget(feed.id)
        Icons(self._table).forget(feed.id)
        return feed

    def claim(self, feed: Feed, meanwhile: PollState) -> Feed:
        """Reserves the feed for a poll, storing the state that it has until that poll ends.

        Raises ConflictError if it changed since it was read.
        """
        following = feed._replace(edition=feed.edition + 1)
        changed: Item = {"edition": following.edition, "state": _STATE.encode(meanwhile)}
        self._table.write(Update(_key(feed.id), set=changed, expect={"edition": feed.edition}))
        return following

    @staticmethod
    def claim_check_write(feed: Feed) -> Update:
        """Changes nothing, but cancels its transaction if a later poll has claimed the feed."""
        same = {"edition": feed.edition}
        return Update(_key(feed.id), set=same, expect=same)

    def save_state(self, feed: Feed, state: PollState) -> None:
        """Stores the state after a poll, unless the feed was changed or removed meanwhile."""
        state = _remembering_title(feed, feed.subscription, state)
        changed = {"state": _STATE.encode(state)}
        try:
            self._table.write(Update(_key(feed.id), set=changed, expect={"edition": feed.edition}))
        except ConflictError:
            # If it moved during the poll, the poll's articles have gone to its old category.
            for latest in self.get_many([feed.id]):
                self._table.write_many(_follow_writes(feed, latest.subscription))
        else:
            if state.shown != feed.state.shown:
                self._restamp()

    def back_offs(self) -> dict[str, HostBackOffs]:
        return {key.sort: _BACK_OFF.from_item(item) for key, item in self._table.query(_BACK_OFFS)}

    def save_back_offs(self, site: str, back_offs: HostBackOffs | None) -> None:
        key = Key(_BACK_OFFS, site)
        self._table.write(Put(key, _BACK_OFF.to_item(back_offs)) if back_offs else Delete(key))

    def _change(
        self, feed: Feed, subscription: Subscription, state: PollState, *also: Write
    ) -> Feed:
        state = _remembering_title(feed, subscription, state)
        item = _item(subscription, state, feed.edition + 1)
        try:
            self._table.transact(
                [Put(_key(feed.id), item, expect={"edition": feed.edition}), *also]
            )
        except ConflictError:
            raise ConflictError("Someone else has just changed that feed. Try again.") from None
        self._restamp()
        return Feed(feed.id, subscription, state, feed.edition + 1)

    def _restamp(self) -> None:
        # After the change and not with it: a query may lag behind a transaction's other writes.
        self._table.write(Put(DIRECTORY_STAMP, {"stamp": secrets.token_hex(8)}))


def _spellings(feeds: Iterable[Feed]) -> dict[str, str]:
    categories = (feed.subscription.category for feed in feeds)
    return {
        category_key(category): category for category in categories if category != AUTO_CATEGORY
    }


def _spelling(spellings: dict[str, str], category: str) -> str:
    if category == AUTO_CATEGORY:
        return category
    return spellings.setdefault(category_key(category), category)


def _remembering_title(before: Feed, subscription: Subscription, state: PollState) -> PollState:
    title = Feed(before.id, subscription, state).title
    titles = dict.fromkeys([before.title, *before.state.former_titles])
    former = tuple(old for old in titles if old and old != title)
    return replace(state, former_titles=former[:_FORMER_TITLES])


def _follow_writes(feed: Feed, changed: Subscription) -> list[Put]:
    """Articles follow their feed, except to the classifier, which sorts only new arrivals."""
    before = feed.subscription.category
    stay = changed.category in (before, AUTO_CATEGORY)
    return [] if stay else [Moves.add_write(Move(before, feed=feed.id))]


def _item(subscription: Subscription, state: PollState, edition: int) -> Item:
    return {
        **_SUBSCRIPTION.to_item(subscription),
        "state": _STATE.encode(state),
        "edition": edition,
    }


def _feed(key: Key, item: Item) -> Feed:
    state, edition = item["state"], item["edition"]
    assert isinstance(state, bytes)
    assert isinstance(edition, int)
    return Feed(key.sort, _SUBSCRIPTION.from_item(item), _STATE.decode(state), edition)


def _key(feed_id: str) -> Key:
    return Key(f"{FEEDS}#{int(feed_id, 16) % _PARTITIONS}", feed_id)
