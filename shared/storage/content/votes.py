"""Each reader's vote on an article, and the article's tally, kept equal by transactions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from shared.core.batches import batched, grouped
from shared.core.errors import ConflictError
from shared.core.records import FULL_WEIGHT, Article, Listing, Tally
from shared.core.times import CLOCK_SKEW, DAY, to_iso
from shared.storage.backends.limits import MAX_TRANSACTION_WRITES
from shared.storage.backends.protocols import Delete, Item, Key, Put, Update, Write
from shared.storage.content.articles import CARD, article_key, article_parts
from shared.storage.holdings import Backup, Holding, Origin, Repository, Sections, reader_holding
from shared.storage.jobs.pending import Entry, Work
from shared.storage.readers.keys import reader_items, reader_key

VoteValue = Literal[1, 0, -1]  # 0 is no vote
_VOTE = "vote#"
# Each takes up to three writes: the vote, the tally and work for adapt. One more is for score, and
# three are for the event log.
MAX_VOTES_AT_ONCE = (MAX_TRANSACTION_WRITES - 4) // 3


class Votes(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding("article/tally", Origin.DERIVED, Backup.COPY, keeps=self._voted_on)
        yield reader_holding("vote", export=self._export, erase=self.take_back)

    def cast(
        self,
        reader_id: str,
        article: Article,
        value: VoteValue,
        now: int,
        weight: int = FULL_WEIGHT,
    ) -> None:
        """Sets the reader's vote. Setting it to what it already is changes nothing."""
        while writes := self.casting(reader_id, [(article, value)], now, weight)[0]:
            # On a conflict, the same reader has voted from elsewhere at the same moment.
            with suppress(ConflictError):
                self._table.transact(writes)
                return

    def casting(
        self, reader_id: str, votes: Sequence[tuple[Article, VoteValue]], now: int, weight: int
    ) -> tuple[list[Write], dict[str, Tally]]:
        """The writes of a transaction that sets each article's last vote, and the tallies after."""
        last = {article.id: (article, value) for article, value in votes}
        items, writes = self.read_ahead(reader_id, last), list[Write]()
        tallies, changed = dict[str, Tally](), list[Article]()
        for id_, (article, value) in last.items():
            stored = items.get(_vote_key(reader_id, id_), {})
            tallies[id_] = tally = tally_from_item(items.get(article_key(id_, "tally")))
            if int(stored.get("value", 0)) != value:
                vote, counts = _vote_writes(reader_id, id_, stored, value, weight, now)
                tallies[id_] = Tally(**{n: getattr(tally, n) + by for n, by in counts.add.items()})
                writes += [vote, counts]
                changed.append(article)
        return writes and writes + _follow_ups(changed, now, can_wait=True), tallies

    def read_ahead(self, reader_id: str, ids: Iterable[str]) -> dict[Key, Item]:
        """The reader's votes on these articles, and their tallies."""
        pairs = ((_vote_key(reader_id, id_), article_key(id_, "tally")) for id_ in ids)
        return self._table.get_many(key for pair in pairs for key in pair)

    def take_back(self, reader_id: str, now: int) -> None:
        """Removes all of a reader's votes. The board and the profiles follow at their next run."""
        while True:
            votes = dict(reader_items(self._table, reader_id, _VOTE))
            articles = article_parts(self._table, votes, "card", CARD).values()
            with suppress(ConflictError):
                for batch in batched(articles, MAX_VOTES_AT_ONCE):
                    writes = _follow_ups(batch, now, can_wait=False)
                    for article in batch:
                        writes += _vote_writes(reader_id, article.id, votes[article.id], 0, 0, now)
                    self._table.transact(writes)
                return

    def tallies(self, ids: Iterable[str]) -> dict[str, Tally]:
        """Tallies by article id. Articles that never had a vote are left out."""
        keys = {article_key(article, "tally"): article for article in ids}
        return {
            keys[key]: tally_from_item(item) for key, item in self._table.get_many(keys).items()
        }

    def counted(
        self, listings: Sequence[Listing], reader_id: str, maybe_voted: Iterable[str]
    ) -> tuple[list[Listing], dict[str, int]]:
        """The listings with current tallies, and the reader's own votes, in one round trip."""
        tallies = [article_key(listing.article.id, "tally") for listing in listings]
        own = {_vote_key(reader_id, article): article for article in maybe_voted}
        items = self._table.get_many([*tallies, *own])
        counted = [
            replace(listing, tally=tally_from_item(items.get(key)))
            for listing, key in zip(listings, tallies, strict=True)
        ]
        return counted, {
            article: int(items[key]["value"]) for key, article in own.items() if key in items
        }

    def all_of(self, reader_id: str) -> dict[str, tuple[int, int]]:
        """For each article that the reader has voted on, the vote and its time."""
        votes = reader_items(self._table, reader_id, _VOTE)
        return {article: (int(item["value"]), int(item["time"])) for article, item in votes}

    def of_reader(self, reader_id: str, ids: Iterable[str]) -> dict[str, int]:
        keys = {_vote_key(reader_id, article): article for article in ids}
        return {keys[key]: int(item["value"]) for key, item in self._table.get_many(keys).items()}

    def _voted_on(self, articles: Sequence[Article]) -> list[str]:
        tallies = self.tallies(article.id for article in articles)
        return [article for article, tally in tallies.items() if tally != Tally()]

    def _export(self, reader_id: str) -> Sections:
        rows = [
            {"article": article, "value": value, "time": to_iso(time)}
            for article, (value, time) in self.all_of(reader_id).items()
        ]
        return {"votes": rows}


