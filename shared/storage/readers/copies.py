"""A reader's private copies of the articles that they starred elsewhere, and that the site lacks.

They are in the reader's partition, which no shared list or index reads, so they cannot leak.
A copy has the id that a feed would give its article. Once that is stored, it is shown instead.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shared.core.records import Article, Body, Listing, PrivateCopy
from shared.core.times import DAY, to_iso
from shared.storage.backends.codec import data_of
from shared.storage.backends.protocols import Delete, Item, Key, Put
from shared.storage.content.articles import CARD
from shared.storage.content.bodies import BODY, body_item
from shared.storage.holdings import (
    Backup,
    Holding,
    LeftOut,
    Origin,
    Repository,
    Sections,
    reader_holding,
)
from shared.storage.readers.keys import reader_items, reader_key

_CARDS, _BODIES, _OWNERS = "copy", "copy-body", "copy-owners"
# Rewritten after each change, so that a process knows when to read the copies again. It sorts among
# the reader's marks, so that it is read with them.
COPIES_STAMP = "marks-copies"
# A copy outlasts its bookmark by this long, so that removing the bookmark can be undone.
_UNDO_TIME = 7 * DAY
# A copy is never scored.
_NO_PREDICTION = 50


class Copy(NamedTuple):
    article: Article
    body: Body
    features: bytes = b""  # only of those that the reader's taste learns from


class Copies(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield reader_holding(_CARDS, export=self._export)
        yield reader_holding(_BODIES, export=LeftOut("the publisher's text, not the reader's"))
        yield reader_holding(COPIES_STAMP, export=LeftOut("it says nothing about the reader"))
        yield Holding(_OWNERS, Origin.DERIVED, Backup.COPY, erase=self._forget_owner)

    def add(self, reader: str, copies: Sequence[Copy]) -> None:
        if not copies:
            return
        bodies = [
            Put(_key(reader, _BODIES, article.id), body_item(body))
            for article, body, _ in copies
            if body != Body()
        ]
        cards = [
            Put(_key(reader, _CARDS, article.id), {**CARD.to_item(article), "features": features})
            for article, _, features in copies
        ]
        self._table.write_many([Put(Key(_OWNERS, reader), {}), *bodies, *cards])
        self.restamp(reader)

    def listings(self, reader: str, ids: Iterable[str]) -> dict[str, Listing]:
        return {id_: _listing(item) for id_, item in self._items(reader, _CARDS, ids).items()}

    def all(self, reader: str) -> list[Listing]:
        return [_listing(item) for _, item in reader_items(self._table, reader, f"{_CARDS}#")]

    def bodies(self, reader: str, ids: Iterable[str]) -> dict[str, Body]:
        items = self._items(reader, _BODIES, ids)
        return {id_: BODY.from_item(item) for id_, item in items.items()}

    def features(self, reader: str, ids: Iterable[str]) -> list[tuple[Article, bytes]]:
        items = self._items(reader, _CARDS, ids).values()
        return [(CARD.from_item(item), data_of(item, "features")) for item in items]

    def follow_bookmarks(self, reader: str, times: Mapping[str, int | None], now: int) -> None:
        """Keeps the copies that are bookmarked, and lets those with a time of None expire."""
        keys = {_key(reader, part, id_): id_ for id_ in times for part in (_CARDS, _BODIES)}
        writes = []
        for key, item in self._table.get_many(keys).items():
            kept = {name: value for name, value in item.items() if name != "expires"}
            if times[keys[key]] is None:
                kept["expires"] = now + _UNDO_TIME
            writes.append(Put(key, kept, expect={"data": item["data"]}))
        self._table.write_many(writes)
        if writes:
            self.restamp(reader)

    def restamp(self, reader: str) -> None:
        self._table.write(Put(reader_key(reader, COPIES_STAMP), {"stamp": secrets.token_hex(8)}))

    def owners_of(self, ids: Sequence[str]) -> list[tuple[str, str]]:
        """Each (reader, article id) for which there is a copy."""
        readers = [key.sort for key, _ in self._table.query(_OWNERS)] if ids else []
        keys = {_key(reader, _CARDS, id_): (reader, id_) for reader in readers for id_ in ids}
        return [keys[key] for key in self._table.get_many(keys)]

    def recover_owner(self, reader: str) -> bool:
        """Lists a reader who has copies among the owners. Returns whether they were missing."""
        key = Key(_OWNERS, reader)
        has_copies = any(reader_items(self._table, reader, f"{_CARDS}#"))
        if is_missing := has_copies and self._table.get(key) is None:
            self._table.write(Put(key, {}))
        return is_missing

    def _items(self, reader: str, part: str, ids: Iterable[str]) -> dict[str, Item]:
        keys = {_key(reader, part, id_): id_ for id_ in ids}
        return {keys[key]: item for key, item in self._table.get_many(keys).items()}

    def _forget_owner(self, reader: str, _now: int) -> None:
        self._table.write(Delete(Key(_OWNERS, reader)))

    def _export(self, reader: str) -> Sections:
        rows = [
            {name: getattr(card, name) for name in ("id", "title", "url", "author", "summary")}
            | {"published": card.published and to_iso(card.published)}
            for card in (listing.article for listing in self.all(reader))
        ]
        return {"imported_articles": rows}


def _listing(item: Item) -> Listing:
    card = CARD.from_item(item)
    return Listing(card, card.id, _NO_PREDICTION, copy=PrivateCopy("expires" not in item))


def _key(reader: str, part: str, article_id: str) -> Key:
    return reader_key(reader, f"{part}#{article_id}")
