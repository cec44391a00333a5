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
    if not isinstance(feed.get("items"), list) or "jsonfeed" not in text_at(feed, "version"):
        raise FeedError("It is JSON, but not a JSON Feed.")
    check_length(len(feed["items"]))
    home = article_link(text_at(feed, "home_page_url"), public_folder(url))
    base = public_folder(url, home)
    items = (item for item in feed["items"] if isinstance(item, dict))
    author = _author(feed)
    return Document(
        title=plain_title(text_at(feed, "title")),
        home=home,
        entries=[_entry(item, base, author) for item in items],
    )


def _entry(item: dict[str, Any], base: str, feed_author: str) -> FeedEntry:
    guid = text_at(item, "id")
    attachments = list(_attachments(item))
    links = [
        text_at(item, "url"),
        text_at(item, "external_url"),
        guid if guid.startswith(("http://", "https://")) else "",
        *(file.url for file in attachments if not file.is_thumbnail),
    ]
    link = next(filter(None, (article_link(written, base) for written in links)), None)
    content = text_at(item, "content_html") or as_html(
        text_at(item, "content_text"), has_line_breaks=True
    )
    teaser = as_html(text_at(item, "summary"))
    return FeedEntry(
        guid=guid,
        link=link,
        title=plain_title(text_at(item, "title")),
        date=text_at(item, "date_published") or text_at(item, "date_modified"),
        content=content or teaser,
        teaser=teaser if content else "",
        base=link or base,
        author=_author(item) or feed_author,
        attachments=attachments,
    )


def _author(fields: dict[str, Any]) -> str:
    people = list_at(fields, "authors") or [fields.get("author")]  # version 1 has only one
    return ", ".join(filter(None, (text_at(person, "name") for person in people)))


def _attachments(item: dict[str, Any]) -> Iterator[Attachment]:
    for file in list_at(item, "attachments"):
        yield Attachment(
            url=text_at(file, "url"),
            type=text_at(file, "mime_type"),
            length=text_at(file, "size_in_bytes"),
            duration=text_at(file, "duration_in_seconds"),
            description=text_at(file, "title"),
        )
    if image := text_at(item, "image") or text_at(item, "banner_image"):
        yield Attachment(image, is_thumbnail=True)


def list_at(fields: dict[str, Any], name: str) -> list[object]:
    value = fields.get(name)
    return value if isinstance(value, list) else []


def text_at(fields: object, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if type(value) not in (str, int, float):
        return ""
    # JSON can spell half a surrogate pair, which could not be stored.
    return str(value).encode(errors="replace").decode().strip()
