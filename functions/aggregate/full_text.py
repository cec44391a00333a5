"""Fetches each teaser's page before storing its article, so that score sees the full text.

Teasers wait in memory only. Their poll is not confirmed until all are stored, so after a crash or
a deadline the next poll offers the rest again.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from shared.core.errors import FeedError
from shared.core.records import MAX_SUMMARY_LENGTH, Article, Body
from shared.feeds.content import shortened
from shared.feeds.full_text import PageFetcher, read_page
from shared.net.fetching import Download
from shared.net.links import site_of
from shared.net.sites import RequestPool
from shared.runtime.jobs import ARTICLES_ADDED, PAGES_READ, Counts, Run
from shared.storage.content.feeds import Feed

logger = logging.getLogger(__name__)


class FullText:
    def __init__(self, run: Run, requests: RequestPool, counts: Counts) -> None:
        self._run = run
        self._requests = requests
        self._counts = counts
        self._pages = PageFetcher()

    def add(
        self, feed: Feed, teasers: Sequence[tuple[Article, Body]], then: Callable[[], None]
    ) -> None:
        """Queues a fetch of each teaser's page. Calls `then` once all the articles are stored."""
        waiting, given = len(teasers), feed.subscription.url if feed.state.is_private else ""

        def receive(article: Article, teaser: Body, fetched: Future[Download]) -> None:
            nonlocal waiting
            self._store(article, teaser, _read(article, fetched))
            waiting -= 1
            if not waiting:
                then()

        for article, teaser in teasers:
            link = str(article.url)
            request = partial(self._pages.fetch, link, given=given)
            callback = partial(receive, article, teaser)
            self._requests.add(site_of(link), request, callback, first=True)
        if not teasers:
            then()

    def _store(self, article: Article, teaser: Body, page: Body) -> None:
        is_fuller = len(page.text) > len(teaser.text)
        if is_fuller and not article.summary:
            article = replace(article, summary=shortened(page.text, MAX_SUMMARY_LENGTH))
        added = self._run.store.articles.add([(article, page if is_fuller else teaser)])
        self._counts[ARTICLES_ADDED] += added
        self._counts[PAGES_READ if is_fuller else "teasers kept"] += added


def _read(article: Article, fetched: Future[Download]) -> Body:
    try:
        return read_page(fetched.result())
    except FeedError as error:
        logger.info("The page of article %s: %s", article.id, error)
    except Exception as error:  # noqa: BLE001 - a bad page must not lose the article
        logger.error("The page of article %s: %s.", article.id, type(error).__name__)
    return Body()
