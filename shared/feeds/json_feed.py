"""JSON Feed 1 and 1.1. A field of the wrong type counts as absent."""

import json
from collections.abc import Iterator
from typing import Any

from shared.core.errors import FeedError
from shared.feeds.content import as_html, plain_title
from shared.feeds.entries import Attachment, Document, FeedEntry, check_length
from shared.net.links import article_link, public_folder


def read_json_feed(text: str, url: str) -> Document:
    try:
        feed, _ = json.JSONDecoder(strict=False).raw_decode(text)  # caches append comments
    except (ValueError, RecursionError):
        raise FeedError("Its JSON is malformed.") from None
    if not isinstance(feed.get("items"), list) or "jsonfeed" not in _text(feed, "version"):
        raise FeedError("It is JSON, but not a JSON Feed.")
    check_length(len(feed["items"]))
    home = article_link(_text(feed, "home_page_url"), public_folder(url))
    base = public_folder(url, home)
    items = (item for item in feed["items"] if isinstance(item, dict))
    author = _author(feed)
    return Document(
        title=plain_title(_text(feed, "title")),
        home=home,
        entries=[_entry(item, base, author) for item in items],
    )


def _entry(item: dict[str, Any], base: str, feed_author: str) -> FeedEntry:
    guid = _text(item, "id")
    attachments = list(_attachments(item))
    links = [
        _text(item, "url"),
        _text(item, "external_url"),
        guid if guid.startswith(("http://", "https://")) else "",
        *(file.url for file in attachments if not file.is_thumbnail),
    ]
    link = next(filter(None, (article_link(written, base) for written in links)), None)
    content = _text(item, "content_html") or as_html(
        _text(item, "content_text"), has_line_breaks=True
    )
    teaser = as_html(_text(item, "summary"))
    return FeedEntry(
        guid=guid,
        link=link,
        title=plain_title(_text(item, "title")),
        date=_text(item, "date_published") or _text(item, "date_modified"),
        content=content or teaser,
        teaser=teaser if content else "",
        base=link or base,
        author=_author(item) or feed_author,
        attachments=attachments,
    )


def _author(fields: dict[str, Any]) -> str:
    people = _list(fields, "authors") or [fields.get("author")]  # version 1 has only one
    return ", ".join(filter(None, (_text(person, "name") for person in people)))


def _attachments(item: dict[str, Any]) -> Iterator[Attachment]:
    for file in _list(item, "attachments"):
        yield Attachment(
            url=_text(file, "url"),
            type=_text(file, "mime_type"),
            length=_text(file, "size_in_bytes"),
            duration=_text(file, "duration_in_seconds"),
            description=_text(file, "title"),
        )
    if image := _text(item, "image") or _text(item, "banner_image"):
        yield Attachment(image, is_thumbnail=True)


def _list(fields: dict[str, Any], name: str) -> list[object]:
    value = fields.get(name)
    return value if isinstance(value, list) else []


def _text(fields: object, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if type(value) not in (str, int, float):
        return ""
    # JSON can spell half a surrogate pair, which could not be stored.
    return str(value).encode(errors="replace").decode().strip()
