"""Writes a list as Atom (RFC 4287) or as JSON Feed 1.1. The same list gives the same bytes."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from shared.core.times import to_iso

ATOM = "application/atom+xml"
JSON_FEED = "application/feed+json"

# Characters that XML 1.0 forbids, even as character references.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Entry(NamedTuple):
    """One article in an output feed. `html` is sanitised; the other fields are plain text."""

    id: str
    title: str
    url: str
    source: str | None
    category: str
    published: str
    updated: str
    summary: str
    html: str


class OutputFeed(NamedTuple):
    name: str  # unique and permanent: the feed's id is derived from it
    title: str
    home: str
    address: str | None
    entries: Sequence[Entry]


def as_atom(feed: OutputFeed) -> bytes:
    # Without xml:base, relative links would resolve against the feed's address and its token.
    root = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:base": feed.home})
    updated = max((entry.updated for entry in feed.entries), default=to_iso(0))
    _add_texts(root, id=_urn(feed.name), title=feed.title, updated=updated, generator="Newsvane")
    _add_texts(SubElement(root, "author"), name="Newsvane")
    SubElement(root, "link", rel="alternate", type="text/html", href=feed.home)
    if feed.address:
        SubElement(root, "link", rel="self", type=ATOM, href=feed.address)
    root.extend(map(_atom_entry, feed.entries))
    xml = _NOT_XML.sub(" ", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'.encode()


def as_json_feed(feed: OutputFeed) -> bytes:
    document = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": feed.title,
        "home_page_url": feed.home,
        **({"feed_url": feed.address} if feed.address else {}),
        "items": list(map(_json_item, feed.entries)),
    }
    return json.dumps(document, ensure_ascii=False).encode()


def _atom_entry(entry: Entry) -> Element:
    element = Element("entry")
    _add_texts(
        element,
        id=_urn(f"newsvane:article:{entry.id}"),
        title=entry.title,
        published=entry.published,
        updated=entry.updated,
        summary=entry.summary,
    )
    SubElement(element, "link", rel="alternate", href=entry.url)
    SubElement(element, "category", term=entry.category)
    if entry.source:
        _add_texts(SubElement(element, "author"), name=entry.source)
    SubElement(element, "content", type="html").text = entry.html
    return element


def _json_item(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "url": entry.url,
        "title": entry.title,
        "summary": entry.summary,
        "content_html": entry.html,
        "date_published": entry.published,
        "date_modified": entry.updated,
        "authors": [{"name": entry.source}] if entry.source else [],
        "tags": [entry.category],
    }


def _add_texts(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        SubElement(parent, name).text = text


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, name).urn
