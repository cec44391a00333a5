"""Each reader's vote on an article, and the article's tally, kept equal by transactions."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from shared.core.errors import ConflictError
from shared.core.records import FULL_WEIGHT, Article, Listing, Tally
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Update
from shared.storage.content.articles import article_key
from shared.storage.jobs.pending import Entry, Work
from shared.storage.readers.keys import reader_key

VoteValue = Literal[1, 0, -1]  # 0 is no vote


class Votes:
    def __init__(self, table: Table) -> None:
        self._table = table

    def cast(
        self,
        reader_id: str,
        article: Article,
        value: VoteValue,
        now: int,
        weight: int = FULL_WEIGHT,
    ) -> None:
        """Sets the reader's vote. Setting it to what it already is changes nothing."""
        key, unearned = _vote_key(reader_id, article.id), value * (FULL_WEIGHT - weight)
        while True:
            stored = self._table.get(key) or {}
            if (before := int(stored.get("value", 0))) == value:
                return
            unchanged = {name: stored.get(name) for name in ("value", "unearned")}
            vote = {"value": value, "unearned": unearned, "time": now}
            change = {
                "up": (value > 0) - (before > 0),
                "down": (value < 0) - (before < 0),
                "unearned": unearned - int(stored.get("unearned", 0)),
            }
            # On a conflict, the same reader has voted from elsewhere at the same moment.
            with suppress(ConflictError):
                self._table.transact(
                    [
                        Put(key, vote, expect=unchanged)
                        if value
                        else Delete(key, expect=unchanged),
                        Update(article_key(article.id, "tally"), add=change),
                        Entry.of(Work.RELIST, [article.id], now).added(),
                        Entry.of(Work.LEARN, [article.id], max(now, article.judged_at)).added(),
                    ]
                )
                return

    def tallies(self, ids: Iterable[str]) -> dict[str, Tally]:
        """Articles that never had a vote are left out."""
        keys = {article_key(one, "tally"): one for one in ids}
        return {keys[key]: _tally(item) for key, item in self._table.get_many(keys).items()}

    def counted(
        self, listings: Sequence[Listing], reader_id: str, maybe_voted: Iterable[str]
    ) -> tuple[list[Listing], dict[str, int]]:
        """With their votes as of now, and the reader's own on some of them, in one round trip."""
        tallies = [article_key(one.article.id, "tally") for one in listings]
        own = {_vote_key(reader_id, one): one for one in maybe_voted}
        items = self._table.get_many([*tallies, *own])
        counted = [
            replace(listing, tally=_tally(items[key]) if key in items else Tally())
            for listing, key in zip(listings, tallies, strict=True)
        ]
        return counted, {one: int(items[key]["value"]) for key, one in own.items() if key in items}

    def all_of(self, reader_id: str) -> dict[str, tuple[int, int]]:
        """For each article that the reader has voted on, the vote and its time."""
        start = _vote_key(reader_id, "")
        items = self._table.query(start.partition, first=start.sort, last=f"{start.sort}~")
        return {
            key.sort.removeprefix(start.sort): (int(item["value"]), int(item["time"]))
            for key, item in items
        }

    def of_reader(self, reader_id: str, ids: Iterable[str]) -> dict[str, int]:
        keys = {_vote_key(reader_id, one): one for one in ids}
        return {keys[key]: int(item["value"]) for key, item in self._table.get_many(keys).items()}


def _tally(item: Item) -> Tally:
    return Tally(int(item["up"]), int(item["down"]), int(item["unearned"]))


def _vote_key(reader_id: str, article_id: str) -> Key:
    return reader_key(reader_id, f"vote#{article_id}")
