"""Everything that is stored about a reader, to export or to erase."""

from typing import Any

from msgspec import to_builtins

from shared.core.records import Reader
from shared.core.times import to_iso
from shared.services.personal.preferences import reader_profile_of
from shared.storage.holdings import Sections
from shared.storage.store import Store

EXPORT_VERSION = 1


def export(store: Store, reader: Reader) -> dict[str, Any]:
    """A reader's account, stored data and learned model, as a JSON-serialisable dict."""
    sections: Sections = {}
    for holding in store.holdings().values():
        if callable(holding.export):
            sections |= holding.export(reader.id)
    rows = (row for part in sections.values() if isinstance(part, list) for row in part)
    mentioned = {row["article"] for row in rows if isinstance(row, dict) and "article" in row}
    reader_profile = reader_profile_of(store, reader.id)
    return {
        "version": EXPORT_VERSION,
        "account": {"name": reader.name, "admin": reader.admin, "created": to_iso(reader.created)},
        **sections,
        "model": {
            "terms": reader_profile.terms,
            "sources": reader_profile.state.sources,
            "categories": reader_profile.state.categories,
            "concepts": to_builtins(reader_profile.state.concepts),
        },
        "articles": {
            article.id: {"title": article.title, "url": article.url}
            for article in store.articles.get_many(sorted(mentioned)).values()
        },
    }


def erase(store: Store, reader: Reader, now: int) -> None:
    """Erases a reader's data, then their account, so that they can retry a failed erasure."""
    _erase_data(store, reader.id, now, has_account=True)
    holdings = store.holdings()
    store.readers.remove(
        reader.id,
        along=lambda key: bool((holding := holdings.of(key)) and holding.erased_last),
        also=store.event_logs.erasure_write(reader.id, now),
    )
    # Once more, as the reader's other devices could write until the account was gone.
    _erase_data(store, reader.id, now, has_account=False)


def _erase_data(store: Store, reader: str, now: int, *, has_account: bool) -> None:
    holdings = store.holdings()
    waiting = [holding for holding in holdings.values() if holding.erased_last and has_account]
    self_erasing = [holding for holding in holdings.values() if holding.erase]
    for holding in self_erasing:
        if holding.erase and holding not in waiting:
            holding.erase(reader, now)
    store.readers.clear(reader, keep=lambda key: holdings.of(key) in waiting + self_erasing)
