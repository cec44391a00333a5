"""Parses a feed's XML into a tree, repairing it if it is not well-formed."""

import html
import re
from html.entities import html5

from lxml import etree

from shared.core.errors import FeedError

# Bounds time and memory. A long feed full of unescaped text needs about 10,000 repairs.
_MAX_REPAIRS = 500_000

# These patterns accept \Z in place of a closing delimiter, so unclosed markup takes linear time.
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<((?:\w+:)?(?:rss|feed|RDF))[\s>]", re.DOTALL | re.I)
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_PROSE = re.compile(
    rf"{_CDATA}|(<(title|description|content:encoded|summary|content)(?:\s[^<>]*)?(?<!/)>)"
    r"(.*?)(</\2>|(?=</item>|</entry>)|\Z)",
    re.DOTALL,
)
_STRAY = re.compile(rf"{_CDATA}|&(?!(?:amp|lt|gt|quot);)(?:#?\w+;)?|<(?![\w/!?])", re.DOTALL)
_TAG_WITH_BARE_VALUE = re.compile(rf"{_CDATA}|(<[\w:]++ [\w:]++=)([\w.-]++)(?=[ />])", re.DOTALL)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w+));")
# Some publishers write an emoji as two numeric entities, one for each UTF-16 surrogate.
_SURROGATE_PAIR = re.compile(
    r"&#(x[dD][89abAB][\da-fA-F]{2}|5[56]\d{3});&#(x[dD][c-fC-F][\da-fA-F]{2}|5[67]\d{3});"
)
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
    try:
        return _parse(text, recover=False)
    except etree.XMLSyntaxError:
        tree = _parse(_repaired(text, root[1]), recover=True)
    if tree is None:
        raise FeedError("Its XML is damaged beyond repair.")
    return tree


def _parse(text: str, *, recover: bool) -> etree._Element:
    parser = etree.XMLParser(
        recover=recover, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(text.encode(), parser)


def _repaired(text: str, root: str) -> str:
    if f"</{root}>" not in text:
        text = _without_partial_entry(text)
    text = _PROSE.sub(_in_cdata, _with_pairs_joined(_ILLEGAL.sub(" ", text)))
    text = _TAG_WITH_BARE_VALUE.sub(lambda tag: f'{tag[1]}"{tag[2]}"' if tag[1] else tag[0], text)
    text, repairs = _STRAY.subn(_escaped, text, _MAX_REPAIRS)
    if repairs == _MAX_REPAIRS:
        raise FeedError("Its XML is damaged beyond repair.")
    return text


def _without_partial_entry(truncated: str) -> str:
    """Trims a truncated feed. Its last entry is kept only if its title and link are complete."""
    end = max(truncated.rfind("</item>"), truncated.rfind("</entry>"))
    if end < 0:
        raise FeedError("It ends before its first entry does.")
    last = truncated[end:]
    is_usable = "</title>" in last and "</link>" in last
    return truncated[: (truncated.rindex(">") if is_usable else truncated.index(">", end)) + 1]


def _in_cdata(element: re.Match[str]) -> str:
    """Wraps unescaped HTML in CDATA, as an unclosed tag would swallow the fields after it."""
    opening, name, inside, closing = element.groups("")
    if name == "title" and not closing and "<link" in inside:
        return opening + inside.replace("<", "</title><", 1)  # it was never closed
    if not closing or "<" not in inside or "]]>" in inside:
        return element[0]
    return f"{opening}<![CDATA[{inside}]]></{name}>"


def _escaped(stray: re.Match[str]) -> str:
    if stray[0].startswith("<!["):
        return stray[0]
    return html.escape(_ILLEGAL.sub(" ", unescape(stray[0])))


def _with_pairs_joined(text: str) -> str:
    def joined(pair: re.Match[str]) -> str:
        halves = (int(half[1:], 16) if half[0] == "x" else int(half) for half in pair.groups())
        encoded = "".join(map(chr, halves)).encode("utf-16", "surrogatepass")
        return encoded.decode("utf-16", "replace")

    return _SURROGATE_PAIR.sub(joined, text)


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])
