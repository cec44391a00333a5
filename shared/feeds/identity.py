"""Decides which article each entry of a feed is.

Publishers share guids and links between entries, change them, and edit titles and dates. So an
entry is recognised by a combination of its fields' hashes. A new one gets its id from its link,
which makes it the same article in every feed that carries it.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from hashlib import sha256
from itertools import chain, count, filterfalse
from operator import attrgetter
from typing import NamedTuple

from shared.core.records import stable_id
from shared.feeds.entries import Document, FeedEntry
from shared.net.links import page_key
from shared.storage.content.seen_entries import Fingerprint

# Fingerprints kept of entries that left the feed: a retraction or a stale cache can bring one back.
_DEPARTED_KEPT = 100
# Per feed; at about 60 bytes each they fit in one item. Further entries are matched by id only.
MAX_FINGERPRINTS = 3000

# Two entries are the same if they agree on all the hashes of a rule. The surest rule is first.
# A "unique" hash is one that no other entry of the feed has.
_MATCH_RULES = [
    attrgetter(*names.split())
    for names in (
        "fields link",
        "link title date",
        "unique_guid link",
        "unique_guid title",
        "link unique_text",
        "unique_guid unique_text",
        "link title",
        "unique_link date",
        "unique_guid date",
        "title date unique_text",
        "unique_link link",
    )
]
# An entry counts as edited when one of these hashes changes.
_CONTENT = attrgetter("title", "link", "text")


class Identified(NamedTuple):
    entry: FeedEntry
    id: str
    is_new: bool  # to this feed
    is_edited: bool


class _Hashes(NamedTuple):
    """Hashes of an entry's fields. Empty for a missing field, except for link and title."""

    guid: bytes
    link: bytes
    title: bytes
    date: bytes
    text: bytes
    unique_guid: bytes = b""
    unique_link: bytes = b""
    unique_text: bytes = b""

    @property
    def fields(self) -> tuple[bytes, bytes, bytes, bytes, bytes]:
        """The five plain hashes, as a Fingerprint stores them."""
        return self[:5]


def identify(
    feed: str,
    document: Document,
    earlier: Sequence[Fingerprint],
    stored: Callable[[list[str]], Container[str]] = lambda ids: (),
) -> tuple[list[Identified], list[Fingerprint]]:
    """The document's distinct entries, and the fingerprints to pass in next time.

    `stored` tells which of some ids are in use. A link post takes its id from its target, unless
    it is already stored under the forum's own address, as 0.1.0 did it.
    """
    entries = _distinct(document.entries)
    fresh = _with_unique(list(entries), document.home)
    known = _with_unique([_Hashes(s.guid, s.link, s.title, s.date, s.text) for s in earlier], None)
    matches = _match(fresh, known)
    known_links = {hashes.link for hashes in known}
    taken = {fingerprint.id for fingerprint in earlier}
    unmatched = (entry for index, entry in enumerate(entries.values()) if index not in matches)
    post_ids = [_page_id(entry.link) for entry in unmatched if entry.target and entry.link]
    stored_posts = stored(post_ids) if post_ids else ()

    identified, fingerprints = [], []
    for index, (entry, hashes) in enumerate(zip(entries.values(), fresh, strict=True)):
        if index in matches:
            before = earlier[matches[index]]
            is_edited = _CONTENT(before) != _CONTENT(hashes)
            identified.append(Identified(entry, before.id, False, is_edited))
            fingerprints.append(Fingerprint(before.id, *hashes.fields, is_rated=before.is_rated))
        else:
            by_link = bool(hashes.unique_link) and hashes.link not in known_links
            ids = _ids(feed, entry, by_link)
            if entry.target and entry.link and _page_id(entry.link) not in stored_posts:
                ids = chain([_page_id(entry.target)], ids)
            new_id = next(filterfalse(taken.__contains__, ids))
            taken.add(new_id)
            identified.append(Identified(entry, new_id, True, False))
            fingerprints.append(Fingerprint(new_id, *hashes.fields))

    present = set(matches.values())
    departed = [old for index, old in enumerate(earlier) if index not in present]
    # A feed that comes back empty for a moment must not make us forget it.
    kept = max(_DEPARTED_KEPT, len(earlier) - len(fingerprints))
    return identified, (fingerprints + departed[:kept])[:MAX_FINGERPRINTS]


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()[:6] if text else b""


