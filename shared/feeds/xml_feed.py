"""RSS 0.9 to 2.0, RDF and Atom. Publishers mix their elements, so one reader takes them all."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from shared.feeds.content import as_html, plain_title
from shared.feeds.entries import Document, FeedEntry, check_length
from shared.feeds.popularity import read_count
from shared.net.links import article_link, host_name

# An element's children, by their customary prefix and their name in lower case.
Fields = dict[str, list[Element]]

# Maps a substring of a namespace URI to its prefix, since the full URI is often mistyped.
_PREFIXES = {
    "modules/content": "content:",
    "purl.org/dc/": "dc:",
    "mrss": "media:",
    "itunes": "itunes:",
    "feedburner": "feedburner:",
    "/atom": "atom:",
    "modules/slash": "slash:",
    "syndication/thread": "thr:",
    "purl.org/rss/1.0/modules": "other:",
    "purl.org/rss/1.0": "",
    "netscape.com": "",
    "userland.com": "",
    "harvard.edu": "",
}
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_REPLIES = "{http://purl.org/syndication/thread/1.0}count"
_CHINESE = re.compile("[\u4e00-\u9fff]{2}")
_ENTRY_TAGS = "{*}item", "{*}Item", "{*}ITEM", "{*}entry"
_TAG_PREFIX = re.compile(r"(</?)\w+:")

_TITLE = "title", "atom:title", "dc:title", "media:title", "itunes:title"
_CONTENT = "content:encoded", "atom:content", "content"
_TEASER = (
    *("description", "atom:summary", "summary"),
    *("dc:description", "itunes:summary", "media:description"),
)
_DATE = (
    *("pubdate", "atom:published", "published", "atom:issued", "dc:date", "dc:issued"),
    *("atom:created", "dc:created", "atom:updated", "updated", "atom:modified", "dc:modified"),
)


def read_xml_feed(root: Element, base: str) -> Document:
    channel = next(root.iterchildren("{*}channel", "{*}CHANNEL"), root)
    fields = _fields(channel)
    items = [element for element in root.iter(*_ENTRY_TAGS) if _is_entry(element)]
    check_length(len(items))
    title, home = _title(fields), _link(fields, base)
    if home and channel is not root and host_name(home) != host_name(base):
        base = home  # in a feed hosted elsewhere, links are relative to the home page
    entries = [_entry(item, base) for item in items]
    language = _text(fields, "language", "dc:language") or root.get(_XML_LANG, "")
    words = title + "".join(entry.title for entry in entries[:5])
    return Document(title, home, entries, _country(language, home or base, words))


def _country(language: str, home: str, words: str) -> str:
    """Guesses the country. Chinese text and the domain override "en-us", often just a default."""
    language, _, region = language.lower().replace("_", "-").partition("-")
    if language == "zh" or _CHINESE.search(words):
        return "cn"
    domain = host_name(home).rpartition(".")[2]
    return domain if len(domain) == 2 and region in ("", "us") else region


def _is_entry(element: Element) -> bool:
    """False for an extension's element of the same name, or one inside an entry's content."""
    parent = element.getparent()
    owner = "" if parent is None else _name(parent.tag).rpartition(":")[2]
    is_in_feed = owner in ("channel", "feed", "rss", "rdf", "items", "item", "entry")
    return is_in_feed and _name(element.tag) in ("item", "entry", "atom:entry")


def _entry(item: Element, base: str) -> FeedEntry:
    fields = _fields(item)
    for group in fields.get("media:group", ()):
        fields = _fields(group) | fields
    link = _link(fields, base)
    content, teaser = _prose(fields, _CONTENT), _prose(fields, _TEASER)
    holder = next((fields[name][0] for name in _CONTENT + _TEASER if name in fields), item)
    return FeedEntry(
        guid=_text(fields, "guid", "atom:id", "id") or item.get(_RDF_ABOUT, ""),
        link=link,
        title=_title(fields),
        date=_text(fields, *_DATE),
        content=content or teaser,
        teaser=teaser if content and teaser != content else "",
        base=(holder.base and article_link(holder.base, base)) or link or base,
        popularity=_popularity(fields),
    )


def _popularity(fields: Fields) -> int | None:
    for community in fields.get("media:community", ()):
        for statistics in community.iterchildren("{*}statistics"):
            return read_count(statistics.get("views", ""))
    if total := _text(fields, "slash:comments", "thr:total"):
        return read_count(total)
    for link in fields.get("atom:link", ()):
        if replies := link.get(_REPLIES):
            return read_count(replies)
    return None


def _fields(parent: Element) -> Fields:
    fields: Fields = {}
    for child in parent.iterchildren(etree.Element):
        fields.setdefault(_name(child.tag), []).append(child)
    return fields


@lru_cache(maxsize=1024)
def _name(tag: str) -> str:
    namespace, _, name = tag.lower().rpartition("}")
    if not namespace:
        return name  # with its prefix, if that was never declared
    return next((ours for word, ours in _PREFIXES.items() if word in namespace), "other:") + name


def _text(fields: Fields, *names: str) -> str:
    for name in names:
        if name in fields and (text := (fields[name][0].text or "").strip()):
            return text
    return ""


def _title(fields: Fields) -> str:
    for name in _TITLE:
        for element in fields.get(name, ()):
            if title := plain_title(_inner_markup(element), is_text=element.get("type") == "text"):
                return title
    return ""


def _prose(fields: Fields, names: tuple[str, ...]) -> str:
    for name in names:
        for element in fields.get(name, ()):
            kind = element.get("type", "html")
            if element.get("mode") == "base64" or not ("html" in kind or kind.startswith("text")):
                continue
            if inside := _inner_markup(element).strip():
                is_text = kind in ("text", "text/plain", "plain") or name == "media:description"
                return as_html(inside) if is_text else inside
    return ""


def _inner_markup(element: Element) -> str:
    """The element's text or, if it has child elements, its content serialised as HTML."""
    if not len(element):
        return element.text or ""
    children = (etree.tostring(child, encoding="unicode") for child in element)
    return html.escape(element.text or "", quote=False) + _TAG_PREFIX.sub(r"\1", "".join(children))


def _link(fields: Fields, base: str) -> str | None:
    for element, written in _links(fields):
        if written and written.strip():
            own_base = element.base and article_link(element.base, base)
            if link := article_link(written, own_base or base):
                return link
    return None


def _links(fields: Fields) -> Iterator[tuple[Element, str | None]]:
    """Candidate links, best first, each with the element that it came from."""
    for element in fields.get("feedburner:origlink", ()):
        yield element, element.text
    links = fields.get("link", []) + fields.get("atom:link", [])
    alternates = [link for link in links if link.get("rel", "alternate") == "alternate"]
    for element in sorted(alternates, key=lambda link: "html" not in link.get("type", "html")):
        yield element, element.get("href") or element.text or _link_in_tail(element)
    for element in fields.get("guid", []) + fields.get("atom:id", []):
        is_address = (element.text or "").strip().startswith(("http://", "https://"))
        if is_address and element.get("isPermaLink", "true").lower() != "false":
            yield element, element.text
    for element in fields.get("enclosure", []) + fields.get("media:content", []):
        if not element.get("type", element.get("medium", "")).startswith("image"):
            yield element, element.get("url")
    for element in links:
        if element.get("rel") == "enclosure":
            yield element, element.get("href")


def _link_in_tail(element: Element) -> str | None:
    """The URL after an empty <link/>: HTML tools rewrite <link>URL</link> as <link/>URL."""
    return element.tail if (element.tail or "").strip().startswith("http") else None
