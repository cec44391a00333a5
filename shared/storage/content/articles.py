"""Articles, their bodies, what score decided about them, and their order in time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from shared.core.batches import batched
from shared.core.errors import ConflictError, NotFoundError
from shared.core.records import Arrival, Article, Body, Listing, category_key, is_stable_id
from shared.core.times import sortable
from shared.storage.backends.codec import Codec
from shared.storage.backends.limits import MAX_TRANSACTION_WRITES
from shared.storage.backends.protocols import Delete, Key, Put, Table, Write
from shared.storage.jobs.pending import Entry, Work

T = TypeVar("T")

CARD = Codec(Article, version=1)
_BODY = Codec(Body, version=1)
_ARRIVAL = Codec(Arrival, version=1)

_HIDDEN = "hidden"
# A card's item has the first while retention keeps it off every list, and at last the second alone.
WITHDRAWN = "withdrawn"
DELETED = "deleted"
_ABSENT = {"data": None, DELETED: None}
# Leaves a body's item room for its key.
_MAX_BODY_BYTES = 390 * 1024


def article_key(article_id: str, part: str) -> Key:
    return Key(f"article#{article_id}", part)


def timeline_keys(article: Article) -> tuple[Key, Key]:
    """Its place among all articles, and in its category."""
    position = f"{sortable(article.listed_at)}#{article.id}"
    return Key(timeline(None), position), Key(timeline(article.category), position)


def hidden_key(article_id: str) -> Key:
    return Key(_HIDDEN, article_id)


class Articles:
    def __init__(self, table: Table) -> None:
        self._table = table

    def get_many(self, ids: Iterable[str]) -> dict[str, Article]:
        return self._parts(ids, "card", CARD)

    def bodies(self, ids: Iterable[str]) -> dict[str, Body]:
        """Articles that are only a title have none."""
        return self._parts(ids, "body", _BODY)

    def arrivals(self, ids: Iterable[str]) -> dict[str, Arrival]:
        """Articles that wait for score have none."""
        return self._parts(ids, "arrival", _ARRIVAL)

    def listings(self, ids: Sequence[str]) -> dict[str, Listing]:
        """Scored articles that are not hidden or withdrawn, with arrival scores and no votes."""
        items = self._table.get_many(
            article_key(one, part) for one in ids for part in ("card", "arrival")
        )
        listings = {}
        for one in ids:
            card, scored = (items.get(article_key(one, part), {}) for part in ("card", "arrival"))
            if scored and "data" in card and WITHDRAWN not in card:
                arrival = _ARRIVAL.from_item(scored)
                article = as_listed(CARD.from_item(card), arrival)
                if not article.hidden:
                    listings[one] = Listing(article, arrival.story, arrival.predicted)
        return listings

    def add(self, offered: Iterable[tuple[Article, Body]]) -> int:
        """Stores those whose ids are new, to be scored in the order given, and says how many."""
        added = 0
        for batch in batched(offered, MAX_TRANSACTION_WRITES - 1):
            while new := self._unknown(batch):
                try:
                    self._insert(new)
                except ConflictError:
                    continue  # another feed brought one of them meanwhile
                added += len(new)
                break
        return added

    def edit(self, article: Article, body: Body, now: int, *also: Write) -> None:
        """Replaces its title, address, summary and body. Raises ConflictError if `also` does."""
        words = {"title": article.title, "url": article.url, "summary": article.summary}
        self._change(article.id, words, now, _put_body(article.id, body), *also)

    def moderate(
        self, article_id: str, now: int, *, hidden: bool | None, breaking: bool | None
    ) -> Article:
        """None leaves a mark as it is."""
        marks: dict[str, object] = {}
        writes: list[Write] = []
        if hidden is not None:
            marks["hidden"], key = hidden, hidden_key(article_id)
            writes.append(Put(key, {}) if hidden else Delete(key))
        if breaking is not None:
            marks["marked_breaking"] = now if breaking else None
        return self._change(article_id, marks, now, *writes)

    def hidden(self) -> list[Article]:
        return list(self.get_many(key.sort for key, _ in self._table.query(_HIDDEN)).values())

    def newest(
        self, category: str | None, *, start: str | None = None, limit: int | None = None
    ) -> Iterator[tuple[str, str]]:
        """The position and id of scored articles, the latest first, from a position on."""
        for key, _ in self._table.query(
            timeline(category), last=start, descending=True, limit=limit
        ):
            yield key.sort, key.sort.partition("#")[2]

    @staticmethod
    def arrived(article: Article, arrival: Arrival) -> list[Put]:
        """The writes that make a scored article visible."""
        return [
            Put(article_key(article.id, "arrival"), _ARRIVAL.to_item(arrival)),
            *(Put(key, {}) for key in timeline_keys(as_listed(article, arrival))),
        ]

    def _change(
        self, article_id: str, fields: Mapping[str, object], now: int, *also: Write
    ) -> Article:
        """Conditional, so that a feed's edit and an administrator's cannot undo each other."""
        key = article_key(article_id, "card")
        while is_stable_id(article_id) and "data" in (stored := self._table.get(key) or {}):
            changed = replace(CARD.from_item(stored), **fields)
            work = [Entry.of(kind, [article_id], now).added() for kind in (Work.RELIST, Work.INDEX)]
            item, unchanged = {**stored, **CARD.to_item(changed)}, {WITHDRAWN: None, **stored}
            try:
                self._table.transact([Put(key, item, expect=unchanged), *work, *also])
                return changed
            except ConflictError:
                if any(write.expect for write in also) and self._table.get(key) == stored:
                    raise
        raise NotFoundError("There is no article with this id.")

    def _parts(self, ids: Iterable[str], part: str, codec: Codec[T]) -> dict[str, T]:
        keys = {one: article_key(one, part) for one in ids}
        items = self._table.get_many(keys.values())
        whole = (one for one, key in keys.items() if "data" in items.get(key, {}))
        return {one: codec.from_item(items[keys[one]]) for one in whole}

    def _unknown(self, batch: Sequence[tuple[Article, Body]]) -> list[tuple[Article, Body]]:
        """A deleted article is known too, so that no feed can bring it back."""
        known = self._table.get_many(article_key(article.id, "card") for article, _ in batch)
        unknown: dict[str, tuple[Article, Body]] = {}
        for article, body in batch:
            if article_key(article.id, "card") not in known:
                unknown.setdefault(article.id, (article, body))
        return list(unknown.values())

    def _insert(self, new: Sequence[tuple[Article, Body]]) -> None:
        # Bodies go first, outside the transaction, where their many bytes cost half as much.
        # One that is there already may belong to a card that another run has stored meanwhile.
        bodies = (_put_body(one.id, body) for one, body in new if body != Body())
        self._table.write_many([replace(put, expect={"data": None}) for put in bodies])
        articles = [article for article, _ in new]
        ids = [article.id for article in articles]
        cards = [
            Put(article_key(one.id, "card"), CARD.to_item(one), expect=_ABSENT) for one in articles
        ]
        due = min(article.arrived_at for article in articles)
        self._table.transact([*cards, Entry.of(Work.SCORE, ids, due).added()])


def as_listed(article: Article, arrival: Arrival) -> Article:
    """In the category that the topic model chose for it, if it chose one."""
    return article if arrival.category is None else replace(article, category=arrival.category)


def _put_body(article_id: str, body: Body) -> Put:
    stored = _BODY.encode(body)
    while len(stored) > _MAX_BODY_BYTES:
        body = Body(body.text if body.html else body.text[: len(body.text) // 2])
        stored = _BODY.encode(body)
    return Put(article_key(article_id, "body"), {"data": stored})


def timeline(category: str | None) -> str:
    return "timeline" if category is None else f"timeline#{category_key(category)}"
