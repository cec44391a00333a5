"""JSON Feed 1 and 1.1. A field of the wrong type counts as absent."""

import json
from typing import Any

from shared.core.errors import FeedError
from shared.feeds.content import as_html, plain_title
from shared.feeds.entries import Document, FeedEntry, check_length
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
    return Document(
        title=plain_title(_text(feed, "title")),
        home=home,
        entries=[_entry(item, base) for item in feed["items"] if isinstance(item, dict)],
    )


def _entry(item: dict[str, Any], base: str) -> FeedEntry:
    guid = _text(item, "id")
    attachments = item.get("attachments")
    links = [
        _text(item, "url"),
        _text(item, "external_url"),
        guid if guid.startswith(("http://", "https://")) else "",
        _text(attachments[0], "url") if isinstance(attachments, list) and attachments else "",
    ]
    link = next(filter(None, (article_link(written, base) for written in links)), None)
    content = _text(item, "content_html") or as_html(_text(item, "content_text"))
    teaser = as_html(_text(item, "summary"))
    return FeedEntry(
        guid=guid,
        link=link,
        title=plain_title(_text(item, "title")),
        date=_text(item, "date_published") or _text(item, "date_modified"),
        content=content or teaser,
        teaser=teaser if content else "",
        base=link or base,
    )


def _text(fields: object, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    # JSON can spell half a surrogate pair, which could not be stored.
    return str(value).encode(errors="replace").decode().strip() if type(value) in (str, int) else ""
