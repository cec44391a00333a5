"""Gathers the new articles of many feeds, so that they share a transaction and a pending entry.

They wait in memory only. A poll is not confirmed until its articles are stored, so after a crash
the next poll offers them again.
"""

import time
from collections.abc import Callable, Iterable

from shared.core.records import Article, Body
from shared.runtime.jobs import ARTICLES_ADDED, Counts
from shared.storage.content.articles import ADDED_AT_ONCE, Articles

# Articles per transaction. It also limits how many bodies are in memory at once.
BATCH = ADDED_AT_ONCE
# Seconds, so that a slow server does not hold back the articles of the others.
_LONGEST_WAIT = 3


class NewArticles:
    def __init__(self, articles: Articles, counts: Counts) -> None:
        self._articles = articles
        self._counts = counts
        self._waiting: list[tuple[Article, Body]] = []
        self._callbacks: list[Callable[[], None]] = []
        self._since = 0.0

    def add(self, offered: Iterable[tuple[Article, Body]]) -> None:
        if not self._waiting:
            self._since = time.monotonic()
        self._waiting += offered

    def when_stored(self, callback: Callable[[], None]) -> None:
        """Calls back once every article added so far is stored."""
        if self._waiting:
            self._callbacks.append(callback)
        else:
            callback()

    def store_if_due(self) -> None:
        if len(self._waiting) >= BATCH or time.monotonic() - self._since >= _LONGEST_WAIT:
            self.store()

    def store(self) -> None:
        self._counts[ARTICLES_ADDED] += self._articles.add(self._waiting)
        callbacks, self._callbacks, self._waiting = self._callbacks, [], []
        for callback in callbacks:
            callback()