def article_voted_on(key: Key) -> str | None:
    """The article's id, if this key in a reader's partition is that of a vote."""
    return key.sort.removeprefix(_VOTE) if key.sort.startswith(_VOTE) else None


def recounted_tally(article_id: str, votes: Sequence[Item]) -> tuple[Key, Item | None]:
    """The tally item that matches an article's vote items. Without votes there is none."""
    values, unearned = [vote["value"] for vote in votes], [int(vote["unearned"]) for vote in votes]
    tally = {"up": values.count(1), "down": values.count(-1), "unearned": sum(unearned)}
    return article_key(article_id, "tally"), tally if votes else None


def _vote_writes(
    reader_id: str, article_id: str, stored: Item, value: VoteValue, weight: int, now: int
) -> tuple[Write, Update]:
    """Replaces the `stored` vote, if that is still the reader's, and changes the tally to match."""
    key, before = _vote_key(reader_id, article_id), int(stored.get("value", 0))
    # `unearned` is the part of the vote that does not count, as its weight is below full.
    unearned = value * (FULL_WEIGHT - weight)
    unchanged = {name: stored.get(name) for name in ("value", "unearned")}
    vote = {"value": value, "unearned": unearned, "time": now}
    change = {
        "up": (value > 0) - (before > 0),
        "down": (value < 0) - (before < 0),
        "unearned": unearned - int(stored.get("unearned", 0)),
    }
    return (
        Put(key, vote, unchanged) if value else Delete(key, unchanged),
        Update(article_key(article_id, "tally"), add=change),
    )


def _follow_ups(articles: Sequence[Article], now: int, *, can_wait: bool) -> list[Write]:
    """The jobs' work after a change to these articles' votes."""
    # A board can still hold the times of a clock that was ahead, after the cards have been mended.
    latest = now + DAY + CLOCK_SKEW
    by_due_time = grouped((min(max(now, card.judged_at), latest), card.id) for card in articles)
    return [
        Entry.of(Work.RELIST, [article.id for article in articles], now, can_wait=can_wait).put(),
        *(Entry.of(Work.LEARN, ids, due).put() for due, ids in by_due_time.items()),
    ]


def tally_from_item(item: Item | None) -> Tally:
    return Tally(int(item["up"]), int(item["down"]), int(item["unearned"])) if item else Tally()


def _vote_key(reader_id: str, article_id: str) -> Key:
    return reader_key(reader_id, _VOTE + article_id)
