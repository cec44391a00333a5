"""Fetches each teaser's page before storing its article, so that score sees the full text.

Teasers wait in memory only. Their poll is not confirmed until all are stored, so after a crash or
a deadline the next poll offers the rest again.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import chain

from msgspec.structs import replace

from functions.aggregate.new_articles import NewArticles
from shared.core.errors import FeedError
from shared.core.records import MAX_SUMMARY_LENGTH, Article, Body
from shared.feeds.content import shortened
from shared.feeds.conversion import author_name
from shared.feeds.entries import Attachment
from shared.feeds.extraction import Page, read_page
from shared.feeds.full_text import PageFetcher, with_page
from shared.feeds.media import lead_image, pictures_in
from shared.feeds.page_proof import agrees, is_boilerplate, sample_of
from shared.net.fetching import Download
from shared.net.sites import RequestPool, domain_of
from shared.runtime.jobs import PAGES_READ, Counts, Run
from shared.storage.content.feeds import Feed

logger = logging.getLogger(__name__)


class FullText:
    def __init__(self, run: Run, requests: RequestPool, new: NewArticles, counts: Counts) -> None:
        self._run = run
        self._requests = requests
        self._new = new
        self._counts = counts
        self._pages = PageFetcher()

    def add(
        self,
        feed: Feed,
        teasers: Sequence[tuple[Article, Body]],
        then: Callable[[tuple[int, ...]], None],
    ) -> None:
        """Queues a fetch of each teaser's page.

        Once all are handed on, `then` is given a sample of a page, for the next poll.
        """
        waiting, given = len(teasers), feed.subscription.url if feed.state.is_private else ""
        # The titles for which each sampled paragraph was given. The last poll's are not known.
        titles = defaultdict(set, {paragraph: {""} for paragraph in feed.state.page_sample})
        sample = feed.state.page_sample
        held: list[tuple[Article, Body, Page]] = []

        def receive(article: Article, teaser: Body, fetched: Future[Download]) -> None:
            nonlocal waiting, sample
            page, is_first = _read(article, fetched), not titles
            waiting -= 1
            paragraphs = sample_of(page)
            sample = paragraphs or sample
            for paragraph in paragraphs:
                titles[paragraph].add(article.title)
            held.append((article, teaser, page))
            if is_first and paragraphs and waiting and not self._run.out_of_time:
                return  # it waits for a second page to be compared with
            elsewhere = {paragraph for paragraph, given_for in titles.items() if len(given_for) > 1}
            while held:
                self._hand_on(*held.pop(0), elsewhere)
            if not waiting:
                then(sample)

        for article, teaser in teasers:
            link = str(article.url)
            request = partial(self._pages.fetch, link, given=given)
            callback = partial(receive, article, teaser)
            self._requests.add(domain_of(link), request, callback, first=True)
        if not teasers:
            then(sample)

    def _hand_on(self, article: Article, teaser: Body, page: Page, elsewhere: set[int]) -> None:
        has_media = bool(article.enclosures) or "<img" in teaser.html
        is_article = (
            len(page.body.text) > len(teaser.text)
            and agrees(page, article.title, teaser.text, has_media=has_media)
            and not is_boilerplate(page, teaser.text, elsewhere)
        )
        body = teaser
        if is_article:
            body = with_page(teaser, page.body)
            offered = [Attachment(page.image)] if page.image else []
            article = replace(
                article,
                summary=article.summary or shortened(page.body.text, MAX_SUMMARY_LENGTH),
                author=article.author or author_name(page.author),
                image=article.image or lead_image(chain(offered, pictures_in(page.body))),
            )
        self._new.add([(article, body)])
        self._counts[PAGES_READ if is_article else "teasers kept"] += 1


def _read(article: Article, fetched: Future[Download]) -> Page:
    try:
        return read_page(fetched.result())
    except FeedError as error:
        logger.info("The page of article %s: %s", article.id, error)
    except Exception as error:  # noqa: BLE001 - a bad page must not lose the article
        logger.error("The page of article %s: %s.", article.id, type(error).__name__)
    return Page()
