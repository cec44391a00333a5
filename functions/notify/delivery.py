"""Sends a rule's waiting messages, the oldest first, and backs off from what fails.

A message backs off by itself, so that one which the receiver rejects does not block the others.
The destination backs off too once several fail in a row, so that an outage costs few requests.
"""

from contextlib import suppress
from itertools import islice, takewhile

from msgspec.structs import replace

from shared.core.errors import ConflictError, DeliveryError
from shared.core.times import MINUTE
from shared.models.notifications.retries import GIVE_UP_AFTER, LONGEST_WAIT, has_come, wait_after
from shared.runtime.jobs import Counts, Run
from shared.services.lists import Lists
from shared.services.notifications.messages import send_message
from shared.services.schemas import ArticleOut
from shared.storage.notifications.outbox import LogEntry, Message
from shared.storage.notifications.rules import Health, Rule

# Messages read in one run: more than a destination takes in a minute.
_MOST_MESSAGES = 5000
# While a message is being sent, other runs leave it alone for this long.
_LEASE = MINUTE
_FAILURES_OF_AN_OUTAGE = 3
# However old it is, a message is kept until it, or its destination, has failed this often.
_FEWEST_FAILURES = 10


def deliver(run: Run, lists: Lists, rule: Rule) -> Counts:
    """A forced run ignores every back-off."""
    counts, now = Counts(), run.clock()
    if _is_resting(rule.health, now) and not run.force:
        return counts
    due = (it for it in run.store.outbox.waiting(rule.id) if run.force or has_come(it.due, now))
    for message in list(islice(due, _MOST_MESSAGES)):
        try:
            health = _attempt(run, lists, rule, message, counts)
            if health != rule.health:
                run.store.rules.save_health(rule, health)
                rule = rule._replace(health=health)
        except ConflictError:  # another run is at work on the rule, or it has been removed
            break
        if run.out_of_time or _is_resting(rule.health, now):
            break
    if counts["messages failed"]:
        counts["messages given up"] = _give_up_old(run, rule)
    return counts


def _attempt(run: Run, lists: Lists, rule: Rule, waiting: Message, counts: Counts) -> Health:
    outbox, now = run.store.outbox, run.clock()
    message = replace(waiting, attempts=waiting.attempts + 1, due=now + _LEASE)
    outbox.replace(rule.id, waiting, message)
    if (article := _article(run, lists, message)) is None:
        outbox.finish(rule.id, [LogEntry(message, now, "withdrawn")])
        return rule.health
    try:
        send_message(rule.destination, message, article, run.clock())
    except DeliveryError as error:
        counts["messages failed"] += 1
        outbox.record(rule.id, LogEntry(message, now, "failed", str(error)))
        with suppress(ConflictError):
            outbox.replace(
                rule.id, message, replace(message, due=now + wait_after(message.attempts))
            )
        return _after_failure(rule.health, error, now)
    outbox.finish(rule.id, [LogEntry(message, now, "delivered")])
    counts["messages delivered"] += 1
    return Health()


def _article(run: Run, lists: Lists, message: Message) -> ArticleOut | None:
    """As it is now. None if it has been hidden or deleted."""
    assert message.article is not None
    for stored in run.store.boards.listings([message.article]):
        listed = lists.current().by_id.get(message.article, stored)
        listing = replace(listed, article=stored.article, tally=stored.tally, also=())
        return ArticleOut.of(listing, lists.known_feeds())
    return None


def _after_failure(health: Health, error: DeliveryError, now: int) -> Health:
    failures, wait = health.failures + 1, 0
    if failures >= _FAILURES_OF_AN_OUTAGE:
        wait = wait_after(failures - _FAILURES_OF_AN_OUTAGE + 1)
    if error.asks_to_slow_down:
        wait = max(wait, min(error.wait or MINUTE, LONGEST_WAIT))
    return Health(failures, str(error), wait and now + wait, is_gone=error.status == 410)


def _is_resting(health: Health, now: int) -> bool:
    return health.is_gone or not has_come(health.not_before, now)


def _give_up_old(run: Run, rule: Rule) -> int:
    """Only after failures, so that nothing is lost because this site itself was down."""
    outbox, now = run.store.outbox, run.clock()
    old = takewhile(lambda it: it.created < now - GIVE_UP_AFTER, outbox.waiting(rule.id))
    lost = [it for it in old if max(it.attempts, rule.health.failures) >= _FEWEST_FAILURES]
    outbox.finish(rule.id, [LogEntry(it, now, "given up", rule.health.error) for it in lost])
    return len(lost)
