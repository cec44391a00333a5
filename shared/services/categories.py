"""Renaming and merging categories."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.records import AUTO_CATEGORY, category_key, clean_name
from shared.models.reader.choices import Choices
from shared.models.reader.mutes import Mutes
from shared.services.lists import Lists
from shared.storage.content.moves import Move
from shared.storage.store import Store


class Renamed(NamedTuple):
    name: str
    is_merged: bool


def rename_category(store: Store, old: str, new: str) -> Renamed:
    """Moves the feeds, articles, rules and readers' choices of `old` to `new`, which may exist.

    The articles follow at score's next tick. If this is cut short, it can be done again.
    """
    old, new = clean_name(old, "category"), clean_name(new, "category")
    if AUTO_CATEGORY in (old, new):
        raise InvalidInputError(
            "auto is not a category: it sorts a feed's articles by topic. Move the feeds instead."
        )
    feeds = [feed for feed in store.feeds.all() if feed.subscription.category != AUTO_CATEGORY]
    names = {category_key(feed.subscription.category): feed.subscription.category for feed in feeds}
    before, after = category_key(old), category_key(new)

    def spelling(key: str) -> str | None:
        newest = store.withdrawals.cards([id_ for _, id_ in store.articles.newest(key, limit=1)])
        return names.get(key) or next((card.article.category for card in newest), None)

    if spelling(before) is None:
        raise NotFoundError(f"No category is named {old}.")
    merged_into = spelling(after) if after != before else None
    new = merged_into or new
    members = [feed for feed in feeds if category_key(feed.subscription.category) == before]
    if after != before:
        instead = [feed.id for feed in members] if merged_into else None
        _carry_preferences(store, before, after, instead)
    store.rules.rename_category(before, new)
    store.moves.save_renaming(before, new)
    store.feeds.refile(members, Move(old, target=new))
    return Renamed(new, merged_into is not None)


def present_name(store: Store, lists: Lists, name: str) -> str:
    """What a category is called now. Addresses and saved searches may still use a former name.

    That name is its own category again as soon as it has an article.
    """
    key = category_key(name)
    if key in lists.current().categories or (new := store.moves.renamed().get(key)) is None:
        return name
    return name if any(store.articles.newest(key, limit=1)) else new


def _carry_preferences(store: Store, old: str, new: str, feeds: Sequence[str] | None) -> None:
    """After a merger, muting `new` would hide too much, so the `feeds` that moved are muted."""

    def renamed(topics: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(new if topic == old else topic for topic in topics))

    def chosen(choices: Choices) -> Choices:
        return replace(choices, topics=renamed(choices.topics))

    def muted(mutes: Mutes) -> Mutes:
        if feeds is None:
            return replace(mutes, topics=renamed(mutes.topics))
        others = [topic for topic in mutes.topics if topic != old]
        return replace(mutes, topics=others, feeds=list(dict.fromkeys([*mutes.feeds, *feeds])))

    readers = [reader.id for reader in store.readers.all()]
    for reader, choices in store.choices.get_many(readers).items():
        if old in choices.topics:
            store.choices.change(reader, chosen)
    for reader, mutes in store.mutes.get_many(readers).items():
        if old in mutes.topics:
            store.mutes.change(reader, muted)
