"""Polls feeds: many are fetched at once, and each is read and stored as it arrives.

A feed is marked in the store while it is read. If the process dies, the next run polls the marked
feeds last, one at a time, and records each as failed beforehand. So a feed that kills the process
is named and backs off, while one that was only caught up in a crash loses nothing.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from io import BytesIO

from msgspec.structs import replace

from functions.aggregate import schedule
from functions.aggregate.full_text import FullText
from functions.aggregate.icons import IconFetcher
from functions.aggregate.intake import Intake, take_in
from functions.aggregate.new_articles import NewArticles
from shared.core.errors import ConflictError, FeedError, StatusError, StorageError
from shared.core.records import MAX_NAME_LENGTH
from shared.feeds.content import shortened
from shared.feeds.discovery import fetch_feed
from shared.feeds.entries import Document
from shared.feeds.parsing import PARSER_VERSION, parse_feed
from shared.net.addresses import is_private_now
from shared.net.fetching import Download, Response
from shared.net.sites import RequestPool, domain_of
from shared.runtime.jobs import FEEDS_POLLED, Counts, Run
from shared.storage.content.feeds import Feed, PollState
from shared.text.dates import read_date

logger = logging.getLogger(__name__)

# A moved feed may move again, so after every third failure the subscribed address is tried.
_REDISCOVER_EVERY = 3
_FATAL = "Reading it stopped the process twice. It may need too much memory or time."


class _DuplicateError(FeedError):
    def __init__(self, other: Feed) -> None:
        super().__init__(f"It has become the same as {other.title or other.address}.")


class Polling:
    """Polls each of the given feeds once. Feeds that time ran out on remain in `left`."""

    def __init__(self, run: Run, feeds: Sequence[Feed]) -> None:
        self.counts = Counts()
        self.left = {feed.id for feed in feeds}
        self._run = run
        self._back_offs = run.store.feeds.back_offs()
        never_polled = [feed.address for feed in feeds if not (feed.state.polled_at or run.force)]
        self._probes = run.store.feeds.probes.recent(never_polled, run.clock())
        self._feeds = {feed.id: feed for feed in feeds}  # kept up to date with lookups and claims
        self._marked: set[str] = set()
        self._requests = RequestPool()
        self._icons = IconFetcher(run, self._requests)
        self._new = NewArticles(run.store.articles, self.counts)
        self._full_text = FullText(run, self._requests, self._new, self.counts)

    def poll_all(self) -> None:
        feeds = sorted(self._feeds.values(), key=lambda feed: feed.state.failures)
        suspects = [feed for feed in feeds if feed.state.is_being_read]
        try:
            self._poll([feed for feed in self._feeds.values() if not feed.state.is_being_read])
            for feed in suspects:
                logger.warning("Feed %s: an earlier run stopped while reading it.", feed.id)
                self._poll([feed])
        except StorageError:
            with suppress(StorageError):
                self._unmark_unfinished()
            raise
        self._unmark_unfinished()

    def _poll(self, feeds: Sequence[Feed]) -> None:
        for feed in feeds:
            self._requests.add(
                domain_of(feed.address), partial(self._fetch, feed), partial(self._receive, feed.id)
            )
        run_requests = partial(self._requests.run, stop=lambda: self._run.out_of_time)
        run_requests(meanwhile=self._new.store_if_due)
        self._new.store()
        run_requests()  # for the icons of the feeds that were confirmed last

    def _fetch(self, feed: Feed) -> Response | None:
        state, given, now = feed.state, feed.subscription.url, self._run.clock()
        if probe := self._probes.pop(feed.address, None):
            download = Download(probe.url, probe.content_type, probe.digest, BytesIO(probe.content))
            return Response(probe.etag, probe.last_modified, download, feed.address)
        if schedule.is_backing_off(self._back_offs.get(domain_of(feed.address)), now):
            return None
        if state.is_private is None:
            state = replace(state, is_private=is_private_now(given))
            self._feeds[feed.id] = feed._replace(state=state)
        get = partial(fetch_feed, given=given, may_be_private=bool(state.is_private))
        if state.location and state.failures and state.failures % _REDISCOVER_EVERY == 0:
            return get(given)
        if state.parser_version < PARSER_VERSION or not schedule.may_be_conditional(state, now):
            return get(feed.address)
        return get(feed.address, etag=state.etag, last_modified=state.last_modified)

    def _receive(self, feed_id: str, fetched: Future[Response | None]) -> None:
        feed = self._feeds[feed_id]
        try:
            if response := fetched.result():
                self._accept(feed, response)
            else:
                self._close(feed, "feeds asked to wait")
        except ConflictError:
            self._close(feed, "feeds left to another run")
        except StorageError:
            raise  # not the feed's fault, and it stays due
        except FeedError as error:
            logger.info("Feed %s: %s", feed.id, error)
            self._fail(feed, error)
        except Exception as error:  # noqa: BLE001 - one feed must never stop the others
            logger.error("Feed %s: reading it failed with %s.", feed.id, type(error).__name__)
            self._fail(feed, FeedError(f"Reading it failed with {type(error).__name__}."))

    def _accept(self, feed: Feed, response: Response) -> None:
        if self._back_offs.pop(site := domain_of(feed.address), None):
            self._run.store.feeds.save_back_offs(site, None)
        document = self._changed_document(feed, response)
        state = replace(
            feed.state,
            location=self._location(feed, response, document),
            etag=response.etag,
            last_modified=response.last_modified,
            downloaded_at=self._run.clock() if response.download else feed.state.downloaded_at,
        )
        if document is None or response.download is None:
            self._succeed(feed, state, had_news=False)
            return
        feed = self._feeds[feed.id]  # as it was claimed
        intake = take_in(self._run, feed, document)
        self.counts.update(intake.counts)
        self._new.add(intake.complete)
        if intake.is_whole:
            state = replace(
                state,
                title=shortened(document.title, MAX_NAME_LENGTH),
                home=document.home,
                digest=response.download.digest,
                revision=intake.revision,
                parser_version=PARSER_VERSION,
            )
            self._full_text.add(feed, intake.teasers, partial(self._confirm, feed, state, intake))

    def _changed_document(self, feed: Feed, response: Response) -> Document | None:
        if (download := response.download) is None:
            return None
        with download.file as file:
            if (download.digest, PARSER_VERSION) == (feed.state.digest, feed.state.parser_version):
                return None
            self._claim(feed)
            return parse_feed(file.read(), download.url, download.content_type)

    def _claim(self, feed: Feed) -> None:
        """Marks the feed, and stops an earlier poll, still running, from undoing our edits."""
        state = feed.state
        if state.is_being_read:
            state = schedule.failed(feed.id, state, self._run.clock(), _FATAL)
        self._marked.add(feed.id)
        self._feeds[feed.id] = self._run.store.feeds.claim(feed, replace(state, is_being_read=True))

    def _unmark_unfinished(self) -> None:
        """Feeds that a deadline, another run or a storage error cut short are not suspects."""
        for feed_id in sorted(self._marked):
            self._save(feed_id, self._feeds[feed_id].state)

    def _save(self, feed_id: str, state: PollState) -> None:
        self._run.store.feeds.save_state(self._feeds[feed_id], replace(state, is_being_read=False))
        self._marked.discard(feed_id)

    def _location(self, feed: Feed, response: Response, document: Document | None) -> str | None:
        # A section's broken feed often redirects to a page that offers the whole site's feed.
        title = shortened(document.title, MAX_NAME_LENGTH) if document else feed.state.title
        if response.is_discovered and feed.state.title not in ("", title):
            raise FeedError("It is a web page, not a feed, and leads only to another feed.")
        if response.lasting_url != feed.address:
            other = self._run.store.feeds.at(response.lasting_url)
            if other and other.id != feed.id and not other.state.retired:
                raise _DuplicateError(other)
        return None if response.lasting_url == feed.subscription.url else response.lasting_url

    def _confirm(
        self, feed: Feed, state: PollState, intake: Intake, sample: tuple[int, ...]
    ) -> None:
        """Records the poll as a success, once all of its articles are stored."""

        def confirm() -> None:
            self._run.store.outside.save(intake.popularity, self._run.clock())
            self._succeed(feed, replace(state, page_sample=sample), had_news=intake.had_news)

        if intake.complete or intake.teasers:
            self._new.when_stored(confirm)
        else:
            confirm()

    def _succeed(self, feed: Feed, state: PollState, *, had_news: bool) -> None:
        state = schedule.succeeded(feed.id, state, self._run.clock(), had_news=had_news)
        self._save(feed.id, state)
        saved = replace(state, is_being_read=False)
        self._icons.add_if_due(self._feeds[feed.id]._replace(state=saved))
        self._close(feed, FEEDS_POLLED)

    def _fail(self, feed: Feed, error: FeedError) -> None:
        now, state, delay = self._run.clock(), feed.state, 0
        if isinstance(error, StatusError) and error.is_rate_limit:
            asked = _seconds_asked(error.retry_after, now)
            delay = schedule.DEFAULT_RETRY_AFTER if asked is None else asked
            state = replace(state, not_before=now + (asked or 0))
            site = domain_of(feed.address)
            back_offs = schedule.rate_limited(self._back_offs.get(site), feed.id, now + delay)
            self._back_offs[site] = back_offs
            self._requests.slow_down(site)
            self._run.store.feeds.save_back_offs(site, back_offs)
        is_gone = isinstance(error, StatusError) and error.status == HTTPStatus.GONE
        state = replace(state, retired=is_gone or isinstance(error, _DuplicateError))
        state = schedule.failed(feed.id, state, now, str(error), delay=delay)
        self._save(feed.id, state)
        self.counts["feeds failed"] += 1
        self._close(feed, FEEDS_POLLED)

    def _close(self, feed: Feed, outcome: str) -> None:
        self.counts[outcome] += 1
        self.left.remove(feed.id)
        self._run.progress(1, len(self.left))


def _seconds_asked(retry_after: str, now: int) -> int | None:
    """The delay in a Retry-After header, given as seconds or a date. None if it is unreadable."""
    if retry_after.isdecimal():
        return min(int(retry_after[:12]), schedule.MAX_RETRY_AFTER)
    retry_at = read_date(retry_after)
    return None if retry_at is None else min(max(retry_at - now, 0), schedule.MAX_RETRY_AFTER)
