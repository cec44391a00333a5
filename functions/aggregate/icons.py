"""Looks for a feed's icon after its first successful poll, and again every month."""

import logging
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from shared.core.times import DAY
from shared.feeds.full_text import PageFetcher
from shared.feeds.icons import find_icon
from shared.net.sites import RequestPool, domain_of
from shared.runtime.jobs import Run
from shared.storage.content.feeds import Feed
from shared.storage.content.icons import Icon

logger = logging.getLogger(__name__)

_LOOK_EVERY = 30 * DAY


class IconFetcher:
    def __init__(self, run: Run, requests: RequestPool) -> None:
        self._run = run
        self._requests = requests
        self._pages = PageFetcher()

    def add_if_due(self, feed: Feed) -> None:
        """With full text off for the whole site, nothing but feeds is fetched."""
        state = feed.state
        is_due = not 0 <= self._run.clock() - state.icon_sought_at < _LOOK_EVERY
        if state.home and is_due and self._run.settings.full_text:
            given = feed.subscription.url if state.is_private else ""
            request = partial(find_icon, state.home, self._pages, given)
            self._requests.add(domain_of(state.home), request, partial(self._store, feed))

    def _store(self, feed: Feed, found: Future[Icon | None]) -> None:
        """If none is found, an earlier icon stays."""
        state = replace(feed.state, icon_sought_at=self._run.clock())
        if error := found.exception():
            logger.error("The icon of feed %s: %s.", feed.id, type(error).__name__)
        elif icon := found.result():
            self._run.store.icons.save(feed.id, icon)
            state = replace(state, icon=icon.hash)
        self._run.store.feeds.save_state(feed, state)
