"""Read state and counts equal those of plain sets, whatever happens to the articles."""

import random
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest
from msgspec.structs import replace as changed

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY, HOUR
from shared.models.lists.filters import Filter
from shared.models.reader.events import Event, Kind
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.services.selection import Selection
from shared.storage.content.feeds import Subscription
from shared.storage.snapshots.boards import JOB
from tests.support.samples import about, publish

CATEGORIES = ["sky", "oven"]
MARKS, PER_REQUEST = 50_000, 500


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    """So that a hundred articles fill several chunks and pages."""
    for module in ("shared.models.lists.streams", "functions.score.streams"):
        monkeypatch.setattr(f"{module}.CHUNK_SIZE", 32)
    monkeypatch.setattr("shared.models.lists.streams._SORTED_DIRECTLY", 8)
    monkeypatch.setattr("shared.storage.readers.marks.PAGE_SIZE", 48)


class Twins:
    """Does everything both to a real site and to plain sets of ids."""

    def __init__(self, run, seed):
        self.run, self.store, self.random = run, run.store, random.Random(seed)
        self.lists, self.serial = Lists(run.store), count()
        self.listed, self.moderated, self.deleted = {}, {}, set()
        self.read, self.opened, self.hidden, self.saved = set(), set(), set(), set()
        subscriptions = [Subscription(f"https://{name}.example/feed", "sky") for name in "abc"]
        self.feeds = {feed.id: "sky" for feed in self.store.feeds.add(subscriptions)}
        self.arrive()
        self.read |= self.listed.keys()  # too early for a reader who joins now
        run.clock.advance(15 * DAY)
        self.reader = self.store.readers.add("ann", run.clock())[0]

    def arrive(self):
        now = self.run.clock()
        offered = [
            about(
                "space",
                next(self.serial),
                now,
                published=now - self.random.randrange(3 * DAY),
                feed=feed,
                category=self.feeds[feed],
            )
            for feed in self.random.choices([*self.feeds], k=14)
        ]
        self.listed |= {card.id: card for card in publish(self.store, offered)}
        score(self.run)

    def mark(self):
        ids = self.random.choices([*self.listed], k=PER_REQUEST)
        self.report([(id_, self.random.choice([Kind.MARK_READ, Kind.MARK_UNREAD])) for id_ in ids])

    def act(self):
        self.report([(id_, self.random.choice([*Kind])) for id_ in self.some(8)])

    def mark_all(self):
        wanted = self.any_filter()
        marked = self.selection().mark_all_read(wanted)
        assert len(marked) == len(self.matching(wanted) - self.read)
        self.read |= self.matching(wanted)

    def moderate(self):
        returning, self.moderated = self.moderated, {i: self.listed.pop(i) for i in self.some(3)}
        self.listed |= returning
        for id_ in (*returning, *self.moderated):
            hidden = id_ in self.moderated
            self.store.articles.moderate(id_, self.run.clock(), hidden=hidden, breaking=None)
        score(self.run)

    def move(self):
        feed = self.random.choice([*self.feeds])
        [category] = set(CATEGORIES) - {self.feeds[feed]}
        self.feeds[feed] = category
        self.store.feeds.move(feed, category=category)
        for cards in (self.listed, self.moderated):
            cards |= {
                id_: changed(card, category=category)
                for id_, card in cards.items()
                if card.feed == feed
            }
        score(self.run)

    def gain_a_feed(self):
        card, feed = self.listed[self.some(1)[0]], self.random.choice([*self.feeds])
        self.store.articles.add_feed(card, feed, self.run.clock())
        if feed not in card.feeds:
            self.listed[card.id] = changed(card, later_feeds=(*card.later_feeds, feed))
        score(self.run)

    def lose_a_chunk(self):
        blobs = self.store.heads.read(JOB).blobs
        index = self.random.randrange(sum(part.startswith("streams") for part in blobs))
        self.store.blobs.put(blobs[self.store.streams.part(index)], b"damaged")
        # As in a new process.
        self.store.streams = type(self.store.streams)(self.store.table, self.store.heads)
        self.selection()
        score(self.run)

    def retain(self):
        keeping = self.run.settings.model_copy(update={"retention_days": 30})
        self.run.clock.advance(16 * DAY)
        for _ in range(3):
            self.run.clock.advance(DAY)
            adapt(replace(self.run, settings=keeping))
            score(self.run)
        known = self.listed | self.moderated
        for id_ in known.keys() - self.store.articles.get_many(known).keys():
            self.deleted.add(id_)
            (self.listed if id_ in self.listed else self.moderated).pop(id_)

    def report(self, done):
        now = self.run.clock()
        events = [Event(id_, kind, now, id=f"e{next(self.serial)}") for id_, kind in done]
        assert record(self.store, self.lists, self.reader.id, events, now) == []
        for id_, kind in done:
            is_first_reading = kind is Kind.READ and id_ not in self.opened
            if is_first_reading or kind in (Kind.OPEN, Kind.LIKE, Kind.DISLIKE, Kind.MARK_READ):
                self.read.add(id_)
            elif kind is Kind.MARK_UNREAD:
                self.read.discard(id_)
            elif kind in (Kind.HIDE, Kind.UNHIDE):
                (self.hidden.add if kind is Kind.HIDE else self.hidden.discard)(id_)
            elif kind in (Kind.BOOKMARK, Kind.UNBOOKMARK):
                (self.saved.add if kind is Kind.BOOKMARK else self.saved.discard)(id_)
            if kind in (Kind.OPEN, Kind.READ):
                self.opened.add(id_)

    def check(self):
        selection, cards = self.selection(), self.listed
        unread = cards.keys() - self.read - self.hidden
        counts = selection.counts(self.run.clock())
        assert counts.total == len(unread)
        assert counts.feeds == Counter(feed for id_ in unread for feed in cards[id_].feeds)
        assert counts.categories == Counter(cards[id_].category for id_ in unread)

        wanted = self.any_filter(unread=self.random.random() < 0.7)
        ids = self.matching(wanted) & (unread if wanted.unread else self.read - self.hidden)
        in_order = sorted(ids, key=lambda id_: (cards[id_].listed_at, id_), reverse=True)
        streams = selection.streams
        assert [entry.id for entry in streams.ordered(selection.numbers(wanted))] == in_order
        assert {entry.id for entry in streams.ordered(selection.saved)} == self.saved & cards.keys()

    def selection(self):
        return Selection(self.store, self.store.marks.view(self.reader))

    def some(self, number):
        return self.random.sample([*self.listed], number)

    def any_filter(self, **given):
        choice, time = self.random.choice, self.listed[self.some(1)[0]].listed_at
        bound = choice([{}, {"before": time}, {"after": time}])
        return Filter(choice([None, *CATEGORIES]), choice([None, *self.feeds]), **bound, **given)

    def matching(self, wanted):
        return {
            id_
            for id_, card in self.listed.items()
            if wanted.category in (None, card.category)
            and wanted.feed in (None, *card.feeds)
            and (wanted.after or 0) < card.listed_at < (wanted.before or 2**40)
        }


@pytest.mark.parametrize(
    "any_store",
    ["embedded", pytest.param("aws", marks=[pytest.mark.aws, pytest.mark.slow])],
    indirect=True,
)
def test_read_state_and_counts_equal_those_of_plain_sets(any_store, run):
    twins = Twins(replace(run, store=any_store), seed=16)
    steps = [twins.mark] * (MARKS // PER_REQUEST) + [twins.retain] * 2 + [twins.lose_a_chunk] * 2
    steps += [twins.act, twins.mark_all] * 12 + [twins.arrive, twins.moderate] * 6
    steps += [twins.move, twins.gain_a_feed] * 4
    twins.random.shuffle(steps)
    for step in (twins.arrive, *steps):
        run.clock.advance(HOUR // 10)
        step()
        twins.check()
    assert twins.deleted
