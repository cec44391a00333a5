"""Which article each entry of a feed is.

Publishers share guids and links between entries, change them, and edit titles and dates. So an
entry is recognised by a combination of marks, and a new one is named after its link, which makes
it the same article in every feed that carries it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from shared.core.records import stable_id
from shared.feeds.entries import Document, FeedEntry
from shared.net.links import page_key
from shared.storage.content.seen_entries import Fingerprint

# Entries drop out of a feed and come back, when a later one is withdrawn or a cache is stale.
_DEPARTED_KEPT = 100
# At some 60 bytes each, well within one item. Entries past it are known by their ids alone.
MAX_FINGERPRINTS = 3000

# The marks that prove two entries to be one, the surest first. A mark is an entry's "own" if no
# other entry of the feed shares it.
_PROOFS = [
    attrgetter(*marks.split())
    for marks in (
        "whole link",
        "link title date",
        "own_guid link",
        "own_guid title",
        "link own_text",
        "own_guid own_text",
        "link title",
        "own_link date",
        "own_guid date",
        "title date own_text",
        "own_link link",
    )
]


class Identified(NamedTuple):
    entry: FeedEntry
    id: str
    is_new: bool  # to this feed
    is_edited: bool


class _Marks(NamedTuple):
    """Empty where the entry lacks one, except that link and title have stand-ins."""

    guid: bytes
    link: bytes
    title: bytes
    date: bytes
    text: bytes
    own_guid: bytes = b""
    own_link: bytes = b""
    own_text: bytes = b""

    @property
    def whole(self) -> tuple[bytes, bytes, bytes, bytes, bytes]:
        """The entry as it stands, with whatever it lacks."""
        return self[:5]


def identify(
    feed: str, document: Document, earlier: Sequence[Fingerprint]
) -> tuple[list[Identified], list[Fingerprint]]:
    """The document's distinct entries, and the sightings to pass in next time."""
    entries = _distinct(document.entries)
    fresh = _with_own(list(entries), document.home)
    known = _with_own([_Marks(s.guid, s.link, s.title, s.date, s.text) for s in earlier], None)
    matches = _match(fresh, known)
    known_links = {marks.link for marks in known}
    taken = {sighting.id for sighting in earlier}

    identified, sightings = [], []
    for index, (entry, marks) in enumerate(zip(entries.values(), fresh, strict=True)):
        if index in matches:
            before = earlier[matches[index]]
            is_edited = (before.title, before.link, before.text) != _words(marks)
            identified.append(Identified(entry, before.id, False, is_edited))
            sightings.append(Fingerprint(before.id, *marks.whole, is_rated=before.is_rated))
        else:
            by_link = bool(marks.own_link) and marks.link not in known_links
            new_id = next(one for one in _ids(feed, entry, by_link) if one not in taken)
            taken.add(new_id)
            identified.append(Identified(entry, new_id, True, False))
            sightings.append(Fingerprint(new_id, *marks.whole))

    present = set(matches.values())
    departed = [one for index, one in enumerate(earlier) if index not in present]
    # A feed that comes back empty for a moment must not make us forget it.
    kept = max(_DEPARTED_KEPT, len(earlier) - len(sightings))
    return identified, (sightings + departed[:kept])[:MAX_FINGERPRINTS]


def _words(marks: _Marks) -> tuple[bytes, bytes, bytes]:
    return marks.title, marks.link, marks.text


def _mark(text: str) -> bytes:
    return sha256(text.encode()).digest()[:6] if text else b""


_NO_LINK = _mark("\0no link")
_NO_WORDS = _mark("\0no words")


def _distinct(entries: Sequence[FeedEntry]) -> dict[_Marks, FeedEntry]:
    """Drops repeats: the same link and title with the same date or text, or an older version."""
    guids_vary = len({entry.guid for entry in entries}) > 1
    distinct = {}
    seen: set[tuple[bytes, ...]] = set()
    for entry in entries:
        text = _mark(entry.content)
        link = _mark(page_key(entry.link)) if entry.link else _NO_LINK
        title = _mark(entry.title) or text or _NO_WORDS
        marks = _Marks(_mark(entry.guid), link, title, _mark(entry.date), text)
        signs: set[tuple[bytes, ...]] = {(link, title, marks.date or text)}
        if entry.link or text:
            signs.add((link, title, text))
        if guids_vary and entry.link and entry.guid not in ("", entry.link):
            signs.add((link, marks.guid))
        if seen.isdisjoint(signs):
            distinct[marks] = entry
        seen |= signs
    return distinct


def _with_own(entries: Sequence[_Marks], home: str | None) -> list[_Marks]:
    guids = Counter(marks.guid for marks in entries)
    texts = Counter(marks.text for marks in entries)
    links = Counter(marks.link for marks in entries)
    links.update([_NO_LINK, _mark(page_key(home)) if home else _NO_LINK])
    return [
        _Marks(
            *marks.whole,
            own_guid=marks.guid if guids[marks.guid] == 1 else b"",
            own_link=marks.link if links[marks.link] == 1 else b"",
            own_text=marks.text if texts[marks.text] == 1 else b"",
        )
        for marks in entries
    ]


def _match(fresh: Sequence[_Marks], known: Sequence[_Marks]) -> dict[int, int]:
    """Pairs positions in the two lists, each at most once."""
    matches: dict[int, int] = {}
    unmatched, unclaimed = dict(enumerate(fresh)), dict(enumerate(known))
    for proof in _PROOFS:
        if not unmatched or not unclaimed:
            break
        # Reversed, so that the latest sighting wins.
        claims = {proof(marks): index for index, marks in reversed(unclaimed.items())}
        for index, marks in list(unmatched.items()):
            shown = proof(marks)
            if all(shown) and shown in claims and not _is_successor(marks, known[claims[shown]]):
                matches[index] = claims.pop(shown)
                del unmatched[index], unclaimed[matches[index]]
    return matches


def _is_successor(new: _Marks, old: _Marks) -> bool:
    """Whether an entry only took another's place, as each day's menu does at one link."""
    same_guid = bool(new.own_guid) and new.own_guid == old.own_guid
    if same_guid or (new.own_text and new.own_text == old.own_text):
        return False
    other_guid, other_title = new.guid != old.guid, new.title != old.title
    other_date, other_text = new.date != old.date, new.text != old.text
    if new.link == _NO_LINK and other_date:
        return True
    # An edit or a changing guid explains any two of these; only a new article explains more.
    return other_guid + other_title + other_date + other_text > 2 or (
        other_title and other_date and not new.text
    )


def _ids(feed: str, entry: FeedEntry, by_link: bool) -> Iterator[str]:
    """The ids that a new entry could have, the plainest first."""
    place = page_key(entry.link) if entry.link else feed
    if by_link:
        yield stable_id(place)
    yield stable_id(place, entry.title or entry.content, entry.date)
    for attempt in count():
        yield stable_id(place, entry.title, entry.date, entry.guid, entry.content, str(attempt))
