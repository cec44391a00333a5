"""Articles, their bodies, what score decided about them, and their order in time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import astuple, replace

from shared.core.batches import batched
from shared.core.errors import ConflictError, NotFoundError
from shared.core.records import Arrival, Article, Body, Listing, category_key, is_stable_id
from shared.core.times import sortable
from shared.storage.backends.codec import Codec, data_of
from shared.storage.backends.limits import MAX_TRANSACTION_WRITES
from shared.storage.backends.protocols import Delete, Item, Key, Put, Table, Update, Write
from shared.storage.content.bodies import BODY, BODY_TEXT, body_item
from shared.storage.content.packs import SPAN, Packs, Span, StoredBody
from shared.storage.holdings import Backup, Holding, Origin, Repository, partition_kind
from shared.storage.jobs.pending import ChangeType, Entry, Work, after_change

T = TypeVar("T")

CARD = Codec(Article, version=1)
_ARRIVAL = Codec(Arrival, version=1)

# New articles per transaction, which also queues them for score and takes their pack off a list.
ADDED_AT_ONCE = MAX_TRANSACTION_WRITES - 2

# The fields of a card that its publisher can change.
_PUBLISHED_FIELDS = (
    *("title", "url", "source", "summary"),
    *("author", "image", "enclosures", "comments_url"),
)
_HIDDEN = "hidden"
# An attribute of the arrival item. It is apart from the record, so that it can be set on its own.
_NUMBER = "number"
# Attributes that retention sets on a card's item.
WITHDRAWN = "withdrawn"  # the article is off every list, and may yet come back
DELETED = "deleted"  # the time of deletion; a deleted card's item holds nothing else
_ABSENT = {"data": None, DELETED: None}
_UNSCORED = Arrival(story="", predicted=50, features=b"")


def article_key(article_id: str, part: str) -> Key:
    return Key(f"article#{article_id}", part)


def timeline_keys(article: Article) -> tuple[Key, Key]:
    """The article's keys on the site-wide timeline and on its category's timeline."""
    position = f"{sortable(article.listed_at)}#{article.id}"
    return Key(timeline(None), position), Key(timeline(article.category), position)


def hidden_key(article_id: str) -> Key:
    return Key(_HIDDEN, article_id)


def article_parts(table: Table, ids: Iterable[str], part: str, codec: Codec[T]) -> dict[str, T]:
    """One part of each article, by id. Articles that lack it are left out."""
    keys = {article_key(article_id, part): article_id for article_id in ids}
    items = table.get_many(keys)
    return {keys[key]: codec.from_item(items[key]) for key in keys if "data" in items.get(key, {})}


class Articles(Repository):
    """A body is in a pack if its card has a span, and otherwise in an item of its own."""

    def __init__(self, table: Table, packs: Packs) -> None:
        super().__init__(table)
        self._packs = packs

    def holdings(self) -> Iterator[Holding]:
        yield Holding("article/card", Origin.PRECIOUS, Backup.WITH_ARTICLE, keeps=_voted_in_import)
        yield Holding("article/body", Origin.PRECIOUS, Backup.WITH_ARTICLE)
        # The first score came from profiles that have since moved on, so it cannot be made again.
        yield Holding("article/arrival", Origin.PRECIOUS, Backup.COPY)
        for kind in ("timeline", _HIDDEN):
            yield Holding(kind, Origin.DERIVED, Backup.COPY)

    def get_many(self, ids: Iterable[str]) -> dict[str, Article]:
        return article_parts(self._table, ids, "card", CARD)

    def bodies(self, ids: Iterable[str]) -> dict[str, Body]:
        """Bodies by article id. Title-only articles are left out."""
        return self._bodies(self.spans(ids), BODY)

    def texts(self, ids: Iterable[str]) -> dict[str, str]:
        """Only the text of each body."""
        found = self._bodies(self.spans(ids), BODY_TEXT)
        return {article_id: body.text for article_id, body in found.items()}

    def text_lengths(self, ids: Iterable[str]) -> dict[str, int]:
        """The characters in each body's text, without reading any pack."""
        spans = self.spans(ids)
        unpacked = self._bodies({id_: None for id_, span in spans.items() if not span}, BODY_TEXT)
        lengths = {article_id: span.characters for article_id, span in spans.items() if span}
        return lengths | {article_id: len(body.text) for article_id, body in unpacked.items()}

    def spans(self, ids: Iterable[str]) -> dict[str, Span | None]:
        """Where in a pack each body is, if in any."""
        ids = list(ids)
        cards = {} if self._table.smallest_pack is None else self._cards(ids)
        return {article_id: Span.of(cards.get(article_id, {})) for article_id in ids}

    def with_bodies(self, ids: Sequence[str]) -> Iterator[tuple[Article, Body]]:
        """Those that are not hidden or withdrawn."""
        cards = self._cards(ids)
        shown = [article for id_ in ids if (article := _shown_article(cards.get(id_, {})))]
        stored = self._stored_bodies({card.id: Span.of(cards[card.id]) for card in shown})
        for article in shown:
            yield article, BODY.decode(stored[article.id]) if article.id in stored else Body()

    def arrivals(self, ids: Iterable[str]) -> dict[str, Arrival]:
        """Arrival records by article id. Articles not yet scored are left out."""
        items = self._arrival_items(ids)
        return {article_id: arrival_from_item(item) for article_id, item in items if "data" in item}

    def features(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The scored articles' features, at half the price. A change may take a second to show."""
        keys = {article_key(article_id, "arrival"): article_id for article_id in ids}
        items = self._table.get_fixed(keys).items()
        return {
            keys[key]: _ARRIVAL.from_item(item).features for key, item in items if "data" in item
        }

    def numbers(self, ids: Iterable[str]) -> dict[str, int]:
        """Arrival numbers by article id. Articles that score has never seen are left out."""
        return {id_: int(item.get(_NUMBER, 0)) for id_, item in self._arrival_items(ids)}

    def listings(self, ids: Sequence[str]) -> dict[str, Listing]:
        """Scored articles that are not hidden or withdrawn, with arrival scores and no votes."""
        return {id_: listing for id_, listing in self.shown(ids).items() if listing.story}

    def shown(self, ids: Sequence[str]) -> dict[str, Listing]:
        """Like listings(), but with those that wait to be scored, which have an empty story."""
        return {card.id: first_listing(card, arrival) for card, arrival in self._shown(ids)}

    def analysed(self, ids: Sequence[str]) -> list[tuple[Article, str, bytes]]:
        """The articles that listings() gives, each with its text and its stored features."""
        with self._table.request():  # so that each card is read once
            scored = [(card, arrival) for card, arrival in self._shown(ids) if arrival.story]
            texts = self.texts(card.id for card, _ in scored)
        return [
            (as_listed(card, arrival), texts.get(card.id, ""), arrival.features)
            for card, arrival in scored
        ]

    def first_kept(self, ids: Sequence[str]) -> tuple[str | None, Article | None]:
        """The first id that is unused or has an article, skipping those that retention took."""
        cards = self._cards(ids)
        for article_id in ids:
            if (card := cards.get(article_id)) is None:
                return article_id, None
            if "data" in card and WITHDRAWN not in card:
                return article_id, CARD.from_item(card)
        return None, None

    def add(self, offered: Iterable[tuple[Article, Body]]) -> int:
        """Stores the new articles and queues them for score, in order. Returns their number.

        A known article gains the feed that now offers it.
        """
        added = 0
        for batch in batched(offered, ADDED_AT_ONCE):
            while True:
                known = self._cards(article.id for article, _ in batch)
                if new := _unknown(batch, known):
                    try:
                        self._insert(new)
                    except ConflictError:
                        continue  # another feed brought one of them meanwhile
                break
            added += len(new)
            stored = {id_: CARD.from_item(card) for id_, card in known.items() if "data" in card}
            stored |= {article.id: article for article, _ in new}
            for article, _ in batch:
                if article.feed and article.id in stored:
                    self.add_feed(stored[article.id], article.feed, article.first_seen)
        return added

    def add_feed(self, article: Article, feed: str, now: int) -> None:
        """Records that a feed carries a stored article, unless that is known."""

        def carried(card: Article) -> Article:
            later = card.later_feeds if feed in card.feeds else (*card.later_feeds, feed)
            return replace(card, later_feeds=later)

        if feed not in article.feeds:
            with suppress(NotFoundError):  # retention has just deleted it
                self._change(article.id, carried, now)

    def edit(self, article: Article, body: Body, now: int, *also: Write) -> None:
        """Replaces what was published. Raises ConflictError if a write in `also` fails."""
        words = {name: getattr(article, name) for name in _PUBLISHED_FIELDS}
        writes = Put(article_key(article.id, "body"), body_item(body)), *also
        self._change(article.id, lambda card: replace(card, **words), now, *writes)

    def move_out_of(self, pack: str, now: int) -> bool:
        """Moves the bodies that are still in use to a new pack. Returns whether there were any.

        Raises DamagedError, or ConflictError if one is edited or deleted meanwhile.
        """
        ids, content = self._packs.open(pack)
        old = {id_: span for id_, span in self.spans(ids).items() if span and span.pack == pack}

        def card_writes(new: Mapping[str, Span]) -> list[Update]:
            return [
                Update(article_key(id_, "card"), set=new[id_].attributes, expect=span.attributes)
                for id_, span in old.items()
            ]

        if bodies := {
            article_id: StoredBody(content[span.start : span.stop], span.characters)
            for article_id, span in old.items()
        }:
            self._packs.commit(bodies, card_writes, now)
        return bool(bodies)

    def moderate(
        self, article_id: str, now: int, *, hidden: bool | None, breaking: bool | None
    ) -> Article:
        """Sets an administrator's flags on an article. None leaves a flag as it is."""
        flags: dict[str, object] = {}
        writes: list[Write] = []
        if hidden is not None:
            flags["hidden"], key = hidden, hidden_key(article_id)
            writes.append(Put(key, {}) if hidden else Delete(key))
        if breaking is not None:
            flags["marked_breaking"] = now if breaking else None
        return self._change(article_id, lambda card: replace(card, **flags), now, *writes)

    def is_hidden(self, article_id: str) -> bool:
        cards = self.get_many(filter(is_stable_id, [article_id]))
        return any(card.hidden for card in cards.values())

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

    def oldest(self, *, after: str, limit: int) -> Iterator[tuple[str, str]]:
        """Like newest(), for the whole site, but the earliest first and past a position."""
        for key, _ in self._table.query(timeline(None), first=f"{after}!", limit=limit):
            yield key.sort, key.sort.partition("#")[2]

    def features_writes(
        self, ids: Iterable[str], update: Callable[[str, bytes], bytes]
    ) -> list[Update]:
        """Writes that replace stored features. Conditional, so none revives a deleted article."""
        writes = []
        for article_id, item in self._arrival_items(ids):
            if "data" in item:
                arrival = _ARRIVAL.from_item(item)
                if (features := update(article_id, arrival.features)) != arrival.features:
                    updated = _ARRIVAL.to_item(replace(arrival, features=features))
                    key = article_key(article_id, "arrival")
                    writes.append(Update(key, set=updated, expect={"data": item["data"]}))
        return writes

    @staticmethod
    def number_write(article_id: str, number: int) -> Update:
        return Update(article_key(article_id, "arrival"), set={_NUMBER: number})

    @staticmethod
    def arrival_writes(article: Article, arrival: Arrival) -> list[Put]:
        """The writes that make a scored article visible."""
        item = {**_ARRIVAL.to_item(replace(arrival, number=0)), _NUMBER: arrival.number}
        return [
            Put(article_key(article.id, "arrival"), item),
            *(Put(key, {}) for key in timeline_keys(as_listed(article, arrival))),
        ]

    def _bodies(self, spans: Mapping[str, Span | None], codec: Codec[T]) -> dict[str, T]:
        stored = self._stored_bodies(spans)
        return {id_: codec.decode(stored[id_]) for id_ in spans if id_ in stored}

    def _stored_bodies(self, spans: Mapping[str, Span | None]) -> dict[str, bytes]:
        keys = {article_key(id_, "body"): id_ for id_, span in spans.items() if not span}
        items = self._table.start(partial(self._table.get_many, keys)) if keys else dict
        packed = self._packs.read({id_: span for id_, span in spans.items() if span})
        return packed | {keys[key]: data_of(item) for key, item in items().items()}

    def _shown(self, ids: Sequence[str]) -> Iterator[tuple[Article, Arrival]]:
        keys = [(article_key(id_, "card"), article_key(id_, "arrival")) for id_ in ids]
        items = self._table.get_many(key for pair in keys for key in pair)
        for card, arrival in keys:
            if article := _shown_article(items.get(card, {})):
                scored = items.get(arrival, {})
                yield article, arrival_from_item(scored) if "data" in scored else _UNSCORED

    def _arrival_items(self, ids: Iterable[str]) -> Iterator[tuple[str, Item]]:
        keys = {article_key(article_id, "arrival"): article_id for article_id in ids}
        items = self._table.get_many(keys)
        return ((article_id, items[key]) for key, article_id in keys.items() if key in items)

    def _change(
        self, article_id: str, change: Callable[[Article], Article], now: int, *also: Write
    ) -> Article:
        """Updates a card's fields. Conditional, so concurrent edits cannot undo each other."""
        key = article_key(article_id, "card")
        while is_stable_id(article_id) and "data" in (stored := self._table.get(key) or {}):
            changed = change(before := CARD.from_item(stored))
            has_body = any(write.key == article_key(article_id, "body") for write in also)
            logged = None if WITHDRAWN in stored else _change_type(before, changed, has_body)
            work = map(Entry.put, after_change([article_id], logged, now))
            item, unchanged = {**stored, **CARD.to_item(changed)}, {WITHDRAWN: None, **stored}
            if has_body:
                item.pop(SPAN, None)
            try:
                self._table.transact([Put(key, item, expect=unchanged), *work, *also])
                return changed
            except ConflictError:
                if any(write.expect for write in also) and self._table.get(key) == stored:
                    raise
        raise NotFoundError("There is no article with this id.")

    def _cards(self, ids: Iterable[str]) -> dict[str, Item]:
        """The cards' items by id, those of deleted articles included."""
        keys = {article_key(article_id, "card"): article_id for article_id in ids}
        return {keys[key]: item for key, item in self._table.get_many(keys).items()}

    def _insert(self, new: Sequence[tuple[Article, Body]]) -> None:
        cards = {article.id: CARD.to_item(article) for article, _ in new}
        due = min(article.arrived_at for article, _ in new)
        bodies = {
            article.id: StoredBody(data_of(body_item(body)), len(body.text))
            for article, body in new
            if body != Body()
        }

        def writes(spans: Mapping[str, Span]) -> list[Put]:
            items = cards | {id_: {**cards[id_], **span.attributes} for id_, span in spans.items()}
            puts = [Put(article_key(id_, "card"), item, _ABSENT) for id_, item in items.items()]
            return [*puts, Entry.of(Work.SCORE, list(cards), due).put()]

        if self._packs.are_worthwhile(bodies.values()):
            self._packs.commit(bodies, writes, due)
            return
        # Bodies go first, outside the transaction, where their many bytes cost half as much.
        # An existing body is kept: it may belong to a card that another run has just stored.
        self._table.write_many(
            [
                Put(article_key(article_id, "body"), {"data": body.data}, expect={"data": None})
                for article_id, body in bodies.items()
            ]
        )
        self._table.transact(writes({}))


def as_listed(article: Article, arrival: Arrival) -> Article:
    """The article, in the category that the classifier chose for it, unless it has moved since."""
    if arrival.category is None or article.is_moved:
        return article
    return replace(article, category=arrival.category)


def first_listing(article: Article, arrival: Arrival) -> Listing:
    """The article as it was listed on arrival: with its first score, and no votes."""
    listed = as_listed(article, arrival)
    return Listing(listed, arrival.story, arrival.predicted, number=arrival.number)


def is_list_key(key: Key) -> bool:
    """Whether it is on a timeline or the hidden list. Such a sort key ends in an article's id."""
    return partition_kind(key) in (timeline(None), _HIDDEN)


def arrival_from_item(item: Item) -> Arrival:
    return replace(_ARRIVAL.from_item(item), number=int(item.get(_NUMBER, 0)))


def _shown_article(card: Item) -> Article | None:
    is_kept = "data" in card and WITHDRAWN not in card
    return article if is_kept and not (article := CARD.from_item(card)).hidden else None


def _unknown(
    batch: Sequence[tuple[Article, Body]], known: Mapping[str, Item]
) -> list[tuple[Article, Body]]:
    """The articles not yet stored. Deleted ones count as stored, so no feed re-adds them."""
    unknown: dict[str, tuple[Article, Body]] = {}
    for article, body in batch:
        if article.id not in known:
            unknown.setdefault(article.id, (article, body))
    return list(unknown.values())


def _change_type(before: Article, after: Article, has_new_body: bool) -> ChangeType | None:
    """What a follower of the change log sees of a change to a card, if anything."""
    if before.hidden != after.hidden:
        return ChangeType.REMOVED if after.hidden else ChangeType.ADDED
    return ChangeType.UPDATED if not after.hidden and (before != after or has_new_body) else None


def _voted_in_import(articles: Sequence[Article]) -> list[str]:
    return [card.id for card in articles if card.history and any(astuple(card.history))]


def timeline(category: str | None) -> str:
    return "timeline" if category is None else f"timeline#{category_key(category)}"
