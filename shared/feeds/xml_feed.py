"""RSS 0.9 to 2.0, RDF and Atom. Publishers mix their elements, so one reader takes them all."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from shared.feeds.content import as_html, plain_title
from shared.feeds.entries import Attachment, Document, FeedEntry, check_length
from shared.feeds.markup import MAX_ATTRIBUTES
from shared.feeds.popularity import read_count
from shared.net.links import article_link, host_name, is_same_path, public_folder

# An element's children, by their customary prefix and their name in lower case.
Fields = dict[str, list[Element]]

# Maps a substring of a namespace URI to its prefix, since the full URI is often mistyped.
_PREFIXES = {
    "modules/content": "content:",
    "purl.org/dc/": "dc:",
    "mrss": "media:",
    "media-rss": "media:",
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
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_REPLIES = "{http://purl.org/syndication/thread/1.0}count"
_CHINESE = re.compile("[\u4e00-\u9fff]{2}")
_ENTRIES = "item", "entry", "atom:entry"
_CONTAINERS = "channel", "feed", "rss", "rdf", "items"
_VOID_TAGS = "br", "hr", "img"
# Publishers forget type="html". Text that only mentions tags neither opens with one nor has a link.
_EVIDENT_HTML = re.compile(r"\A<(?:(?:p|div|figure|ul|table|h\d)>|\w+ [\w-]+=)|<a href=[^<]++</a>")

_TITLE = "title", "atom:title", "dc:title", "media:title", "itunes:title"
_CONTENT = "content:encoded", "atom:content", "content"
_TEASER = (
    *("description", "atom:summary", "summary"),
    *("dc:description", "itunes:summary", "media:description"),
)
_AUTHOR = "dc:creator", "atom:author", "author", "itunes:author"
_DATE = (
    *("pubdate", "atom:published", "published", "atom:issued", "dc:date", "dc:issued"),
    *("atom:created", "dc:created", "atom:updated", "updated", "atom:modified", "dc:modified"),
)


def read_xml_feed(root: Element, url: str) -> Document:
    channel = next(root.iterchildren("{*}channel", "{*}CHANNEL"), root)
    for element in (root, channel):
        if is_same_path(element.get(_XML_BASE, ""), url):  # the feed's address may be secret
            del element.attrib[_XML_BASE]
    fields = _fields(channel)
    items = list(_items(root))
    check_length(len(items))
    title, home = _title(fields), _link(fields, _base(public_folder(url), root, channel))
    # In a feed hosted elsewhere, links are relative to the home page.
    is_elsewhere = channel is not root and host_name(home or url) != host_name(url)
    base = _base(home if home and is_elsewhere else public_folder(url, home), root, channel)
    has_base = _XML_BASE in root.attrib or _XML_BASE in channel.attrib
    # Atom's entries inherit their feed's author (RFC 4287, 4.2.1).
    author = _author(fields, "atom:author", "itunes:author")
    entries = [_entry(item, base, author, has_base=has_base) for item in items]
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


def _items(parent: Element) -> Iterator[Element]:
    """Leaves out an extension's element of the same name, and one inside an entry's content."""
    for child in parent.iterchildren(etree.Element):
        name = _name(child.tag)
        if name in _ENTRIES:
            yield child
        if name in _ENTRIES or name.rpartition(":")[2] in _CONTAINERS:
            yield from _items(child)


def _base(outer: str, *elements: Element) -> str:
    """Applies each element's xml:base. lxml's `base` would search every ancestor on every call."""
    for element in dict.fromkeys(elements):
        outer = article_link(element.get(_XML_BASE, ""), outer) or outer
    return outer


def _entry(item: Element, feed_base: str, feed_author: str, *, has_base: bool) -> FeedEntry:
    fields, base = _fields(item), _base(feed_base, item)
    has_base = has_base or _XML_BASE in item.attrib
    for group in fields.get("media:group", ()):
        for name, elements in _fields(group).items():
            fields.setdefault(name, []).extend(elements)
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
        base=_base(base, holder) if has_base or _XML_BASE in holder.attrib else link or base,
        popularity=_popularity(fields),
        author=_author(fields, *_AUTHOR) or feed_author,
        comments=_comments(fields),
        attachments=list(_attachments(fields)),
    )


def _author(fields: Fields, *names: str) -> str:
    for name in names:
        if name in fields:
            people = (_person(element).strip() for element in fields[name])
            if written := ", ".join(filter(None, people)):
                return written
    return ""


def _person(element: Element) -> str:
    return (len(element) and element.findtext("{*}name")) or element.text or ""


def _comments(fields: Fields) -> str:
    for link in fields.get("atom:link", ()):
        if link.get("rel") == "replies" and "html" in link.get("type", ""):
            return link.get("href", "")
    written = _text(fields, "comments")
    return "" if written.isdecimal() else written  # some give the number of comments


def _attachments(fields: Fields) -> Iterator[Attachment]:
    duration = _text(fields, "itunes:duration")
    links = (link for link in fields.get("atom:link", ()) if link.get("rel") == "enclosure")
    for file in (*fields.get("enclosure", ()), *links):
        url = file.get("url") or file.get("href") or file.text or ""
        yield Attachment(url, file.get("type", ""), file.get("length", ""), duration)
    thumbnails = [*fields.get("media:thumbnail", ()), *fields.get("itunes:image", ())]
    for file in fields.get("media:content", ()):
        details = _fields(file)
        thumbnails += details.get("media:thumbnail", ())
        # Flash players are dead, and WordPress attaches each author's avatar.
        if "flash" not in file.get("type", "") and "gravatar.com/" not in file.get("url", ""):
            yield Attachment(
                url=file.get("url", ""),
                type=file.get("type") or file.get("medium", ""),
                length=file.get("fileSize", ""),
                duration=file.get("duration", duration),
                width=file.get("width", ""),
                description=_text(details, "media:description", "media:title"),
            )
    for picture in thumbnails:
        url = picture.get("url") or picture.get("href") or picture.text or ""
        yield Attachment(url, width=picture.get("width", ""), is_thumbnail=True)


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
    if not namespace or namespace.endswith(":"):  # a prefix that was never declared
        return namespace.removeprefix("{") + name
    return next((ours for word, ours in _PREFIXES.items() if word in namespace), "other:") + name


def _text(fields: Fields, *names: str) -> str:
    for name in names:
        if name in fields and (text := (fields[name][0].text or "").strip()):
            return text
    return ""


def _title(fields: Fields) -> str:
    for name in _TITLE:
        for element in fields.get(name, ()):
            inside = _inner_markup(element)
            if title := plain_title(inside, is_text=_is_text(name, element, inside)):
                return title
    return ""


def _prose(fields: Fields, names: tuple[str, ...]) -> str:
    for name in names:
        for element in fields.get(name, ()):
            kind = element.get("type", "html")
            if element.get("mode") == "base64" or not ("html" in kind or kind.startswith("text")):
                continue
            if inside := _inner_markup(element).strip():
                if name == "media:description":  # a video's chapters and links have a line each
                    return as_html(inside, has_line_breaks=True)
                return as_html(inside) if _is_text(name, element, inside) else inside
    return ""


def _is_text(name: str, element: Element, inside: str) -> bool:
    """Whether the element holds plain text, which is Atom's default (RFC 4287, 3.1.1)."""
    if kind := element.get("type"):
        return kind in ("text", "text/plain", "plain")
    return name.startswith("atom:") and not len(element) and not _EVIDENT_HTML.search(inside)


def _inner_markup(element: Element) -> str:
    """The element's text or, if it has child elements, its content serialised as HTML."""
    if not len(element):
        return element.text or ""
    return "".join(_as_html(element))


def _as_html(parent: Element) -> Iterator[str]:
    """etree.tostring() would repeat every namespace of the document in each element."""
    yield html.escape(parent.text or "", quote=False)
    for event, element in etree.iterwalk(parent, events=("start", "end")):
        if element is parent:
            continue
        tag = element.tag.rpartition("}")[2]
        if event == "start":
            names = (name for name in element.keys()[:MAX_ATTRIBUTES] if "}" not in name)
            attributes = "".join(f' {name}="{html.escape(element.get(name))}"' for name in names)
            yield f"<{tag}{attributes}>" + html.escape(element.text or "", quote=False)
        else:
            end = "" if tag in _VOID_TAGS else f"</{tag}>"
            yield end + html.escape(element.tail or "", quote=False)


def _link(fields: Fields, base: str) -> str | None:
    for element, written in _links(fields):
        if written and (link := article_link(written, _base(base, element))):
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
