"""One exported article, in any of the shapes that feed readers write.

Inoreader, FreshRSS and Feedly each extend Google Reader's JSON. Miniflux has its own.
A field of the wrong type counts as absent.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from shared.core.times import DAY
from shared.feeds.content import plain_title
from shared.feeds.entries import Attachment, Document, FeedEntry
from shared.feeds.json_feed import list_at, text_at
from shared.feeds.link_posts import with_target
from shared.net.links import article_link
from shared.text.dates import parse_date

Fields = dict[str, Any]

_LINK_LISTS = "alternate", "canonical"
_READER_FIELDS = frozenset({"crawlTimeMsec", "timestampUsec", "originId", "crawled"})
_MINIFLUX_FIELDS = frozenset({"published_at", "feed_id", "hash", "starred", "share_code"})
# A list of stars, or one of Feedly's boards. Feedly keeps what was merely read as a tag too.
_STARRED = re.compile(r"user/.+/(?:state/[\w.]+/starred|tag/(?!global\.(?:read|unsaved)$).+)")
_STATE = re.compile(r"user/.+/(?:state/com\.google/|tag/global\.)")
_FOLDER = re.compile(r"user/[^/]+/label/(.+)")
_NUMBER = re.compile(r"(\d{1,19})(?:\.\d*)?", re.ASCII)
# Unix time has ten digits from 2001 to 2286. A longer number counts thousandths or millionths.
_MAX_SECONDS = 10**10


class Star(NamedTuple):
    entry: FeedEntry
    origin: Document  # its feed's title and home page
    published: int | None
    starred_at: int | None
    folders: tuple[str, ...] = ()


def is_item(value: object) -> bool:
    return isinstance(value, dict) and (_is_miniflux(value) or _is_google_reader(value))


def is_starred(item: Fields, stream: str) -> bool:
    """`stream` is the id of the list that it came in, if any. Exports hold whole feeds too."""
    if _is_miniflux(item):
        return item.get("starred") is not False
    tags = _tags(item)
    if item.get("starred") or any(map(_STARRED.fullmatch, tags)):
        return True
    if "org.freshrss" in stream and _folders(item):
        return False  # its file of stars also has the articles that only have a label
    return bool(_STARRED.fullmatch(stream)) if stream else not any(map(_STATE.match, tags))


def read_item(item: Fields, now: int) -> Star:
    star = _miniflux(item, now) if _is_miniflux(item) else _google_reader(item, now)
    return star._replace(entry=with_target(star.entry))


def first_time(written: Iterable[str], now: int) -> int | None:
    """The first that is a date, or a Unix time in seconds, milliseconds or microseconds."""
    for text in filter(None, written):
        if number := _NUMBER.fullmatch(text):
            seconds = int(number[1])
            while seconds >= _MAX_SECONDS:
                seconds //= 1000
            if DAY < seconds <= now + DAY:
                return seconds
        elif parsed := parse_date(text, now, quickly=True):
            return parsed
    return None


def _is_miniflux(item: Fields) -> bool:
    """Three of its fields, as a table of articles may happen to have two."""
    has_feed = isinstance(item.get("feed"), dict)
    return "published_at" in item and len(_MINIFLUX_FIELDS & item.keys()) + has_feed >= 3


def _is_google_reader(item: Fields) -> bool:
    has_link = any(text_at(link, "href") for name in _LINK_LISTS for link in list_at(item, name))
    has_origin = bool(text_at(item.get("origin"), "streamId"))
    return has_link or has_origin or len(_READER_FIELDS & item.keys()) >= 2


def _google_reader(item: Fields, now: int) -> Star:
    origin = _origin(item.get("origin"), "htmlUrl")
    guid = text_at(item, "originId") or text_at(item, "guid") or text_at(item, "id")
    links = [
        *(text_at(link, "href") for name in _LINK_LISTS for link in list_at(item, name)),
        *_texts(item, "canonicalUrl", "url"),
        guid if guid.startswith(("http://", "https://")) else "",
    ]
    content, teaser = (
        text_at(item.get(name), "content") or text_at(item, name) for name in ("content", "summary")
    )
    content = text_at(item, "fullContent") or content
    files = [
        *(_file(file, "href", "type", "length") for file in list_at(item, "enclosure")),
        *(Attachment(url, is_thumbnail=True) for url in _thumbnails(item)),
    ]
    entry = _entry(item, guid, links, origin, files)
    entry = replace(entry, content=content or teaser, teaser=teaser if content else "")
    arrived = _texts(item, "timestampUsec", "crawlTimeMsec", "crawled")
    return Star(
        entry,
        origin,
        first_time([*_texts(item, "published", "updated"), *arrived], now),
        first_time([*_texts(item, "starred", "actionTimestamp"), *arrived], now),
        _folders(item),
    )


def _miniflux(item: Fields, now: int) -> Star:
    feed = item.get("feed")
    origin = _origin(feed, "site_url")
    files = [_file(file, "url", "mime_type", "size") for file in list_at(item, "enclosures")]
    entry = _entry(item, text_at(item, "hash"), [text_at(item, "url")], origin, files)
    return Star(
        replace(entry, content=text_at(item, "content")),
        origin,
        first_time(_texts(item, "published_at"), now),
        first_time(_texts(item, "changed_at", "created_at"), now),
        (text_at(feed.get("category"), "title"),) if isinstance(feed, dict) else (),
    )


def _entry(
    item: Fields, guid: str, links: list[str], origin: Document, files: list[Attachment]
) -> FeedEntry:
    link = next(filter(None, (article_link(link, origin.home or "") for link in links)), None)
    return FeedEntry(
        guid=guid,
        link=link,
        title=plain_title(text_at(item, "title")),
        date="",
        content="",
        teaser="",
        base=link or origin.home or "",
        author=text_at(item, "author").strip("; "),  # FreshRSS puts ";" before each name
        comments=text_at(item, "comments_url") or text_at(item, "commentsUrl"),
        attachments=files,
    )


def _origin(feed: object, home: str) -> Document:
    return Document(plain_title(text_at(feed, "title")), article_link(text_at(feed, home), ""), ())


def _file(file: object, url: str, kind: str, length: str) -> Attachment:
    return Attachment(text_at(file, url), text_at(file, kind), text_at(file, length))


def _thumbnails(item: Fields) -> Iterator[str]:
    urls = (
        text_at(picture, "url") for picture in (item.get("visual"), *list_at(item, "thumbnail"))
    )
    return (url for url in urls if "//" in url)  # Feedly writes "none" for no picture


def _tags(item: Fields) -> list[str]:
    tags = (*list_at(item, "categories"), *list_at(item, "tags"))
    return [tag if isinstance(tag, str) else text_at(tag, "id") for tag in tags]


def _folders(item: Fields) -> tuple[str, ...]:
    labels = (found[1] for found in map(_FOLDER.fullmatch, _tags(item)) if found)
    feedly = (text_at(category, "label") for category in list_at(item, "categories"))
    return tuple(filter(None, (*labels, *feedly)))


def _texts(item: Fields, *names: str) -> list[str]:
    return [text_at(item, name) for name in names]
