"""XML that is not well-formed, read by feedparser's lenient parser.

Its tags and text are built into the tree that a well-formed feed would give, so that one reader
finds the entries of both. feedparser.parse() is not used: it takes a string for an address or a
file name, and its own entries have other links and titles than ours.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote
from xml.sax import saxutils

from feedparser.api import LooseFeedParser
from lxml import etree

from shared.core.errors import FeedError
from shared.feeds.markup import MAX_ATTRIBUTES, unescape

# Tags and attributes. A podcast's whole archive has some 200,000, and each costs about 10 µs.
MAX_PARTS = 400_000
_MAX_DEPTH = 256  # as in libxml2

_ENTRIES = "item", "entry"
# Tags inside these are unescaped HTML, and so part of the text.
_PROSE = "title", "description", "content:encoded", "summary", "content"
# These have no children, so the next start tag ends one that was left open.
_LEAVES = "link", "guid", "id", "enclosure", "pubdate"
_FIELD_AFTER_TITLE = re.compile(r"<(?:link>\s*http|link [^<>]*href=|description>|guid\b|pubDate>)")
# feedparser's own pattern for a tag takes some 100 bytes of memory for each character.
_TAG = re.compile(r"""<(?>(?:[^'"<>]|"[^"]*+"|'[^']*+'){1,8192})>""")
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Hides "&" from feedparser, which would read "AT&T" as "AT&T;" and "&copy=1" as "©=1".
_AMPERSAND = "\0"
# feedparser gives names in lower case.
_CASED_NAMES = {"ispermalink": "isPermaLink"}


def read_malformed(text: str) -> etree._Element:
    """The tree of a document that starts at its root element. Raises FeedError."""
    parser = _TreeParser()
    parser.feed(_ILLEGAL.sub(" ", text).replace("&", _AMPERSAND))
    return parser.tree()


class _Open(NamedTuple):
    tag: str
    element: etree._Element
    namespace: str  # the default one inside it


class _TreeParser(LooseFeedParser):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._document = etree.Element("document")
        self._open = [_Open("", self._document, "")]
        self._open_tags = [""]
        self._closed: etree._Element | None = None  # text that comes next is its tail
        self._prefixes = {"xml": "http://www.w3.org/XML/1998/namespace"}
        self._pieces: list[tuple[str, bool]] = []  # text, and whether it is CDATA
        self._has_html = False
        self._parts = 0

    def tree(self) -> etree._Element:
        """The root. An entry that was cut short is kept only if its title and link are whole."""
        if not len(self._document):
            raise FeedError("Its XML is damaged beyond repair.")
        root = self._document[0]
        for depth, (tag, entry, _) in enumerate(self._open):
            if tag in _ENTRIES:
                for field in self._open[depth + 1 : depth + 2]:
                    entry.remove(field.element)
                if entry.find("{*}title") is None or entry.find("{*}link") is None:
                    self._open[depth - 1].element.remove(entry)
                break
        if len(self._open) > 1 and next(root.iter("{*}item", "{*}entry"), None) is None:
            raise FeedError("It ends before its first entry does.")
        return root

    def parse_starttag(self, start: int) -> int:
        if self._open_tags[-1] == "title" and _FIELD_AFTER_TITLE.match(self.rawdata, start):
            self.unknown_endtag("title")
        if self._open_tags[-1] in _PROSE:
            self._has_html = True
            return self._as_text(start)
        return self._as_tag(super().parse_starttag, start)

    def parse_endtag(self, start: int) -> int:
        return self._as_tag(super().parse_endtag, start)

    def unknown_starttag(self, tag: str, attributes: list[tuple[str, str]]) -> None:
        self._count(len(attributes))
        self._flush()
        if tag in _ENTRIES and tag in self._open_tags:
            self.unknown_endtag(tag)
        elif self._open_tags[-1] in _LEAVES or len(self._open) > _MAX_DEPTH:
            self.unknown_endtag(self._open_tags[-1])
        _, parent, namespace = self._open[-1]
        values: dict[str, str] = {}
        for name, written in attributes:
            value = _legal(unescape(written.replace(_AMPERSAND, "&")))
            if name == "xmlns":
                namespace = _as_uri(value)
            elif name.startswith("xmlns:"):
                self._prefixes[name.removeprefix("xmlns:")] = _as_uri(value)
            elif len(values) < MAX_ATTRIBUTES:
                values[_CASED_NAMES.get(name, name)] = value
        with suppress(ValueError):  # XML forbids the name
            element = etree.SubElement(parent, self._qualified(tag, namespace))
            self._open.append(_Open(tag, element, namespace))
            self._open_tags.append(tag)
            self._closed = None
            for name, value in values.items():
                element.set(self._qualified(name, ""), value)

    def unknown_endtag(self, tag: str) -> None:
        innermost = self._open_tags[-1]
        if innermost in _PROSE and tag not in (innermost, *_ENTRIES):
            self.handle_data(f"</{tag}>")
        elif tag and tag in self._open_tags:
            self._flush()
            while self._open_tags.pop() != tag:
                self._open.pop()
            self._closed = self._open.pop().element
            if len(self._open) == 1:
                self.setnomoretags()  # caches and PHP append things to a feed

    def handle_data(self, text: str, escape: int = 1) -> None:
        is_cdata = not escape  # feedparser has escaped it
        text = saxutils.unescape(text) if is_cdata else text
        self._pieces.append((text.replace(_AMPERSAND, "&"), is_cdata))

    def handle_entityref(self, name: str) -> None:
        self.handle_data(f"&{name};")  # feedparser writes a stray "<!" as "&lt;!"

    def _as_tag(self, parse: Callable[[int], int], start: int) -> int:
        self._count(1)
        end = parse(start) if _TAG.match(self.rawdata, start) else -1
        return end if end >= 0 else self._as_text(start)

    def _as_text(self, start: int) -> int:
        self.handle_data("<")
        return start + 1

    def _count(self, parts: int) -> None:
        self._parts += parts
        if self._parts > MAX_PARTS:
            raise FeedError(f"It is not well-formed, and has more than {MAX_PARTS:,} parts.")

    def _flush(self) -> None:
        if not self._pieces:
            return
        text = "".join(
            piece if is_cdata or self._has_html else unescape(piece)
            for piece, is_cdata in self._pieces
        )
        if self._closed is None:
            self._open[-1].element.text = _legal(text)
        else:
            self._closed.tail = _legal(text)
        self._pieces, self._has_html = [], False

    def _qualified(self, name: str, namespace: str) -> str:
        """The name as lxml writes it. A prefix that was never declared is its own namespace."""
        prefix, _, local = name.rpartition(":")
        if prefix:
            namespace = self._prefixes.get(prefix, f"{prefix}:")
        return f"{{{namespace}}}{local}" if namespace else local


def _legal(text: str) -> str:
    return _ILLEGAL.sub(" ", text)


def _as_uri(namespace: str) -> str:
    return quote(namespace.strip()[:100], safe=":/#")
