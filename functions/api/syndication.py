"""Writes a list as Atom (RFC 4287) or as JSON Feed 1.1. The same list gives the same bytes."""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from shared.core.times import to_iso
from shared.services.schemas import EnclosureOut

ATOM = "application/atom+xml"
JSON_FEED = "application/feed+json"
_MEDIA_RSS = "http://search.yahoo.com/mrss/"
_READER_STATES = "http://www.google.com/reader/"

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
    author: str | None = None
    image: str | None = None
    enclosures: Sequence[EnclosureOut] = ()
    comments_url: str | None = None
    reader_state: str | None = None  # in the Google Reader API, where `id` is given as it is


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


def paragraphs(text: str) -> str:
    """Plain text as HTML."""
    return "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line.strip())


def _atom_entry(entry: Entry) -> Element:
    element = Element("entry")
    _add_texts(
        element,
        id=entry.id if entry.reader_state else _urn(f"newsvane:article:{entry.id}"),
        title=entry.title,
        published=entry.published,
        updated=entry.updated,
        summary=entry.summary,
    )
    SubElement(element, "link", rel="alternate", href=entry.url)
    SubElement(element, "category", term=entry.category)
    if state := entry.reader_state:
        term = f"user/-/state/com.google/{state}"
        SubElement(element, "category", term=term, scheme=_READER_STATES, label=state)
    if author := entry.author or entry.source:
        _add_texts(SubElement(element, "author"), name=author)
    for file in entry.enclosures:
        length = {"length": str(file.length)} if file.length else {}
        SubElement(element, "link", length, rel="enclosure", type=file.type, href=file.url)
    if entry.comments_url:
        SubElement(element, "link", rel="replies", type="text/html", href=entry.comments_url)
    if entry.image:
        SubElement(element, "media:thumbnail", {"xmlns:media": _MEDIA_RSS}, url=entry.image)
    SubElement(element, "content", type="html").text = entry.html
    return element


def _json_item(entry: Entry) -> dict[str, object]:
    author = entry.author or entry.source
    optional = {"image": entry.image, "attachments": list(map(_attachment, entry.enclosures))}
    return {
        "id": entry.id,
        "url": entry.url,
        "title": entry.title,
        "summary": entry.summary,
        "content_html": entry.html,
        "date_published": entry.published,
        "date_modified": entry.updated,
        "authors": [{"name": author}] if author else [],
        "tags": [entry.category],
        **_present(optional),
    }


def _attachment(file: EnclosureOut) -> dict[str, object]:
    sizes = {"size_in_bytes": file.length, "duration_in_seconds": file.duration}
    return {"url": file.url, "mime_type": file.type, **_present(sizes)}


def _present(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def _add_texts(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        SubElement(parent, name).text = text


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, name).urn
