"""One scan of the table, which finds the articles whose derived items look wrong.

A scan is no snapshot, so on a busy site some of these are sound. Each is read again to mend it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from shared.core.errors import DamagedError
from shared.core.records import Article
from shared.runtime.jobs import Run
from shared.storage.backends.protocols import Item, Key
from shared.storage.content.articles import (
    CARD,
    WITHDRAWN,
    arrival_from_item,
    hidden_key,
    is_list_key,
    timeline_keys,
)
from shared.storage.content.packs import Span
from shared.storage.content.votes import article_voted_on, recounted_tally, tally_from_item
from shared.storage.holdings import partition_kind
from shared.storage.readers.keys import is_readers_key

_PROGRESS_EVERY = 1000  # items


@dataclass(slots=True)
class Found:
    """What the scan found of one article: only as much as the checks need, to save memory."""

    card: Article | None = None  # None once retention has deleted it
    withdrawn: bool = False
    pack: str | None = None  # that holds its body
    scored: bool = False
    chosen_category: str | None = None
    number: int = 0
    learned: bool = False
    tally: Item | None = None
    votes: dict[Key, Item] = field(default_factory=dict)
    list_keys: list[Key] = field(default_factory=list)  # on the timelines and the hidden list

    @property
    def is_on_timeline(self) -> bool:
        return self.card is not None and self.scored and not self.withdrawn

    @property
    def is_listed(self) -> bool:
        return self.is_on_timeline and not (self.card and self.card.hidden)

    def add(self, key: Key, item: Item) -> None:
        """Takes in one of the article's own items. Raises DamagedError."""
        if key.sort == "card" and "data" in item:
            self.pack = span.pack if (span := Span.of(item)) else None
            card = CARD.from_item(item)
            self.withdrawn = WITHDRAWN in item
            self.card = replace(card, title="", summary="", url=None)
        elif key.sort == "arrival" and "data" in item:
            arrival = arrival_from_item(item)
            self.scored, self.chosen_category, self.number = True, arrival.category, arrival.number
        elif key.sort == "tally":
            self.tally = item
        elif key.sort == "learned":
            self.learned = True

    def right_list_keys(self) -> set[Key]:
        if self.card is None:
            return set()
        keys = {hidden_key(self.card.id)} if self.card.hidden else set()
        chosen = None if self.card.is_moved else self.chosen_category
        listed = replace(self.card, category=chosen or self.card.category)
        return keys.union(timeline_keys(listed) if self.is_on_timeline else ())

    def has_right_tally(self) -> bool:
        _, recounted = recounted_tally("", [*self.votes.values()])
        return self.card is None or tally_from_item(self.tally) == tally_from_item(recounted)


@dataclass
class Census:
    articles: dict[str, Found] = field(default_factory=lambda: defaultdict(Found))
    unreadable: set[str] = field(default_factory=set)  # articles with a damaged card or arrival

    def readable(self) -> Iterator[tuple[str, Found]]:
        return (pair for pair in self.articles.items() if pair[0] not in self.unreadable)


def take_census(run: Run) -> Census:
    census = Census()
    for count, (key, item) in enumerate(run.store.table.scan(), 1):
        if partition_kind(key) == "article":
            article_id = key.partition.partition("#")[2]
            try:
                census.articles[article_id].add(key, item)
            except DamagedError:
                census.unreadable.add(article_id)
        elif is_list_key(key):
            census.articles[key.sort.rpartition("#")[2]].list_keys.append(key)
        elif is_readers_key(key) and (voted_on := article_voted_on(key)):
            census.articles[voted_on].votes[key] = item
        if count % _PROGRESS_EVERY == 0:
            run.progress(_PROGRESS_EVERY, None)
    return census
