"""Logs what has happened to articles since they arrived, for the followers of the change log."""

from collections.abc import Sequence

from shared.storage.backends.protocols import Put
from shared.storage.jobs.pending import ChangeType, Entry, distinct_ids
from shared.storage.store import Store


def log_changes(store: Store, relisted: Sequence[Entry], now: int) -> list[Put]:
    """The writes to commit with the head. Each article is logged once, by the state it is in now.

    Clocks order the entries, so a hiding may seem to follow the showing that undid it.
    """
    ids = distinct_ids([entry for entry in relisted if entry.change])
    returned = set(distinct_ids([entry for entry in relisted if entry.change is ChangeType.ADDED]))
    shown, numbers = store.articles.shown(ids), store.articles.numbers(ids)
    changes = {}
    for article_id in ids:
        if article_id not in shown:
            changes[article_id] = ChangeType.REMOVED
        elif numbers.get(article_id):  # otherwise its arrival is yet to be logged
            changes[article_id] = ChangeType.ADDED if article_id in returned else ChangeType.UPDATED
    return store.changes.append_writes(changes, now)
