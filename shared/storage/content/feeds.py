"""Subscriptions, how polling each is going, and which sites have asked for a rest."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import AlreadyExistsError, ConflictError, NotFoundError
from shared.core.records import DEFAULT_CATEGORY, Record, category_key, clean_name, stable_id
from shared.core.times import HOUR
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Update
from shared.storage.content.seen_entries import SeenEntries

# Listing takes one query for each; a forced poll of every feed spreads its writes over them.
_PARTITIONS = 4
_REFUSALS = "refusals"
_NO_SUCH_FEED = "No feed has that address or id. See `newsvane feeds list`."


class Subscription(Record, frozen=True):
    url: str  # as an administrator gave it; its host and port alone may be private
    category: str = DEFAULT_CATEGORY
    title: str = ""  # from the list that it was imported from
    paused: bool = False

    @property
    def id(self) -> str:
        """What a new feed is named. It keeps the name if it moves."""
        return stable_id("feed", self.url)


class PollState(Record, frozen=True):
    due: int = 0
    interval: int = HOUR
    not_before: int = 0  # the server's wish, which holds even for a forced poll
    polled_at: int | None = None
    succeeded_at: int | None = None
    failures: int = 0  # in a row
    error: str | None = None
    retired: bool = False
    title: str = ""
    location: str | None = None  # where a permanent redirect or the site's page has led
    etag: str | None = None
    last_modified: str | None = None
    digest: bytes = b""  # of the last body whose articles are all stored
    revision: int = 0  # of the memory, when they were


class Feed(NamedTuple):
    id: str
    subscription: Subscription
    state: PollState
    edition: int = 1  # counts administrators' changes and polls' claims, which end earlier polls

    @property
    def title(self) -> str:
        return self.subscription.title or self.state.title

    @property
    def address(self) -> str:
        return self.state.location or self.subscription.url


class HostBackOffs(Record, frozen=True):
    """The feeds that a site has turned away since it last served one, and until when."""

    feeds: Sequence[str] = ()
    until: int = 0


_SUBSCRIPTION = Codec(Subscription, version=1)
_STATE = Codec(PollState, version=1)
_REFUSED = Codec(HostBackOffs, version=1)


class Feeds:
    """Methods that take one feed's id raise NotFoundError, and return the feed as it now is."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.memories = SeenEntries(table)

    def all(self) -> list[Feed]:
        return [
            _feed(key, item)
            for number in range(_PARTITIONS)
            for key, item in self._table.query(f"feeds#{number}")
        ]

    def get(self, feed_id: str) -> Feed:
        with suppress(ValueError):  # not even an id
            for feed in self.get_many([feed_id[:64]]):
                return feed
        raise NotFoundError(_NO_SUCH_FEED)

    def get_many(self, ids: Iterable[str]) -> list[Feed]:
        return [_feed(key, item) for key, item in self._table.get_many(map(_key, ids)).items()]

    def at(self, address: str) -> Feed | None:
        """The feed that was subscribed to at an address, or has moved there."""
        found = (one for one in self.all() if address in (one.subscription.url, one.address))
        return next(found, None)

    def add(
        self, offered: Iterable[Subscription], *, location: str | None = None
    ) -> list[Subscription]:
        """Returns those that are new. A category keeps the spelling that it first had."""
        existing = self.all()
        spellings = _spellings(existing)
        known = {url for one in existing for url in (one.subscription.url, one.address)}
        taken = {one.id for one in existing}
        new: dict[Key, Subscription] = {}
        for one in offered:
            category = clean_name(one.category, "category")
            if one.url not in known:
                known.add(one.url)
                feed_id = one.id
                while feed_id in taken:  # by a feed that has moved away from this address
                    feed_id = stable_id(feed_id)
                spelling = spellings.setdefault(category_key(category), category)
                new[_key(feed_id)] = replace(one, category=spelling)
        state = PollState(location=location)
        raced = self._table.write_many(
            [Put(key, _item(one, state, 1), expect={"edition": None}) for key, one in new.items()]
        )
        return [one for key, one in new.items() if key not in raced]

    def pause(self, feed_id: str) -> Feed:
        feed = self.get(feed_id)
        return self._change(feed, replace(feed.subscription, paused=True), feed.state)

    def resume(self, feed_id: str) -> Feed:
        feed = self.get(feed_id)
        state = replace(feed.state, due=0, retired=False)
        return self._change(feed, replace(feed.subscription, paused=False), state)

    def retry(self, feed_id: str) -> Feed:
        """Makes it due now, even if it has retired or was asked to wait."""
        feed = self.get(feed_id)
        state = replace(feed.state, due=0, not_before=0, retired=False)
        return self._change(feed, feed.subscription, state)

    def move(self, feed_id: str, *, category: str | None = None, url: str | None = None) -> Feed:
        """To another category, for its future articles, or to another address, with its memory."""
        feed = self.get(feed_id)
        subscription, state = feed.subscription, feed.state
        if category is not None:
            category = clean_name(category, "category")
            others = _spellings(one for one in self.all() if one.id != feed.id)
            category = others.get(category_key(category), category)
            subscription = replace(subscription, category=category)
        if url is not None:
            if (other := self.at(url)) and other.id != feed.id:
                raise AlreadyExistsError("Another feed has that address.")
            subscription, state = replace(subscription, url=url), PollState(revision=state.revision)
        return self._change(feed, subscription, state)

    def remove(self, feed_id: str) -> Feed:
        """Its articles stay."""
        feed = self.get(feed_id)
        self._table.write(Delete(_key(feed.id)))
        self.memories.forget(feed.id)
        return feed

    def claim(self, feed: Feed) -> Feed:
        """For a poll that has fetched news. Raises ConflictError if it may not be the latest."""
        following = feed._replace(edition=feed.edition + 1)
        changed = {"edition": following.edition}
        self._table.write(Update(_key(feed.id), set=changed, expect={"edition": feed.edition}))
        return following

    @staticmethod
    def still_claimed(feed: Feed) -> Update:
        """Changes nothing, but cancels its transaction if a later poll has claimed the feed."""
        same = {"edition": feed.edition}
        return Update(_key(feed.id), set=same, expect=same)

    def polled(self, feed: Feed, state: PollState) -> None:
        """One write, which does nothing if the feed was changed or removed meanwhile."""
        changed = {"state": _STATE.encode(state)}
        with suppress(ConflictError):
            self._table.write(Update(_key(feed.id), set=changed, expect={"edition": feed.edition}))

    def refusals(self) -> dict[str, HostBackOffs]:
        """By site."""
        return {key.sort: _REFUSED.from_item(item) for key, item in self._table.query(_REFUSALS)}

    def note_back_offs(self, site: str, refusals: HostBackOffs | None) -> None:
        key = Key(_REFUSALS, site)
        self._table.write(Put(key, _REFUSED.to_item(refusals)) if refusals else Delete(key))

    def _change(self, feed: Feed, subscription: Subscription, state: PollState) -> Feed:
        item = _item(subscription, state, feed.edition + 1)
        try:
            self._table.write(Put(_key(feed.id), item, expect={"edition": feed.edition}))
        except ConflictError:
            raise ConflictError("Someone else has just changed that feed. Try again.") from None
        return Feed(feed.id, subscription, state, feed.edition + 1)


def _spellings(feeds: Iterable[Feed]) -> dict[str, str]:
    return {category_key(one.subscription.category): one.subscription.category for one in feeds}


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
    return Key(f"feeds#{int(feed_id, 16) % _PARTITIONS}", feed_id)