_NO_LINK = _hash("\0no link")
_NO_WORDS = _hash("\0no words")


def _distinct(entries: Sequence[FeedEntry]) -> dict[_Hashes, FeedEntry]:
    """Drops repeats: the same link and title with the same date or text, or an older version."""
    guids_vary = len({entry.guid for entry in entries}) > 1
    distinct = {}
    seen: set[tuple[bytes, ...]] = set()
    for entry in entries:
        text = _hash(entry.content)
        link = _hash(page_key(entry.link)) if entry.link else _NO_LINK
        title = _hash(entry.title) or text or _NO_WORDS
        hashes = _Hashes(_hash(entry.guid), link, title, _hash(entry.date), text)
        keys: set[tuple[bytes, ...]] = {(link, title, hashes.date or text)}
        if entry.link or text:
            keys.add((link, title, text))
        if guids_vary and entry.link and entry.guid not in ("", entry.link):
            keys.add((link, hashes.guid))
        if seen.isdisjoint(keys):
            distinct[hashes] = entry
        seen |= keys
    return distinct


def _with_unique(entries: Sequence[_Hashes], home: str | None) -> list[_Hashes]:
    guids = Counter(hashes.guid for hashes in entries)
    texts = Counter(hashes.text for hashes in entries)
    links = Counter(hashes.link for hashes in entries)
    links.update([_NO_LINK, _hash(page_key(home)) if home else _NO_LINK])
    return [
        _Hashes(
            *hashes.fields,
            unique_guid=hashes.guid if guids[hashes.guid] == 1 else b"",
            unique_link=hashes.link if links[hashes.link] == 1 else b"",
            unique_text=hashes.text if texts[hashes.text] == 1 else b"",
        )
        for hashes in entries
    ]


def _match(fresh: Sequence[_Hashes], known: Sequence[_Hashes]) -> dict[int, int]:
    """Maps indexes in `fresh` to the indexes of the same entries in `known`, one to one."""
    matches: dict[int, int] = {}
    unmatched, unclaimed = dict(enumerate(fresh)), dict(enumerate(known))
    for rule in _MATCH_RULES:
        if not unmatched or not unclaimed:
            break
        # Reversed, so that the latest fingerprint wins.
        by_key = {rule(hashes): index for index, hashes in reversed(unclaimed.items())}
        for index, hashes in list(unmatched.items()):
            key = rule(hashes)
            if all(key) and key in by_key and not _is_successor(hashes, known[by_key[key]]):
                matches[index] = by_key.pop(key)
                del unmatched[index], unclaimed[matches[index]]
    return matches


def _is_successor(new: _Hashes, old: _Hashes) -> bool:
    """Whether a new article has replaced the old one, like a daily menu that keeps its link."""
    same_guid = bool(new.unique_guid) and new.unique_guid == old.unique_guid
    if same_guid or (new.unique_text and new.unique_text == old.unique_text):
        return False
    other_guid, other_title = new.guid != old.guid, new.title != old.title
    other_date, other_text = new.date != old.date, new.text != old.text
    if new.link == _NO_LINK and other_date:
        return True
    # An edit or an unstable guid can change two of the four fields; more means a new article.
    return other_guid + other_title + other_date + other_text > 2 or (
        other_title and other_date and not new.text
    )


def _page_id(link: str) -> str:
    return stable_id(page_key(link))


def _ids(feed: str, entry: FeedEntry, by_link: bool) -> Iterator[str]:
    """Candidate ids for a new entry, in order of preference. Later ones hash more fields."""
    place = page_key(entry.link) if entry.link else feed
    if by_link:
        yield stable_id(place)
    yield stable_id(place, entry.title or entry.content, entry.date)
    for attempt in count():
        yield stable_id(place, entry.title, entry.date, entry.guid, entry.content, str(attempt))
