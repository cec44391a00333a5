"""Parses a feed's XML into a tree, and decodes entities."""

import html
import re
from contextlib import suppress
from html.entities import html5

from lxml import etree

from shared.core.errors import FeedError

# Read from one element. lxml's time for an element's attributes is quadratic in their number.
MAX_ATTRIBUTES = 32

# \Z stands in for the end of a comment, so that unclosed ones take linear time.
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<((?:\w+:)?(?:rss|feed|RDF))[\s>]", re.DOTALL | re.I)
# lxml copies a namespace into the name of each of its elements. Real ones are far shorter.
_LONG_NAMESPACE = re.compile(r"""xmlns(?::[^\s=:]++)?\s*+=\s*+(?:"[^"]{256}|'[^']{256})""")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w+));")
# Some publishers write an emoji as two numeric entities, one for each UTF-16 surrogate.
_SURROGATE_PAIR = re.compile(
    r"&#(x[dD][89abAB][\da-fA-F]{2}|5[56]\d{3});&#(x[dD][c-fC-F][\da-fA-F]{2}|5[67]\d{3});"
)


def unescape(text: str) -> str:
    """Decodes only entities that end in ";", so unlike html.unescape it leaves `&copy=1` alone."""
    return _ENTITY.sub(_character, _with_pairs_joined(text)) if "&" in text else text


def feed_tree(text: str) -> etree._Element:
    root = next((found for found in _ROOT.finditer(text) if found[1]), None)
    if root is None:
        is_page = re.search(r"<html|<!doctype html", text[:2000], re.IGNORECASE)
        raise FeedError("It is a web page, not a feed." if is_page else "It is not a feed.")
    # Drop the prologue, including any DOCTYPE, so no entity is ever declared or expanded.
    text = text[root.start() :]
    if not _LONG_NAMESPACE.search(text):
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        with suppress(etree.XMLSyntaxError):
            return etree.fromstring(text.encode(), parser)
    from shared.feeds.malformed import read_malformed  # slow to load, and few feeds need it

    return read_malformed(text)


def _with_pairs_joined(text: str) -> str:
    def joined(pair: re.Match[str]) -> str:
        halves = (int(half[1:], 16) if half[0] == "x" else int(half) for half in pair.groups())
        encoded = "".join(map(chr, halves)).encode("utf-16", "surrogatepass")
        return encoded.decode("utf-16", "replace")

    return _SURROGATE_PAIR.sub(joined, text)


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])
