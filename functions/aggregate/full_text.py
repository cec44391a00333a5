"""Stores each teaser's article once its page has been tried, so that score meets the full text.

Teasers wait in memory only. Their poll is not confirmed until all are stored, so after a crash or
a deadline the next poll offers the rest again.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from shared.core.records import MAX_SUMMARY_LENGTH, Article, Body
from shared.feeds.content import shortened
from shared.feeds.full_text import PageFetcher, read_page
from shared.net.errors import FeedError
from shared.net.fetching import Download
from shared.net.links import site_of
from shared.net.sites import Visits
from shared.runtime.jobs import Counts, Run
from shared.storage.content.feeds import Feed

logger = logging.getLogger(__name__)


class FullText:
    def __init__(self, run: Run, visits: Visits, counts: Counts) -> None:
        self._run = run
        self._visits = visits
        self._counts = counts
        self._pages = PageFetcher()

    def add(
        self, feed: Feed, teasers: Sequence[tuple[Article, Body]], then: Callable[[], None]
    ) -> None:
        """Calls `then` when the last of the articles is stored."""
        waiting = len(teasers)

        def receive(article: Article, teaser: Body, fetched: Future[Download]) -> None:
            nonlocal waiting
            self._store(article, teaser, _read(article, fetched))
            waiting -= 1
            if not waiting:
                then()

        for article, teaser in teasers:
            link = str(article.url)
            request = partial(self._pages.fetch, link, given=feed.subscription.url)
            self._visits.plan(site_of(link), request, partial(receive, article, teaser), first=True)
        if not teasers:
            then()

    def _store(self, article: Article, teaser: Body, page: Body) -> None:
        is_fuller = len(page.text) > len(teaser.text)
        if is_fuller and not article.summary:
            article = replace(article, summary=shortened(page.text, MAX_SUMMARY_LENGTH))
        added = self._run.store.articles.add([(article, page if is_fuller else teaser)])
        self._counts["articles added"] += added
        self._counts["pages read" if is_fuller else "teasers kept"] += added


def _read(article: Article, fetched: Future[Download]) -> Body:
    try:
        return read_page(fetched.result())
    except FeedError as error:
        logger.info("The page of article %s: %s", article.id, error)
    except Exception as error:  # noqa: BLE001 - no page may cost an article its place
        logger.error("The page of article %s: %s.", article.id, type(error).__name__)
    return Body()
