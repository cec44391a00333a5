"""Queues a message for each article that a rule matches, then sends messages and digests."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

from functions.notify.delivery import deliver
from functions.notify.digests import send_digests
from functions.notify.matching import Matcher
from shared.core.times import MINUTE
from shared.runtime.jobs import Counts, Run
from shared.services.lists import Lists
from shared.storage.notifications.rules import Rule

JOB = "notify"

# With nothing to do, the job records a run only this often, as a write each minute would cost most.
_HEARTBEAT = 15 * MINUTE

_lists = lru_cache(1)(Lists)  # keeps the board from run to run


def is_due(run: Run) -> bool:
    if run.store.rules.anyone_listens():
        return True
    last = run.store.runs.glance(JOB)
    return last is None or abs(run.clock() - last.started_at) >= _HEARTBEAT


def notify(run: Run) -> Counts:
    lists = _lists(run.store)
    matcher = Matcher(run, lists)

    def serve(rule: Rule) -> Counts:
        return matcher.queue_messages(rule) + deliver(run, lists, rule)

    tasks = [partial(serve, rule) for rule in run.store.rules.all()]
    if run.settings.sends_mail:
        tasks.append(partial(send_digests, run, lists))
    return _side_by_side(tasks)


def _side_by_side(tasks: Sequence[Callable[[], Counts]]) -> Counts:
    """Each task has a thread, so that no destination waits for another, or fails with it."""
    if len(tasks) < 2:
        return sum((task() for task in tasks), Counts())
    with ThreadPoolExecutor(len(tasks), "notify") as pool:
        results = [pool.submit(task) for task in tasks]
    return sum((result.result() for result in results), Counts())
