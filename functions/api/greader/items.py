"""Articles as the API's items, as many as fit in one response."""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape

import msgspec
from msgspec import Raw, Struct

from functions.api.greader.protocol import FEED, LABEL, READ, READING_LIST, STARRED, item_id
from functions.api.http import Call
from functions.api.syndication import paragraphs
from shared.core.records import Article, Body
from shared.models.lists.streams import Entry
from shared.services.personal.syncing import Sync, SyncedArticle
from shared.storage.content.directory import PublicFeed

# Lambda's limit is 6 MB. Locally, the limit only bounds memory.
_BYTES_ON_LAMBDA, _BYTES_LOCALLY = 5_500_000, 64_000_000
_PLAYABLE = {"audio": "Listen", "video": "Watch"}


class Link(Struct, omit_defaults=True, gc=False):
    href: str
    type: str | None = None
    length: int | None = None


class Content(Struct, gc=False):
    content: str


class Origin(Struct, rename="camel", gc=False):
    stream_id: str
    title: str
    html_url: str


class Item(Struct, rename="camel", omit_defaults=True, gc=False):
    id: str
    title: str
    published: int
    updated: int
    crawl_time_msec: str
    timestamp_usec: str
    canonical: list[Link]
    alternate: list[Link]
    categories: list[str]
    origin: Origin
    summary: Content  # the whole text: every app reads this field, and only some read `content`
    enclosure: list[Link]
    author: str | None = None


def home_page(call: Call, feed: PublicFeed) -> str:
    return f"https://{feed.site}/" if feed.site else f"{call.base_url}/"


def items_of(
    call: Call, sync: Sync, entries: Iterable[Entry], stream: str
) -> Iterator[tuple[Entry, Item]]:
    pages, site_name = f"{call.base_url}/articles/", call.site.settings.site_name
    for synced in sync.articles(entries, preferred_feed=stream.removeprefix(FEED)):
        origin = Origin(FEED + synced.feed.id, synced.feed.title, home_page(call, synced.feed))
        yield synced.entry, _item(synced, origin, pages + synced.article.id, site_name)


def fitting(
    call: Call, items: Iterable[tuple[Entry, Item]], *, growth: int = 1
) -> tuple[list[Raw], Entry | None]:
    """The items that fit, encoded, and the first that does not. The first item always fits."""
    is_local, fitted = call.site.local, list[Raw]()
    room = (_BYTES_LOCALLY if is_local else _BYTES_ON_LAMBDA) // growth
    for entry, item in items:
        encoded = msgspec.json.encode(item)
        # Lambda counts a body as the JSON string in which it travels.
        room -= len(encoded if is_local else json.dumps(encoded.decode()))
        if room < 0 and fitted:
            return fitted, entry
        fitted.append(Raw(encoded))
    return fitted, None


def _item(synced: SyncedArticle, origin: Origin, page: str, site_name: str) -> Item:
    article, body = synced.article, synced.body
    html = body.html or paragraphs(body.text or article.summary)
    files = _files(article, body, html)
    categories = [READING_LIST, LABEL + synced.feed.category]
    if synced.is_read:
        categories.append(READ)
    if synced.is_saved:
        categories.append(STARRED)
    on_site = f"{'Open' if synced.is_private else 'Vote'} on {site_name}"
    links = [Link(article.url or page, "text/html")]
    return Item(
        id=item_id(synced.entry.number),
        title=article.title,
        published=article.listed_at,
        updated=article.listed_at,
        crawl_time_msec=f"{article.arrived_at}000",
        timestamp_usec=f"{article.arrived_at}000000",
        canonical=links,
        alternate=links,
        categories=categories,
        origin=origin,
        summary=Content(html + _footer(article, files, page, on_site)),
        enclosure=files,
        author=article.author,
    )


def _files(article: Article, body: Body, html: str) -> list[Link]:
    """Apps take a thumbnail from the text or, failing that, from an enclosure."""
    files = [Link(f.url, f.type, f.length) for f in (*article.enclosures, *body.enclosures)]
    if article.image and "<img" not in html and all(file.href != article.image for file in files):
        files.append(Link(article.image, "image/*"))
    return files


def _footer(article: Article, files: Sequence[Link], page: str, on_site: str) -> str:
    """Links to what the API has no field for, or, as in NetNewsWire, an app ignores."""
    links = [(file.href, _PLAYABLE.get((file.type or "").partition("/")[0])) for file in files[:1]]
    links += [(article.comments_url or "", "Comments"), (page, on_site)]
    anchors = (f'<a href="{escape(to)}">{escape(text)}</a>' for to, text in links if to and text)
    return f"<p>{' · '.join(anchors)}</p>"
