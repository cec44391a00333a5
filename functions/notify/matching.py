"""Finds the articles that a rule has yet to announce, and queues a message for each.

Messages are queued in the transaction that moves the rule on, so each is queued exactly once.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

from msgspec.structs import replace

from shared.core.errors import ConflictError
from shared.core.records import Listing, stable_id
from shared.core.times import DAY
from shared.models.lists.board import is_open
from shared.models.notifications.conditions import recommended_above
from shared.runtime.jobs import Counts, Run
from shared.services.changes import ChangeFeed
from shared.services.lists import Lists
from shared.services.notifications.rules import subject_of
from shared.storage.backends.protocols import Write
from shared.storage.notifications.outbox import Message, MessageType
from shared.storage.notifications.rules import Progress, Rule

_CHANGES_AT_ONCE = 200
# A message takes up to two of a transaction's hundred writes.
_MESSAGES_AT_ONCE = 49
# People are not told of an article that was this old when it arrived.
_STALE_AFTER = 3 * DAY


class Matcher:
    """One run's matching. Rules that are equally far along share their reads."""

    def __init__(self, run: Run, lists: Lists) -> None:
        self._run, self._store, self._lists = run, run.store, lists
        self._feed = ChangeFeed(run.store, lists)
        self._page = cache(lambda cursor: self._feed.page(cursor, _CHANGES_AT_ONCE))
        self._snapshot = cache(lists.current)

    def queue_messages(self, rule: Rule) -> Counts:
        def batch() -> Counts | None:
            nonlocal rule
            try:
                step = self._taken_off if rule.conditions.are_met_later else self._arrivals
                listings, progress = step(rule)
                if not listings and progress == rule.progress:
                    return None
                self._queue(rule, listings, progress)
            except ConflictError:  # another run is ahead, or the rule has been removed
                return None
            rule = rule._replace(progress=progress)
            return Counts({"messages queued": len(listings)})

        return self._run.in_batches(batch)

    def _arrivals(self, rule: Rule) -> tuple[list[Listing], Progress]:
        page = self._page(rule.progress.cursor)
        if page.restarted:  # a backup has been restored, and the past is no news
            return [], Progress(self._feed.end())
        news = [change for change in page.changes if change.is_news]
        found = self._unannounced(rule, [change.listing for change in news if change.listing])
        if len(found) <= _MESSAGES_AT_ONCE:
            return found, Progress(page.next_cursor)
        cursors = {change.article_id: change.cursor for change in news}
        found = found[:_MESSAGES_AT_ONCE]
        return found, Progress(cursors[found[-1].article.id])

    def _taken_off(self, rule: Rule) -> tuple[list[Listing], Progress]:
        """Votes and breaking marks are not in the change feed, so each new board is searched."""
        snapshot, now = self._snapshot(), self._run.clock()
        if snapshot.name == rule.progress.board:
            return [], rule.progress
        candidates = [
            listing
            for listing in reversed(snapshot.board.listings)
            if is_open(listing, now) and _is_worth_telling(listing, rule)
        ]
        found = self._unannounced(rule, candidates)
        if len(found) > _MESSAGES_AT_ONCE:
            return found[:_MESSAGES_AT_ONCE], rule.progress
        return found, replace(rule.progress, board=snapshot.name)

    def _unannounced(self, rule: Rule, listings: Sequence[Listing]) -> list[Listing]:
        """The first matching listing of each subject that has had no message."""
        conditions = rule.conditions
        if rule.health.is_gone or not listings:
            return []
        threshold = recommended_above(self._snapshot().board) if conditions.recommended else inf
        found = [listing for listing in listings if conditions.matches(listing, threshold)]
        if rule.destination.is_for_people and not conditions.are_met_later:
            found = [listing for listing in found if not _arrived_stale(listing)]
        if found and _remembers(rule):
            known = self._store.outbox.announced(rule.id, {subject_of(rule, it) for it in found})
            found = [listing for listing in found if subject_of(rule, listing) not in known]
        if found and conditions.query:
            from functions.search.alerts import matches_among  # imported late: it loads numpy

            ids, now = [listing.article.id for listing in found], self._run.clock()
            matched = matches_among(self._store, self._lists, conditions.query, ids, now)
            found = [listing for listing in found if listing.article.id in matched]
        firsts: dict[str, Listing] = {}
        for listing in found:
            firsts.setdefault(subject_of(rule, listing), listing)
        return list(firsts.values())

    def _queue(self, rule: Rule, listings: Sequence[Listing], progress: Progress) -> None:
        outbox, now = self._store.outbox, self._run.clock()
        kind: MessageType = "article.matched" if rule.conditions.are_met_later else "article.added"
        writes: list[Write] = [self._store.rules.progress_write(rule, progress)]
        for listing in listings:
            article_id = listing.article.id
            message_id = f"msg_{stable_id(rule.id, article_id)}"
            message = Message(message_id, kind, article_id, now, listing.number)
            writes.append(outbox.waiting_write(rule.id, message))
            if _remembers(rule):
                writes.append(outbox.announced_write(rule.id, subject_of(rule, listing), now))
        self._store.table.transact(writes)


def _remembers(rule: Rule) -> bool:
    """Whether it could meet a subject twice. The change feed has each arrival only once."""
    return rule.destination.is_for_people or rule.conditions.are_met_later


def _arrived_stale(listing: Listing) -> bool:
    return listing.article.listed_at < listing.article.first_seen - _STALE_AFTER


def _is_worth_telling(listing: Listing, rule: Rule) -> bool:
    """Someone's vote or mark is always news. A story that an import made breaking is not."""
    article = listing.article
    return bool(rule.conditions.min_votes or article.marked_breaking or article.is_news)
