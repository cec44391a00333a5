"""Reads and changes a reader's interests and mutes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import ConflictError, InvalidInputError, NotFoundError
from shared.core.records import category_key, clean_name, is_stable_id
from shared.models.reader.choices import Choices, ReaderProfile
from shared.models.reader.concepts.profile import ConceptGroup, shown
from shared.models.reader.mutes import Mutes
from shared.models.reader.term_profile import Weights, heaviest
from shared.services.lists import Lists
from shared.services.personal.events import latest_state
from shared.services.personal.mute_entries import sources_meant
from shared.storage.store import Store
from shared.text.languages import detect_language
from shared.text.terms import readable_words
from shared.text.words import words

# Terms are stems. Their readable spelling is looked up in this many of the latest readings.
_READINGS_FOR_SPELLING = 100
_SHOWN = 30


class Interests(NamedTuple):
    """Each collection is ordered strongest first."""

    choices: Choices
    concepts: list[ConceptGroup]
    words: Weights
    sources: Weights
    categories: Weights


def interests_of(store: Store, reader: str) -> Interests:
    reader_profile = reader_profile_of(store, reader)
    state, choices = reader_profile.state, reader_profile.choices
    articles = store.articles.get_many(list(state.readings)[-_READINGS_FOR_SPELLING:]).values()
    texts = [f"{article.title}. {article.summary}" for article in articles]
    spelling: dict[str, str] = {}
    for text in (*texts, *choices.wanted_texts):
        spelling |= readable_words(text, detect_language(text))
    terms = heaviest(reader_profile.terms, _SHOWN)
    return Interests(
        choices,
        shown(state.concepts),
        {spelling.get(term, term): weight for term, weight in terms.items()},
        heaviest(state.sources, _SHOWN),
        heaviest(state.categories, _SHOWN),
    )


def reader_profile_of(store: Store, reader: str) -> ReaderProfile:
    keys = store.event_logs.key(reader), store.choices.key(reader)
    stored, choices = map(store.table.get_many(keys).get, keys)
    latest = latest_state(store, store.event_logs.from_item(reader, stored))
    return ReaderProfile(reader, latest.state, store.choices.from_item(choices))


def choose(
    store: Store, lists: Lists, reader: str, topics: Sequence[str], examples: Sequence[str]
) -> Choices:
    """Replaces the reader's chosen categories (`topics` in the API) and example texts."""
    keys, known = _category_keys(topics), lists.current().categories
    examples = [text.strip() for text in examples if text.strip()]

    def changed(choices: Choices) -> Choices:
        # A misspelt category would empty the list. One chosen earlier may just have no articles.
        if unknown := [key for key in keys if key not in known and key not in choices.topics]:
            listed = ", ".join(known.values()) or "none yet"
            raise InvalidInputError(f"{unknown[0]} is not a topic. The topics are: {listed}.")
        return replace(choices, topics=keys, examples=examples)

    return store.choices.change(reader, changed)


def mute(
    store: Store,
    reader: str,
    sources: Sequence[str],
    phrases: Sequence[str],
    topics: Sequence[str],
    feeds: Sequence[str] | None = None,
) -> Mutes:
    """Replaces the reader's mutes. With None for `feeds`, those stay as they are."""
    phrases = _distinct(" ".join(phrase.split()) for phrase in phrases)
    for phrase in phrases:
        if not words(phrase):
            raise InvalidInputError(f"{phrase!r} holds no word to mute.")

    def listed() -> set[str]:
        listings = Lists(store).current().board.listings
        return {(listing.article.source or "").casefold() for listing in listings}

    def changed(before: Mutes) -> Mutes:
        # A source that is muted already stays valid, even if it has left the lists.
        lines = (
            [line] if line in before.sources else sources_meant(line, listed) for line in sources
        )
        muted_feeds = before.feeds if feeds is None else _distinct(feeds)
        for feed in set(muted_feeds).difference(before.feeds):
            if not (is_stable_id(feed) and store.feeds.get_many([feed])):
                raise InvalidInputError("One of those feeds is not subscribed to.")
        return Mutes(
            _distinct(chain.from_iterable(lines)), phrases, _category_keys(topics), muted_feeds
        )

    return store.mutes.change(reader, changed)


def remove_concept(store: Store, reader: str, concept_id: str) -> None:
    """Removes an interest permanently: further reading does not bring it back. Safe to retry."""
    while True:
        latest = latest_state(store, store.event_logs.get(reader))
        concepts = latest.state.concepts
        if concept_id in concepts.removed:
            return
        if all(group.id != concept_id for group in shown(concepts)):
            raise NotFoundError("You have no interest with this id.")
        latest.state.remove_concept(concept_id)
        with suppress(ConflictError):
            store.table.write(
                store.event_logs.state_write(latest.stored, latest.state, latest.through)
            )


def _category_keys(names: Iterable[str]) -> list[str]:
    return _distinct(category_key(clean_name(name, "topic")) for name in names if name.strip())


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
