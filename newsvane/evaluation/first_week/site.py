"""A throwaway site on a simulated clock: real feeds, jobs, storage and lists."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from functions.adapt.job import adapt
from functions.aggregate.job import aggregate
from functions.score.job import score
from newsvane.feed_server import Channel, FeedServer, Item, serving_feeds
from shared.core.records import Article
from shared.core.settings import Settings
from shared.models.lists.sorts import Sort
from shared.runtime.jobs import Run, perform
from shared.services.lists import Lists
from shared.services.personal.for_you import for_you
from shared.storage.content.feeds import Subscription
from shared.storage.store import open_embedded

FOR_YOU = "for-you"


class Entry(NamedTuple):
    article: Article
    reasons: list[str]


class Site:
    def __init__(self, settings: Settings, feed_server: FeedServer, now: int) -> None:
        self.now = now
        self.store = open_embedded(settings.data_dir)
        self.lists = Lists(self.store)
        self._run = Run(self.store, settings, lambda: self.now)
        self._feed_server = feed_server
        self._channels: dict[str, Channel] = {}

    def receive(self, items: Iterable[tuple[str, Item]]) -> None:
        """Replaces each source's feed with its new items, then polls the feeds and scores them."""
        for channel in self._channels.values():
            channel.items.clear()
        for source, item in items:
            if source not in self._channels:
                self._channels[source] = self._feed_server.add(source)
                self.store.feeds.add([Subscription(self._channels[source].address)])
            self._channels[source].items.append(item)
        perform("aggregate", aggregate, replace(self._run, force=True))
        self.score()

    def score(self) -> None:
        perform("score", score, self._run)

    def adapt(self) -> None:
        perform("adapt", adapt, self._run)

    def page(self, name: str, reader: str, limit: int) -> list[Entry]:
        """The top of a list as the reader is served it. `name` is FOR_YOU or a sort."""
        account = self.store.readers.get(reader)
        assert account is not None
        if name == FOR_YOU:
            picks = for_you(self.store, self.lists, account, self.now, limit=limit).picks
            return [
                Entry(pick.listing.article, [why.label for why in pick.reasons]) for pick in picks
            ]
        page = self.lists.page(
            None, Sort(name), limit, None, self.now, self.store.marks.view(account)
        )
        return [Entry(listing.article, []) for listing in page.listings]


@contextmanager
def new_site(settings: Settings, now: int) -> Iterator[Site]:
    """Only the settings that choose the models apply. No article's own page is ever fetched."""
    with TemporaryDirectory(prefix="newsvane-eval-") as folder, serving_feeds() as feed_server:
        models = settings.model_dump(include={"ranker", "feedback"})
        yield Site(Settings(data_dir=Path(folder), full_text=False, **models), feed_server, now)
