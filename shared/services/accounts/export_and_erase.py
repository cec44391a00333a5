"""Everything that is stored about a reader, to export or to erase."""

from typing import Any

from msgspec import to_builtins

from shared.core.records import Reader
from shared.core.times import to_iso
from shared.services.personal.preferences import reader_profile_of
from shared.storage.store import Store

EXPORT_VERSION = 1


def export(store: Store, reader: Reader) -> dict[str, Any]:
    """As JSON's types. Tokens are left out, as only their hashes are kept."""
    taste, votes = reader_profile_of(store, reader.id), store.votes.all_of(reader.id)
    bookmarks, log = (
        store.bookmarks.of(reader.id),
        [one for _, one in store.event_logs.log(reader.id)],
    )
    events = [action.event for batch in log for action in batch.actions]
    ids = {*votes, *(article for _, article in bookmarks), *(event.article for event in events)}
    return {
        "version": EXPORT_VERSION,
        "account": {"name": reader.name, "admin": reader.admin, "created": to_iso(reader.created)},
        "votes": [
            {"article": article, "value": value, "time": to_iso(time)}
            for article, (value, time) in votes.items()
        ],
        "bookmarks": [{"article": article, "time": to_iso(time)} for time, article in bookmarks],
        "events": [to_builtins(event) | {"time": to_iso(event.time)} for event in events],
        "seen": [
            {"time": to_iso(one.received), "articles": list(one.seen)} for one in log if one.seen
        ],
        "topics": list(taste.choices.topics),
        "examples": list(taste.choices.examples),
        "mutes": {"sources": [], "words": [], "topics": []}
        | to_builtins(store.mutes.get(reader.id)),
        "queries": [
            {
                "q": query.text,
                "created": to_iso(query.created),
                "found": [
                    {"url": one.url, "title": one.title, "found_at": to_iso(one.found_at)}
                    for one in store.findings.get(reader.id, query.id).findings
                ],
            }
            for query in taste.choices.queries
        ],
        "model": {
            "terms": taste.terms,
            "sources": taste.state.sources,
            "categories": taste.state.categories,
            "concepts": to_builtins(taste.state.concepts),
        },
        "articles": {
            article.id: {"title": article.title, "url": article.url}
            for article in store.articles.get_many(sorted(ids)).values()
        },
    }


def erase(store: Store, reader: Reader, now: int) -> None:
    """The account goes last, so that an erasure that fails can be asked for again."""
    take_votes_back(store, reader.id, now)
    store.readers.clear(reader.id, keep_tokens=True)
    store.readers.remove(reader.id, also=store.event_logs.erased(reader.id, now))
    # The reader's other devices could write until just now.
    take_votes_back(store, reader.id, now)
    store.readers.clear(reader.id, keep_tokens=False)


def take_votes_back(store: Store, reader: str, now: int) -> None:
    """From the tallies at once, from the board in a minute and from the profiles overnight."""
    for article in store.articles.get_many(store.votes.all_of(reader)).values():
        store.votes.cast(reader, article, 0, now)
